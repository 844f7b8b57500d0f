#pragma once

#include <optional>

#include "core/race_check.hpp"
#include "db/rows.hpp"
#include "runners/run_options.hpp"
#include "runners/scheduler.hpp"
#include "runners/watched_run.hpp"

/// Looks for the faults that leave the output right: a data race that does not strike, and a read beside a buffer.
///
/// A watcher (runners/watched_run.hpp) sees both, but can be many thousand times slower than a device. So it gets small
/// problems, and only those at which the real device gives the right output, since a kernel need not work at every
/// size. What it reports counts so:
///
///  - A race between two writes of different values refutes the configuration.
///  - A race between a read and a write refutes it, unless the output is right with the work-items in either order.
///    Where that cannot be told, a race that looks deliberate is let pass.
///  - An invalid access refutes it if it also happens at the tuned problem. Otherwise it is a failed trial.
///
/// Where Oclgrind is absent or cannot finish, a CPU device is made to show what it otherwise hides. Its threads are
/// pinned to different cores, so that short groups overlap. And since it runs a group's work-items one after another,
/// it runs them once in reverse order, which exposes a missing barrier.
namespace cltune {

struct RaceSettings {
  DeviceInfo device;
  std::optional<std::string> watcher;  ///< Its path, if it is installed.
  WorkerSettings worker;               ///< Its limit for a launch is how long one may be watched.
  Parameters baseline;                 ///< Its output stands in for references that do not scale.
};

/// A configuration that has passed at the tuned problem. The arguments must outlive it.
struct RaceCandidate {
  RaceCandidate(const Scope& tuned, const Parameters& configuration);

  const Scope& scope;
  const Parameters& parameters;
  const Problem
      round_problem;  ///< Small, and like the tuned one. What is found there holds for all tunings that share it.
};

struct RaceFindings {
  std::optional<Failure> failure;             ///< Set if the configuration is refuted at the tuned problem.
  std::optional<db::SizeTrial> failed_trial;  ///< Set if it is at fault only at another size.
  RaceCheck check;
};

/// The occasion of a launch at a problem that cltune chose, under the test that with_scaling_test gives.
inline Occasion trial_occasion(const Test& test) { return test.data_problem ? Occasion::cut_data : Occasion::awkward; }

/// Nothing if no check is to be made: on a simulator, or if the watcher's variable is "off".
std::optional<RaceSettings> race_settings(const RunOptions& options, const DeviceInfo& device, Parameters baseline);

/// What becomes of the check on a machine that lacks the watcher.
RaceCheck without_watcher(Language language);

/// Throws as the scheduler does.
RaceFindings look_for_races(Scheduler& scheduler, const RaceCandidate& candidate, const RaceSettings& settings);

}  // namespace cltune
