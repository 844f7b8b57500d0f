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

std::vector<Evaluation> replay(const Recording& recording, const std::vector<NamedResult>& rows,
                               ProposalQueue& proposals, Capacity capacity,
                               std::optional<std::chrono::duration<double>> time, Stop stop) {
  constexpr double launches_per_result = 3;
  const auto recorded_cost = [&](const ValueIndices& configuration) {
    const NamedResult& row = rows[recording.row_of(configuration)];
    return Cost{std::max(row.build_ms.value_or(0), 0.0), launches_per_result * row.objective.value_or(0)};
  };
  std::multimap<double, ValueIndices> started;                                  // By the time at which each is built.
  std::vector<double> free_at_ms(std::max<std::size_t>(capacity.builders, 1));  // Of each builder.
  double now_ms = 0;
  double ordered_ms = 0;
  std::vector<Evaluation> trace;
  while (!proposals.has_settled() && !(time && now_ms >= 1000 * time->count())) {
    stop.check();
    for (auto& configuration : proposals.top_up(capacity)) {
      double& builder = *std::min_element(free_at_ms.begin(), free_at_ms.end());
      builder = std::max(builder, now_ms) + recorded_cost(configuration).build_ms;
      ordered_ms += recorded_cost(configuration).build_ms;
      started.emplace(builder, std::move(configuration));
    }
    if (started.empty()) break;
    const auto next = started.extract(started.begin());
    const std::size_t row = recording.row_of(next.mapped());
    now_ms = std::max(now_ms, next.key()) + recorded_cost(next.mapped()).run_ms;
    double built_ms = ordered_ms;
    for (const double end_ms : free_at_ms) built_ms -= std::max(end_ms - now_ms, 0.0);
    trace.push_back({row, now_ms / 1000, built_ms / 1000});
    proposals.answer(next.mapped(), rows[row].objective, recorded_cost(next.mapped()));
  }
  return trace;
}

}  // namespace cltune
