#pragma once

#include <atomic>
#include <chrono>

namespace cltune {

/// How long a wait may last before it looks for a request to stop.
inline constexpr std::chrono::milliseconds stop_latency{20};

/// Thrown to unwind work that was asked to stop. It is not an Error, because nothing went wrong.
struct Interrupted {};

/// A view of the flag that a signal handler or another thread sets to end a run. The default Stop never requests a
/// stop.
class Stop {
 public:
  Stop() = default;
  explicit Stop(const std::atomic<bool>* flag) : flag_(flag) {}

  bool requested() const { return flag_ != nullptr && flag_->load(std::memory_order_relaxed); }

  /// Throws Interrupted if a stop was requested.
  void check() const {
    if (requested()) throw Interrupted{};
  }

 private:
  const std::atomic<bool>* flag_ = nullptr;
};

}  // namespace cltune
