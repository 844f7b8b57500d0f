#pragma once

#include <algorithm>
#include <cmath>
#include <deque>

#include "opencl/application_device.hpp"

namespace cltune {

/// Gives an application's successive launches to each contender in turn, and then keeps the fastest. It never waits for
/// the device: until the times are in, launches go to the first contender.
class LaunchRace {
 public:
  explicit LaunchRace(std::size_t contenders)
      : least_ms_(contenders, HUGE_VAL), turns_left_(contenders > 1 ? rounds * contenders : 0) {}

  /// The contender whose turn it is to be timed, if any.
  std::optional<std::size_t> turn() const {
    return turns_left_ > 0 ? std::optional((least_ms_.size() - turns_left_ % least_ms_.size()) % least_ms_.size())
                           : std::nullopt;
  }

  /// Ends that turn.
  void add(std::size_t contender, LaunchTimer timer) {
    --turns_left_;
    pending_.emplace_back(contender, std::move(timer));
  }

  /// The fastest contender once all times are in, and until then the first.
  std::size_t leader() {
    while (!pending_.empty()) {
      const auto& [contender, timer] = pending_.front();
      const auto time_ms = timer();
      if (!time_ms) break;
      least_ms_[contender] = std::min(least_ms_[contender], *time_ms);
      pending_.pop_front();
      if (pending_.empty() && turns_left_ == 0)
        leader_ = std::min_element(least_ms_.begin(), least_ms_.end()) - least_ms_.begin();
    }
    return leader_;
  }

 private:
  // A first launch may include loading the program, and any launch may be disturbed, so each contender's least time
  // counts.
  static constexpr std::size_t rounds = 4;

  std::vector<double> least_ms_;
  std::size_t turns_left_;
  std::deque<std::pair<std::size_t, LaunchTimer>> pending_;
  std::size_t leader_ = 0;
};

}  // namespace cltune
