#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "core/estimate.hpp"
#include "measure/noise.hpp"

namespace cltune {

/// How many times worse each sample is than the other's sample of the same round, over the rounds that both have.
Estimate paired_ratio(const std::vector<double>& samples, const std::vector<double>& others);

/// The rule of measure/noise.hpp, as the finals apply it. Each round takes one sample of every remaining entrant.
/// Entrants are compared only by the ratios of their samples within a round, so a device that changes its speed favours
/// none. An entrant drops out once its expected gain is negligible, and the race ends once the expected loss is
/// tolerable.
class Race {
 public:
  /// How many entrants stay once half of the time has passed.
  static constexpr std::size_t most_finalists = 8;

  struct Rules {
    std::optional<std::size_t> baseline;  ///< An entrant that stays until it has an interval, and while it is near.
    Noise noise;                          ///< What the run has seen before the race.
    double best_ms = 1;                   ///< About how long a launch of the best entrant takes.
  };

  Race(std::size_t entrants, Rules rules);

  /// Adds an entrant during the first round, and returns its number.
  std::size_t enter();

  /// The entrants to sample in the next round. Empty when the race is over.
  const std::vector<std::size_t>& running() const { return running_; }

  /// `sample` is a time, or a value of the objective.
  void add(std::size_t entrant, double sample) { samples_[entrant].push_back(sample); }

  /// `time_spent` is the share of the race's time that has passed. Only the rounds that an interval needs outlast it.
  void end_round(double time_spent);

  /// Once the race is over: makes an entrant the leader, unless the samples show that it is behind.
  void prefer(std::size_t entrant);

  std::size_t rounds_of(std::size_t entrant) const { return samples_[entrant].size(); }

  /// An entrant's samples over the leader's, in the rounds that both ran. The median is at least 1, unless
  /// prefer() has chosen the leader.
  Estimate ratio(std::size_t entrant) const;

  /// The leader, and then the others by their ratios.
  std::vector<std::size_t> ranking() const;

 private:
  void find_leader();
  bool would_prefer(std::size_t entrant) const;
  double expected_gain(std::size_t entrant, double allowance = 1) const;

  Rules rules_;
  std::vector<std::vector<double>> samples_;
  std::vector<std::size_t> running_;
  std::size_t leader_ = 0;
  bool leader_is_preferred_ = false;
};

}  // namespace cltune
