#pragma once

#include <string>
#include <unordered_map>

#include "search/proposal_queue.hpp"
#include "support/stop.hpp"

namespace cltune {

/// A table of measured configurations, as a set to search. The order of its rows has no effect on the set.
class Recording final : public ConfigurationSet {
 public:
  /// Every row has the same parameters. Throws InputError, starting with `origin`, if two have the same values.
  Recording(const std::vector<NamedResult>& rows, const std::string& origin);

  /// Which of the table's rows holds a configuration of the set.
  std::size_t row_of(const ValueIndices& configuration) const { return rows_.at(configuration); }

  const std::vector<std::string>& names() const override { return names_; }
  const std::vector<std::vector<Value>>& values() const override { return values_; }
  std::optional<std::uint64_t> size() const override { return sorted_.size(); }
  ValueIndices at(std::uint64_t index) const override { return sorted_[index]; }
  std::optional<ValueIndices> sample(Random& random) const override;
  bool contains(const ValueIndices& configuration) const override { return rows_.contains(configuration); }

 private:
  std::vector<std::string> names_;
  std::vector<std::vector<Value>> values_;
  std::vector<ValueIndices> sorted_;
  std::unordered_map<ValueIndices, std::size_t, ValueIndicesHash> rows_;
};

/// One result of a simulated search.
struct Evaluation {
  std::size_t row = 0;
  double at_s = 0;     ///< When the result came.
  double built_s = 0;  ///< The time that all builders together had spent by then.
};

/// Simulates a search of the `rows` that `recording` was built from, as a run with that `capacity` would make it. A
/// build takes its row's `build_ms`, and a measurement a few times the row's time. The strategy learns of a row only
/// once it is measured, and of its resources once it is built. Rows share a build if their keys in `proposals` say so.
/// The search ends with the first result after `time`.
std::vector<Evaluation> replay(const Recording& recording, const std::vector<NamedResult>& rows,
                               ProposalQueue& proposals, Capacity capacity,
                               std::optional<std::chrono::duration<double>> time = {}, Stop stop = {});

}  // namespace cltune
