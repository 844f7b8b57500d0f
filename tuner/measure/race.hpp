#pragma once

#include <chrono>
#include <cstddef>
#include <vector>

#include "core/summary.hpp"

namespace cltune {

/// The finals' stopping rule. Each round takes one sample of every remaining finalist. Finalists that are clearly
/// behind drop out, and the race ends when more rounds would not change the winner.
class Race {
 public:
  explicit Race(std::size_t finalists);

  /// The finalists to sample in the next round. Empty when the race is over.
  const std::vector<std::size_t>& running() const { return running_; }

  void add(std::size_t finalist, double sample_ms) { samples_[finalist].push_back(sample_ms); }

  /// `spent` is the time that all rounds so far took.
  void end_round(std::chrono::duration<double> spent);

  const std::vector<double>& samples(std::size_t finalist) const { return samples_[finalist]; }

  /// The finalists by median time, with the dropped finalists last. Otherwise a dropped finalist could win, if the
  /// machine slowed down after it stopped being sampled.
  std::vector<std::size_t> ranking() const;

 private:
  std::vector<std::vector<double>> samples_;
  std::vector<std::size_t> running_;
  std::vector<bool> dropped_;
};

}  // namespace cltune
