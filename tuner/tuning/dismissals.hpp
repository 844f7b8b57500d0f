#pragma once

#include <optional>

#include "measure/noise.hpp"
#include "tuning/run_results.hpp"

namespace cltune {

/// Decides which of the configurations that a part of the grid dismissed (runners/grid_parts.hpp) must be launched
/// whole after all. It applies the rule of measure/noise.hpp, with the errors of this run's estimates as the noise.
class Dismissals {
 public:
  Dismissals();

  /// Takes an estimate, and the time of the whole launch.
  void compare(double estimated_ms, double whole_ms);

  /// The dismissed configuration with the lowest estimate, if its expected gain over `best_ms` exceeds `least_gain`.
  std::optional<ValueIndices> most_doubtful(const RunResults& results, double best_ms, double least_gain) const;

 private:
  Noise errors_;
};

}  // namespace cltune
