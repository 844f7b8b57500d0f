#pragma once

#include <functional>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "core/job.hpp"
#include "core/outcome.hpp"
#include "runners/workers/build_board.hpp"

/// A runner is one device as the scheduler sees it: jobs and commands go in, and answers come out later. All three are
/// plain data, so the device may be on this machine (runners/local_runner.hpp) or belong to an MPI rank (runners/mpi/).
///
/// Builds should run far ahead, but launches must not: a screening takes fewer samples the further it is behind the
/// best time, and only the tuning loop knows that time. So a screening needs two messages, the job and the permission:
///
///   runner.give(screening_a, data, reply);  // Queued. Its build starts.
///   runner.give(screening_b, data, reply);
///   runner.tell(Proceed{best_ms});          // The one that is built first is measured, and `reply` is called.
///   runner.tell(EndScreening{});            // What is still queued is answered with Dropped.
///
/// Caveats:
///  - Every job gets exactly one final answer. StillWaiting may come before it.
///  - A reply runs on the runner's thread, possibly after the scheduler has gone, so it should only queue the answer.
///  - A kernel that crashes or hangs is an ordinary Outcome, since the runner replaces its worker process. Unusable
///    means that no worker can use the device.
namespace cltune {

/// Start building these options for `source`, since jobs that need them will follow.
struct BuildAhead {
  std::string source;
  std::vector<BuildOptions> options;
  bool is_last = false;      ///< No later job will need another build.
  bool many_follow = false;  ///< The search is long. See runners/rehearsals.hpp.
};

/// Build these options for `source` next, in this order. Those that no job needs yet are only for idle builders, and
/// the next forecast drops them unless they have begun.
struct Forecast {
  std::string source;
  std::vector<BuildOptions> options;
};

/// Run a queued screening job, with `best_ms` as the time to beat. A GPU then continues with the jobs that are built
/// already, until a job beats that time. A CPU device stops after one job, since the tuning process's own work would
/// disturb its timing.
struct Proceed {
  std::optional<double> best_ms;
};

/// Drop the queued screenings, and end the builders.
struct EndScreening {
  bool abandon = false;          ///< Also give up the job that is running.
  bool another_follows = false;  ///< Another screening begins at once, so the builders may stay for it.
};

using RunnerCommand = std::variant<BuildAhead, Forecast, Proceed, EndScreening>;

/// The job was dropped by EndScreening, or it is a control that builders would have held up.
struct Dropped {};

/// Another run has kept the device for seconds. The job's real answer is still to come.
struct StillWaiting {};

/// The device cannot be used.
struct Unusable {
  std::string cause;
  bool internal = false;  ///< The cause is a bug in cltune, not the device.
};

using RunnerAnswer = std::variant<Outcome, EnvironmentFault, Dropped, StillWaiting, Unusable>;

struct RunnerInfo {
  DeviceInfo device;
  std::string place;  ///< For people: "device 0:1" or "rank 3".
  std::size_t builders = 0;
};

/// Runs jobs on one device, on a thread of this process or in another MPI rank. No call waits for the device.
class Runner {
 public:
  using Reply = std::function<void(RunnerAnswer)>;

  virtual ~Runner() = default;

  virtual const RunnerInfo& info() const = 0;

  /// A screening job is queued until Proceed, and queued jobs run in the order in which their builds end. Any other job
  /// runs as soon as the device is free. `reply` may be called on any thread.
  virtual void give(Job job, JobData data, Reply reply) = 0;

  virtual void tell(RunnerCommand command) = 0;

  /// See BuildBoard::read. Empty if the builders are on another machine.
  virtual std::vector<BuildState> build_states() { return {}; }
};

using Runners = std::vector<std::unique_ptr<Runner>>;

}  // namespace cltune
