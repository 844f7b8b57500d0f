#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <cltune/types.hpp>

#include "support/random.hpp"

namespace cltune {

/// One value for each parameter, as its position in that parameter's list.
using ValueIndices = std::vector<std::uint32_t>;

struct ValueIndicesHash {
  std::size_t operator()(const ValueIndices& configuration) const {
    std::uint64_t hash = 0;
    for (const std::uint32_t position : configuration) hash = (hash + position + 1) * 0x9e3779b97f4a7c15ULL;
    return mix_bits(hash);
  }
};

/// The configurations that a search may choose from: those that meet a space's constraints, or a recorded table's rows.
class ConfigurationSet {
 public:
  virtual ~ConfigurationSet() = default;

  /// The parameters, in the order of values().
  virtual const std::vector<std::string>& names() const = 0;

  /// Each parameter's values.
  virtual const std::vector<std::vector<Value>>& values() const = 0;

  /// The number of configurations, unless they are too many to list.
  virtual std::optional<std::uint64_t> size() const = 0;

  /// The configuration numbered `index`, which is below size().
  virtual ValueIndices at(std::uint64_t index) const = 0;

  /// A random configuration, or nullopt if a bounded search finds none. The choice is uniform if size() is known.
  virtual std::optional<ValueIndices> sample(Random& random) const = 0;

  /// Whether a choice of values is in the set.
  virtual bool contains(const ValueIndices& configuration) const = 0;
};

}  // namespace cltune
