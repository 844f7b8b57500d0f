#pragma once

#include <numeric>

#include "core/outcome.hpp"

namespace cltune {

/// About the host's work for one launch: restoring buffers, flushing caches and waiting.
inline constexpr double launch_overhead_ms = 0.3;

/// The time that one result took.
struct Cost {
  double build_ms = 0;
  double run_ms = 0;  ///< All its launches, and the work around them.
};

inline Cost cost_of(const Outcome& outcome) {
  const std::vector<double> samples_ms = outcome.failure() ? std::vector<double>() : outcome.times_ms();
  const double overhead_ms = launch_overhead_ms * static_cast<double>(samples_ms.size() + 1);
  return {outcome.build_ms, std::accumulate(samples_ms.begin(), samples_ms.end(), overhead_ms)};
}

}  // namespace cltune
