#include "lookup/fronts.hpp"

#include <algorithm>

namespace cltune {

Fronts fronts_of(const std::vector<db::ResultRow>& rows) {
  const auto front_against = [&](std::optional<double> OtherMetrics::*metric) {
    std::vector<TradeOff> results;
    results.reserve(rows.size());
    for (const auto& row : rows) results.push_back({row.time_ms, row.metrics.*metric});
    std::vector<std::size_t> front = front_of(results);
    const auto differs = [&](const TradeOff& result) {
      return result.other && result.other != results[front.front()].other;
    };
    if (!front.empty() && std::none_of(results.begin(), results.end(), differs)) front.clear();
    return front;
  };
  return {front_against(&OtherMetrics::error), front_against(&OtherMetrics::energy_mj)};
}

}  // namespace cltune
