#pragma once

#include <algorithm>
#include <optional>
#include <unordered_map>
#include <unordered_set>

#include "core/configuration_set.hpp"

namespace cltune {

/// What all strategies share: the memory of what is taken, and seeded moves through a set.
class Explorer {
 public:
  /// `set` must outlive it.
  Explorer(const ConfigurationSet& set, std::uint64_t seed);

  const ConfigurationSet& set() const { return set_; }
  Random& random() { return random_; }

  bool is_taken(const ValueIndices& configuration) const { return taken_.contains(configuration); }

  /// False if it was taken already.
  bool take(const ValueIndices& configuration) { return taken_.insert(configuration).second; }

  /// Whether it is in the set and not taken.
  bool is_free(const ValueIndices& configuration) const {
    return !is_taken(configuration) && set_.contains(configuration);
  }

  /// Takes a random configuration. Nothing once the set is spent.
  std::optional<ValueIndices> take_any();

  /// Gives one parameter another value, and sometimes more than one. The result need not be in the set.
  void mutate(ValueIndices& configuration);

  /// A random place in a ranking of `count`, more often near its top.
  std::size_t near_the_top(std::size_t count) { return std::min(random_.below(count), random_.below(count)); }

 private:
  void change_one(ValueIndices& configuration);
  std::optional<ValueIndices> next_shuffled(std::uint64_t size);

  const ConfigurationSet& set_;
  Random random_;
  std::vector<std::size_t> varying_;
  std::vector<std::vector<std::uint32_t>> ascending_;  ///< Each parameter's positions, by value.
  std::vector<std::vector<std::uint32_t>> ranks_;      ///< The inverse.
  std::unordered_set<ValueIndices, ValueIndicesHash> taken_;
  std::uint64_t shuffled_ = 0;
  std::unordered_map<std::uint64_t, std::uint64_t> moved_;
};

/// Up to `count` of what `next` gives, until it gives nothing.
template <class Next>
std::vector<ValueIndices> batch_of(std::size_t count, Next next) {
  std::vector<ValueIndices> batch;
  while (batch.size() < count) {
    std::optional<ValueIndices> configuration = next();
    if (!configuration) break;
    batch.push_back(std::move(*configuration));
  }
  return batch;
}

/// A boolean's, an integer's or a float's number.
std::optional<double> number_of(const Value& value);

/// Each value's place in ascending order. Text follows the numbers, as it is listed.
std::vector<std::uint32_t> ranks_of(const std::vector<Value>& values);

}  // namespace cltune
