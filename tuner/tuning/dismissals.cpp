#include "tuning/dismissals.hpp"

#include <algorithm>
#include <cmath>

namespace cltune {
namespace {

// A few estimates that agree do not rule out one that is this far off.
constexpr double assumed_error = 1.3;
// All of a kernel's work may lie in the sixteenth of the grid that was launched, and its time is noisy too.
constexpr double largest_unseen_error = 24;

}  // namespace

Dismissals::Dismissals() { errors_.add(assumed_error, 1); }

// An estimate that was too low suggests that others are too high.
void Dismissals::compare(const ValueIndices& configuration, double estimated_ms, double whole_ms) {
  errors_.add(estimated_ms, whole_ms);
  errors_.add(whole_ms, estimated_ms);
  worst_overestimate_ = std::max(worst_overestimate_, estimated_ms / whole_ms);
  for (std::size_t k = 0; k < configuration.size(); ++k) compared_values_.emplace(k, configuration[k]);
}

void Dismissals::allow_for(double swing) { worst_overestimate_ = std::max(worst_overestimate_, swing); }

std::optional<ValueIndices> Dismissals::most_doubtful(const RunResults& results, double best_ms,
                                                      double least_gain) const {
  const auto has_a_new_value = [&](const ValueIndices& configuration) {
    for (std::size_t k = 0; k < configuration.size(); ++k) {
      if (!compared_values_.contains({k, configuration[k]})) return true;
    }
    return false;
  };
  std::optional<ValueIndices> fastest;
  double least = HUGE_VAL;
  for (const auto& [configuration, entry] : results.entries()) {
    const double ratio = entry.time.median / best_ms;
    if (!entry.is_dismissed() || ratio >= least || (!entry.measured && ratio >= 1)) continue;
    if (ratio >= worst_overestimate_ && !(ratio < largest_unseen_error && has_a_new_value(configuration)) &&
        errors_.expected_gain({ratio}, std::nullopt) <= least_gain)
      continue;
    fastest = configuration;
    least = ratio;
  }
  return fastest;
}

}  // namespace cltune
