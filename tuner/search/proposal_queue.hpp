#pragma once

#include <deque>

#include "core/job.hpp"
#include "search/strategy.hpp"

namespace cltune {

/// Decides how far ahead of the results a strategy is asked. Real runs and simulations both go through it.
class ProposalQueue {
 public:
  struct Limits {
    std::optional<std::uint64_t> budget;  ///< The most configurations to give in all.
    bool timed = false;  ///< The run has a time limit, so keeping workers busy matters more than waiting for results.
  };

  /// `set` and `strategy` must outlive the queue.
  ProposalQueue(const ConfigurationSet& set, Strategy& strategy, Limits limits)
      : set_(set), strategy_(strategy), limits_(limits) {}

  /// Queues a configuration ahead of the strategy's own proposals. A configuration that is already queued is ignored.
  void start_with(const ValueIndices& configuration);

  /// The configurations to start now: at least enough to keep every device busy, whatever the strategy's
  /// most_pending().
  std::vector<ValueIndices> top_up(Capacity capacity);

  /// Takes the result of a configuration that top_up returned.
  void answer(const ValueIndices& configuration, std::optional<double> objective);

  std::size_t unanswered() const { return given_ - answered_; }
  std::size_t answered() const { return answered_; }

 private:
  const ConfigurationSet& set_;
  Strategy& strategy_;
  Limits limits_;
  std::deque<ValueIndices> starts_;
  std::size_t given_ = 0;
  std::size_t answered_ = 0;
};

}  // namespace cltune
