#pragma once

#include <functional>
#include <memory>
#include <string>

#include "model/job.hpp"
#include "model/outcome.hpp"

namespace cltune {

/// What an executor is about to do, so that a watchdog can choose its deadline.
struct Activity {
  Phase phase = Phase::setup;
  bool running = false;  ///< The user's kernels are running, rather than being compiled or prepared for.
  bool waiting = false;  ///< Another process has the device. No deadline applies.
};

/// Builds, verifies and times plans on one device, in this process. A kernel may crash or hang it.
class Executor {
 public:
  using Announce = std::function<void(Activity)>;

  /// Throws DeviceError.
  Executor(DeviceAddress address, const DeviceSettings& settings, Announce announce);
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  ~Executor();

  /// Does what every job needs first, while the coordinator is still busy with inputs. Throws DeviceError.
  void warm_up();

  /// Builds a program into the binary cache, for another executor to load.
  Outcome build(const std::string& source, const std::string& options);

  Outcome run(const Job& job, const JobData& data);

  /// False once a failure may have damaged the context or this process's memory. It must then be replaced.
  bool sound() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace cltune
