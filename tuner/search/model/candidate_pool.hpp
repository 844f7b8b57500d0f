#pragma once

#include "search/costs.hpp"
#include "search/explorer.hpp"
#include "search/model/failure_model.hpp"
#include "search/model/surrogate.hpp"

namespace cltune {

/// The few hundred configurations that the surrogate model scores, since a set may be far too large to score whole.
/// Before each choice, the least promising candidates are replaced by random configurations and by mutations of the
/// most promising candidates and of the fastest results.
class CandidatePool {
 public:
  static constexpr std::size_t capacity = 512;

  /// All but `launches` must outlive the pool.
  CandidatePool(Explorer& explorer, Surrogate& surrogate, FailureModel& failures, const Launches& launches)
      : explorer_(explorer), surrogate_(surrogate), failures_(failures), shape_of_(launches.shape_of) {}

  /// The untaken candidate with the highest expected improvement, if any. `leaders` are the fastest results, best
  /// first.
  std::optional<ValueIndices> most_promising(const std::vector<Observation>& leaders);

  /// The most promising of `count` candidates that are drawn at random, if any of those is untaken.
  std::optional<ValueIndices> best_of_a_draw(std::size_t count);

  /// The first `count` untaken candidates by expected improvement, without renewing any.
  std::vector<ValueIndices> runners_up(std::size_t count);

  /// Makes later choices by expected improvement over the price. `costs` must outlive them.
  void divide_by(Costs& costs) { costs_ = &costs; }

  void remove(const ValueIndices& configuration);

  /// If the configuration is a candidate, has the surrogate take another look at it.
  void place_again(const ValueIndices& configuration);

 private:
  /// New candidates, and the slots that they will fill.
  struct Refill {
    std::vector<std::size_t> slots;
    std::vector<ValueIndices> admitted;

    bool full() const { return admitted.size() == slots.size(); }
  };

  bool holds_whole_set() const { return explorer_.set().size().value_or(capacity + 1) <= capacity; }
  float weight_of(std::size_t slot);
  std::vector<float> expected_improvements();
  void admit(Refill& refill, const ValueIndices& candidate);
  void close(Refill& refill);
  void fill();
  void renew(const std::vector<Observation>& leaders);

  Explorer& explorer_;
  Surrogate& surrogate_;
  FailureModel& failures_;
  std::function<LaunchShape(const ValueIndices&)> shape_of_;
  Costs* costs_ = nullptr;
  std::size_t renewals_ = 0;
  std::size_t prices_as_of_ = 0;
  std::vector<std::optional<float>> weights_;  ///< For each slot, what weight_of() gave, unless that is out of date.
  std::vector<bool> fits_;
  std::vector<ValueIndices> candidates_;
  std::vector<bool> open_;  ///< Whether each slot's candidate is still untaken.
  std::unordered_map<ValueIndices, std::size_t, ValueIndicesHash> slots_;  ///< The slot of each untaken candidate.
};

}  // namespace cltune
