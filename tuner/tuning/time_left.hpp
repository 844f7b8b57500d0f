#pragma once

#include <chrono>
#include <optional>

#include "search/costs.hpp"
#include "tuning/run_results.hpp"

namespace cltune {

/// Estimates when a run will have measured all that it plans to.
class TimeLeft {
 public:
  using Seconds = std::chrono::duration<double>;

  /// The arguments must outlive this object.
  TimeLeft(const ConfigurationSet& set, const RunResults& results, Costs& costs)
      : set_(set), results_(results), costs_(costs) {}

  /// Call this after each result. There is no estimate after the first, whose time includes the start-up.
  std::optional<Seconds> update(std::size_t measured, std::size_t planned);

  /// The time for each result to come. Each result so far took `pace`, of which Costs accounts for `cost`, and Costs
  /// expects `next_cost` from now on. What it does not account for stays the same.
  static Seconds next_pace(Seconds pace, Seconds cost, Seconds next_cost);

 private:
  std::optional<Seconds> cost_of_each_to_come(std::size_t left);

  const ConfigurationSet& set_;
  const RunResults& results_;
  Costs& costs_;
  std::optional<std::chrono::steady_clock::time_point> first_done_;
  std::size_t next_forecast_ = 0;
  double spent_ms_at_first_ = 0;
  std::optional<Seconds> next_cost_;
};

}  // namespace cltune
