#pragma once

#include <algorithm>
#include <optional>
#include <unordered_map>
#include <unordered_set>

#include "core/configuration_set.hpp"

namespace cltune {

/// Shared by all strategies: remembers which configurations are taken (already proposed), and makes seeded random
/// picks.
class Explorer {
 public:
  /// `set` must outlive the explorer.
  Explorer(const ConfigurationSet& set, std::uint64_t seed);

  const ConfigurationSet& set() const { return set_; }
  Random& random() { return random_; }

  bool is_taken(const ValueIndices& configuration) const { return taken_.contains(configuration); }

  /// Marks a configuration as taken. Returns false if it already was.
  bool take(const ValueIndices& configuration) { return taken_.insert(configuration).second; }

  /// Whether the configuration is in the set and not taken.
  bool is_free(const ValueIndices& configuration) const {
    return !is_taken(configuration) && set_.contains(configuration);
  }

  /// Takes a random configuration. Returns nothing once the set is exhausted.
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
  std::vector<std::vector<std::uint32_t>> ascending_;  ///< For each parameter, its value indices sorted by value.
  std::vector<std::vector<std::uint32_t>> ranks_;      ///< For each parameter, the rank of each value.
  std::unordered_set<ValueIndices, ValueIndicesHash> taken_;
  std::uint64_t shuffled_ = 0;
  std::unordered_map<std::uint64_t, std::uint64_t> moved_;
};

/// Calls `next` up to `count` times, and stops early when it returns nothing.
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

/// Each value's rank in ascending order. Strings come after the numbers, in their listed order.
std::vector<std::uint32_t> ranks_of(const std::vector<Value>& values);

}  // namespace cltune
