#pragma once

#include <string>
#include <unordered_map>

#include "base/stop.hpp"
#include "search/feed.hpp"

namespace cltune {

/// A table of measured configurations, as a set to search. The order of its rows has no effect on the set.
class Recording final : public ConfigurationSet {
 public:
  /// Every row has the same parameters. Throws InputError, starting with `origin`, if two have the same values.
  Recording(const std::vector<NamedResult>& rows, const std::string& origin);

  /// The parameters, in the order of values().
  const std::vector<std::string>& names() const { return names_; }

  /// Which of the table's rows holds a configuration of the set.
  std::size_t row_of(const Configuration& configuration) const { return rows_.at(configuration); }

  const std::vector<std::vector<Value>>& values() const override { return values_; }
  std::optional<std::uint64_t> size() const override { return sorted_.size(); }
  Configuration at(std::uint64_t index) const override { return sorted_[index]; }
  std::optional<Configuration> sample(Random& random) const override;
  bool contains(const Configuration& configuration) const override { return rows_.contains(configuration); }

 private:
  std::vector<std::string> names_;
  std::vector<std::vector<Value>> values_;
  std::vector<Configuration> sorted_;
  std::unordered_map<Configuration, std::size_t, ConfigurationHash> rows_;
};

/// Searches the `rows` that `recording` was made of, as a run of that `width` would, and
/// returns them in the order evaluated. The strategy learns a time only when that row's turn comes.
std::vector<std::size_t> replay(const Recording& recording, const std::vector<NamedResult>& rows, Feed& feed,
                                Width width, Stop stop = {});

}  // namespace cltune
