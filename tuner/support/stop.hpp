#pragma once

#include <atomic>

namespace cltune {

/// Unwinds work that was asked to stop. Not an Error: nothing went wrong.
struct Interrupted {};

/// A view of the flag that a signal handler or another thread raises to end a run. By default it is never raised.
class Stop {
 public:
  Stop() = default;
  explicit Stop(const std::atomic<bool>* flag) : flag_(flag) {}

  bool requested() const { return flag_ != nullptr && flag_->load(std::memory_order_relaxed); }

  /// Throws Interrupted once the flag is raised.
  void check() const {
    if (requested()) throw Interrupted{};
  }

 private:
  const std::atomic<bool>* flag_ = nullptr;
};

}  // namespace cltune
