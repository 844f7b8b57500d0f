#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <set>

#include "measure/noise.hpp"
#include "tuning/run_results.hpp"

namespace cltune {

/// Decides which of the configurations that a part of their launch dismissed (runners/launch_parts.hpp) must be
/// launched whole after all:
///
///  - The default, since the speed-up is quoted against it.
///  - Those that the rule of measure/noise.hpp asks for, with the errors of this run's estimates as the noise.
///  - Those that would win if their estimate were as far too high as any has been.
///  - The best with each value of a parameter for which no estimate has been compared. A value may change which work
///    the first groups do.
///
/// An earlier run has done so for its own, which count again only if the best is now slower than their estimates.
class Dismissals {
 public:
  using Seconds = std::chrono::duration<double>;

  /// `results` must outlive it. The whole launches of a run take at most a share of its `time_limit`, and a doubtful
  /// dismissal for which that leaves no time counts as not measured.
  Dismissals(RunResults& results, std::optional<ValueIndices> default_configuration, std::optional<Seconds> time_limit);

  /// Takes an estimate, and the time of the whole launch.
  void compare(const ValueIndices& configuration, double estimated_ms, double whole_ms);

  struct Review {
    double swing = 1;                ///< How much the device's speed has varied, which an estimate may have met.
    Seconds time_for_small_gains{};  ///< After this, only a gain beyond the tolerable loss is worth a launch.
    std::function<std::optional<double>()> best_ms;
    std::function<void(const ValueIndices&)> launch_whole;  ///< It replaces the configuration's result.
  };

  /// Has the doubtful ones launched whole, the lowest estimate first, until none is left.
  void review(const Review& review);

 private:
  std::optional<ValueIndices> most_doubtful(double best_ms, double least_gain) const;

  RunResults& results_;
  std::optional<ValueIndices> default_;
  Seconds time_left_;
  Noise errors_;
  double worst_overestimate_ = 1;
  std::set<std::pair<std::size_t, std::size_t>> compared_values_;  ///< Positions of a parameter and of its value.
};

}  // namespace cltune
