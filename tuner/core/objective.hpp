#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "core/outcome.hpp"

namespace cltune {

/// What is known of a correct result besides its time.
struct OtherMetrics {
  std::optional<double> error;      ///< The largest absolute difference between an output and its reference.
  std::optional<double> energy_mj;  ///< Of one launch.
  std::optional<double> objective;  ///< Absent if the space has none, and so ranks by time.
};

/// The error and the energy that a correct outcome holds.
OtherMetrics other_metrics_of(const Outcome& outcome);

/// What times_worse gives for two values that have no ratio, such as 0 and 1.
inline constexpr double incomparably_worse = 1e12;

/// How many times worse one value of an objective is than another. For positive values that is their ratio, but an
/// objective may also be zero or negative.
constexpr double times_worse(double value, double other) {
  if (value == other) return 1;
  if (value > 0 && other > 0) return value / other;
  if (value < 0 && other < 0) return other / value;
  return value > other ? incomparably_worse : 1 / incomparably_worse;
}

/// A result's time, and the metric that it is traded against. A result that lacks either is on no front.
struct TradeOff {
  std::optional<double> time_ms;
  std::optional<double> other;
};

/// The positions of the results that no other result beats in both respects, fastest first.
std::vector<std::size_t> front_of(const std::vector<TradeOff>& results);

}  // namespace cltune
