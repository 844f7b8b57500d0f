#pragma once

#include <deque>

#include "search/strategy.hpp"

namespace cltune {

/// How much can be worked on at once.
struct Width {
  std::size_t configurations = 1;  ///< In progress, to keep every builder and device busy.
  std::size_t devices = 1;
};

/// For one device with that many builders.
constexpr Width width_for(std::size_t builders) { return {builders + builders / 2 + 1}; }

/// Decides how far ahead of the results a strategy is asked. Real runs and simulations both go through it.
class Feed {
 public:
  struct Limits {
    std::optional<std::uint64_t> budget;  ///< The most configurations to give in all.
    bool timed = false;  ///< Time is what runs out, so idle workers cost more than choices made in the dark.
  };

  /// `strategy` must outlive it.
  Feed(Strategy& strategy, Limits limits) : strategy_(strategy), limits_(limits) {}

  /// Gives a configuration before any of the strategy's own. Giving it again changes nothing.
  void start_with(const Configuration& configuration);

  /// What to start now. However little patience the strategy has, no device is left idle.
  std::vector<Configuration> top_up(Width width);

  /// Takes the result of a configuration that it gave.
  void answer(const Configuration& configuration, std::optional<double> time_ms);

  std::size_t unanswered() const { return given_ - answered_; }
  std::size_t answered() const { return answered_; }

 private:
  Strategy& strategy_;
  Limits limits_;
  std::deque<Configuration> starts_;
  std::size_t given_ = 0;
  std::size_t answered_ = 0;
};

}  // namespace cltune
