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
    bool timed = false;  ///< Time is what runs out, so idle workers cost more than choices made in the dark.
  };

  /// `strategy` must outlive it.
  ProposalQueue(Strategy& strategy, Limits limits) : strategy_(strategy), limits_(limits) {}

  /// Gives a configuration before any of the strategy's own. Giving it again changes nothing.
  void start_with(const ValueIndices& configuration);

  /// What to start now. However little patience the strategy has, no device is left idle.
  std::vector<ValueIndices> top_up(Capacity capacity);

  /// Takes the result of a configuration that it gave.
  void answer(const ValueIndices& configuration, std::optional<double> time_ms);

  std::size_t unanswered() const { return given_ - answered_; }
  std::size_t answered() const { return answered_; }

 private:
  Strategy& strategy_;
  Limits limits_;
  std::deque<ValueIndices> starts_;
  std::size_t given_ = 0;
  std::size_t answered_ = 0;
};

}  // namespace cltune
