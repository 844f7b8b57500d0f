#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <vector>

#include "core/estimate.hpp"

namespace cltune {

/// How many times worse each sample is than the other's sample of the same round, over the rounds that both have.
Estimate paired_ratio(const std::vector<double>& samples, const std::vector<double>& others);

/// The finals' stopping rule. Each round takes one sample of every remaining finalist. Finalists are compared only by
/// the ratios of their samples within a round, so a device that changes its speed favours none. Finalists that are
/// clearly behind drop out, and the race ends when more rounds would not change the winner.
class Race {
 public:
  struct Rules {
    std::optional<std::size_t> baseline;  ///< A finalist that stays until it has an interval, and while it is near.
    bool disturbed = false;               ///< The samples are noisy, so the race may last longer.
    double time_share = 1;                ///< Of the usual time limit.
  };

  Race(std::size_t finalists, Rules rules);

  /// The finalists to sample in the next round. Empty when the race is over.
  const std::vector<std::size_t>& running() const { return running_; }

  /// `sample` is a time, or a value of the objective.
  void add(std::size_t finalist, double sample) { samples_[finalist].push_back(sample); }

  /// `spent` is the time that all rounds so far took.
  void end_round(std::chrono::duration<double> spent);

  /// Once the race is over: makes a finalist the leader, unless the samples show that it is behind.
  void prefer(std::size_t finalist);

  std::size_t rounds_of(std::size_t finalist) const { return samples_[finalist].size(); }

  /// A finalist's samples over the leader's, in the rounds that both ran. The median is at least 1, unless
  /// prefer() has chosen the leader.
  Estimate ratio(std::size_t finalist) const;

  /// The leader, and then the others by their ratios.
  std::vector<std::size_t> ranking() const;

 private:
  Rules rules_;
  std::vector<std::vector<double>> samples_;
  std::vector<std::size_t> running_;
  std::size_t leader_ = 0;
  bool leader_is_preferred_ = false;
};

}  // namespace cltune
