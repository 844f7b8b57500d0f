#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "core/launch_plan.hpp"
#include "core/outcome.hpp"

namespace cltune {

/// A builder's build that is under way, or has ended.
struct BuildState {
  BuildOptions options;
  double ms = 0;  ///< Its time so far.
  bool has_ended = false;
  Resources resources;  ///< What the compiler has said.
};

/// Where builders post their builds, so that a search can learn from them before any result. Any thread may use it.
class BuildBoard {
 public:
  void begin(const BuildOptions& options) {
    const std::lock_guard lock(mutex_);
    begun_[options] = Clock::now();
  }

  /// There is no outcome if the builder has failed, or was stopped.
  void end(const BuildOptions& options, const std::optional<Outcome>& outcome) {
    const std::lock_guard lock(mutex_);
    begun_.erase(options);
    if (outcome) ended_.push_back({options, outcome->build_ms, /*has_ended=*/true, outcome->resources});
  }

  /// The builds that have ended since the last call, and then those that are under way.
  std::vector<BuildState> read() {
    const std::lock_guard lock(mutex_);
    std::vector<BuildState> states = std::exchange(ended_, {});
    for (const auto& [options, since] : begun_)
      states.push_back({options, std::chrono::duration<double, std::milli>(Clock::now() - since).count()});
    return states;
  }

 private:
  using Clock = std::chrono::steady_clock;

  std::mutex mutex_;
  std::map<BuildOptions, Clock::time_point> begun_;
  std::vector<BuildState> ended_;
};

}  // namespace cltune
