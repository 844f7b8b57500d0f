#include "search/recording.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include <cltune/error.hpp>

namespace cltune {

Recording::Recording(const std::vector<NamedResult>& rows, const std::string& origin) {
  if (rows.empty()) return;
  std::vector<ValueIndices> configurations(rows.size());
  for (const auto& parameter : rows.front().parameters) {
    const std::string& name = names_.emplace_back(parameter.first);
    std::map<Value, std::uint32_t> positions;
    for (const auto& row : rows) positions.try_emplace(row.parameters.at(name));
    auto& list = values_.emplace_back();
    for (auto& [value, position] : positions) {
      position = static_cast<std::uint32_t>(list.size());
      list.push_back(value);
    }
    for (std::size_t k = 0; k < rows.size(); ++k) configurations[k].push_back(positions[rows[k].parameters.at(name)]);
  }
  for (std::size_t k = 0; k < rows.size(); ++k) {
    const auto [entry, added] = rows_.try_emplace(configurations[k], k);
    if (added) continue;
    throw InputError(
        fmt::format("{}: data rows {} and {} (counted from 0) have the same parameters; keep one, or move "
                    "the column that tells them apart before time_ms",
                    origin, entry->second, k));
  }
  sorted_ = std::move(configurations);
  std::sort(sorted_.begin(), sorted_.end());
}

std::optional<ValueIndices> Recording::sample(Random& random) const {
  if (sorted_.empty()) return std::nullopt;
  return sorted_[random.below(sorted_.size())];
}

std::vector<std::size_t> replay(const Recording& recording, const std::vector<NamedResult>& rows,
                                ProposalQueue& proposals, Capacity capacity, Stop stop) {
  std::vector<std::size_t> trace;
  for (std::deque<ValueIndices> started;; started.pop_front()) {
    stop.check();
    for (auto& configuration : proposals.top_up(capacity)) started.push_back(std::move(configuration));
    if (started.empty()) return trace;
    trace.push_back(recording.row_of(started.front()));
    proposals.answer(started.front(), rows[trace.back()].objective);
  }
}

}  // namespace cltune
