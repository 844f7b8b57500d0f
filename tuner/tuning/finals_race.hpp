#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <vector>

#include "runners/scheduler.hpp"
#include "support/random.hpp"
#include "tuning/control.hpp"

/// Takes the samples of the finals' race, whose rule is in measure/race.hpp. On a device that is not steady, the
/// control (tuning/control.hpp) is timed before and after each sample, and corrects it.
namespace cltune {

/// What the race showed of one entrant.
struct Raced {
  ValueIndices configuration;
  std::vector<double> samples_ms;
  std::vector<double> corrected_ms;
  std::vector<double> energies_mj;
  std::map<double, std::vector<TimelineEvent>> timelines;  ///< By the sample's time.
  Estimate ratio;                                          ///< Of its score to the winner's.
  Estimate time_ratio;
};

struct Entrants {
  std::vector<ValueIndices> certain;
  std::optional<ValueIndices> baseline;  ///< It wins a tie.

  /// These enter one by one, for as long as the first round has time.
  std::vector<ValueIndices> challengers;
};

/// The results outside `certain` whose expected gain is not negligible, by all that the run has seen of the device's
/// noise. The most promising come first, and none is the twin of another entrant.
std::vector<ValueIndices> challengers_of(const std::vector<ValueIndices>& certain, const RunResults& results,
                                         Scheduler& scheduler, const SpeedMonitor& monitor);

/// Returns the entrants with the winner first. If a launch fails, records the failure and returns nothing.
std::optional<std::vector<Raced>> run_race(RunResults& results, Scheduler& scheduler, Control& control,
                                           const Entrants& entrants, std::chrono::duration<double> time,
                                           Random& random);

}  // namespace cltune
