#pragma once

#include <optional>
#include <set>

#include "measure/noise.hpp"
#include "tuning/run_results.hpp"

namespace cltune {

/// Decides which of the configurations that a part of the grid dismissed (runners/grid_parts.hpp) must be launched
/// whole after all:
///
///  - Those that the rule of measure/noise.hpp asks for, with the errors of this run's estimates as the noise.
///  - Those that would win if their estimate were as far too high as any has been.
///  - The best with each value of a parameter for which no estimate has been compared. A value may change which work
///    the first groups do.
///
/// An earlier run has done so for its own, which count again only if the best is now slower than their estimates.
class Dismissals {
 public:
  Dismissals();

  /// Takes an estimate, and the time of the whole launch.
  void compare(const ValueIndices& configuration, double estimated_ms, double whole_ms);

  /// Takes how much the device's speed has varied, which an estimate may have met.
  void allow_for(double swing);

  /// Of those, the one with the lowest estimate. `least_gain` is the expected gain that is worth a launch.
  std::optional<ValueIndices> most_doubtful(const RunResults& results, double best_ms, double least_gain) const;

 private:
  Noise errors_;
  double worst_overestimate_ = 1;
  std::set<std::pair<std::size_t, std::size_t>> compared_values_;  ///< Positions of a parameter and of its value.
};

}  // namespace cltune
