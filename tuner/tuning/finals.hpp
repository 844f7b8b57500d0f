#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "runners/scheduler.hpp"
#include "tuning/control.hpp"
#include "tuning/winner_check.hpp"

/// The finals choose the winner. Screening cannot: its times rest on few samples from different moments, and the
/// fastest of many noisy times is mostly a lucky one. So the best results are measured afresh, against each other:
///
///  1. The best results, the default, the stored winner and the best of each earlier run enter a race
///     (tuning/finals_race.hpp). So does any other result that the noise of the run may have wronged.
///  2. The best of the race are the finalists. The host verifies each again, also at the space's check_at problems.
///  3. If the default cannot be told from the leader, it wins.
///  4. The winner is checked for data races (tuning/data_races.hpp).
///
/// A configuration that fails is stored as failed. If it failed in the race, or had won it, the finals start again
/// without it. They also start again if they are the first to show that the device is not steady.
namespace cltune {

/// A configuration in the finals, with the figures that they gave it.
struct Finalist : Figures {
  ValueIndices configuration;
  bool tied = false;  ///< Its samples cannot tell it from the winner.
};

struct FinalsSettings {
  std::optional<ValueIndices> default_configuration;
  std::uint64_t seed = 0;
  std::chrono::duration<double> time{1};          ///< Only the rounds that an interval needs may take longer.
  std::function<void()> after_a_failure = [] {};  ///< Called before the finals start again. It may add results.
};

struct Finals {
  std::vector<Finalist> finalists;  ///< The winner comes first.
  Steadiness steadiness;            ///< Of the run that held them.
  bool reused = false;              ///< An earlier run held them.
  RaceCheck race_check;             ///< Of the winner.
};

/// What stands in for the finalists of an interrupted run: its best few results that were verified at every size.
std::vector<Finalist> best_so_far(const RunResults& results);

/// Verifies a configuration at each of the space's check_at problems for which it is valid. Adds the passed checks and
/// the first failure to `outcome`.
void verify_other_sizes(const Scope& scope, Scheduler& scheduler, const Parameters& parameters, Outcome& outcome);

/// Holds the finals, and stores them. If the stored finals already compared all the finalists, they are reused and
/// nothing is timed.
Finals run_finals(RunResults& results, Scheduler& scheduler, Control& control, WinnerCheck& check,
                  const FinalsSettings& settings);

}  // namespace cltune
