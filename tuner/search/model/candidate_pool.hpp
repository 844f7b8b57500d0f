#pragma once

#include "search/explorer.hpp"
#include "search/model/surrogate.hpp"

namespace cltune {

/// The few hundred configurations that the model judges, since a set may be far too large to judge whole. Before each
/// choice the least promising make way for variations of the most promising and of the fastest results, and for random
/// ones.
class CandidatePool {
 public:
  static constexpr std::size_t capacity = 512;

  /// Both must outlive it.
  CandidatePool(Explorer& explorer, Surrogate& surrogate) : explorer_(explorer), surrogate_(surrogate) {}

  /// Nothing if it finds no configuration that is still free. `leaders` are the fastest results, the best first.
  std::optional<ValueIndices> most_promising(const std::vector<Observation>& leaders);

  void remove(const ValueIndices& configuration);

 private:
  /// Newcomers, as they are gathered for `slots`.
  struct Intake {
    std::vector<std::size_t> slots;
    std::vector<ValueIndices> admitted;

    bool full() const { return admitted.size() == slots.size(); }
  };

  bool holds_whole_set() const { return explorer_.set().size().value_or(capacity + 1) <= capacity; }
  std::vector<float> promise();
  void admit(Intake& intake, const ValueIndices& candidate);
  void close(Intake& intake);
  void fill();
  void renew(const std::vector<Observation>& leaders);

  Explorer& explorer_;
  Surrogate& surrogate_;
  std::vector<ValueIndices> candidates_;
  std::vector<bool> open_;  ///< Whether a slot's candidate is still to be had.
  std::unordered_map<ValueIndices, std::size_t, ValueIndicesHash> slots_;  ///< Of those that are.
};

}  // namespace cltune
