#include "core/objective.hpp"

#include <algorithm>
#include <tuple>

namespace cltune {

OtherMetrics other_metrics_of(const Outcome& outcome) {
  const Metrics& metrics = std::get<Metrics>(outcome.verdict);
  const auto value_of = [&](const char* name) {
    return metrics.contains(name) ? std::optional(metrics.at(name).front()) : std::nullopt;
  };
  return {value_of(error_metric), value_of(energy_metric)};
}

std::vector<std::size_t> front_of(const std::vector<TradeOff>& results) {
  std::vector<std::tuple<double, double, std::size_t>> by_time;
  for (std::size_t k = 0; k < results.size(); ++k) {
    if (const auto& [time_ms, other] = results[k]; time_ms && other) by_time.emplace_back(*time_ms, *other, k);
  }
  std::sort(by_time.begin(), by_time.end());
  std::vector<std::size_t> front;
  for (const auto& [time_ms, other, position] : by_time) {
    if (front.empty() || other < results[front.back()].other) front.push_back(position);
  }
  return front;
}

}  // namespace cltune
