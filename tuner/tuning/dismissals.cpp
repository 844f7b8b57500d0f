#include "tuning/dismissals.hpp"

#include <algorithm>
#include <cmath>

namespace cltune {
namespace {

// A few estimates that agree do not rule out one that is this far off.
constexpr double assumed_error = 1.3;

}  // namespace

Dismissals::Dismissals() { errors_.add(assumed_error, 1); }

// An estimate that was too low suggests that others are too high.
void Dismissals::compare(double estimated_ms, double whole_ms) {
  errors_.add(estimated_ms, whole_ms);
  errors_.add(whole_ms, estimated_ms);
}

std::optional<ValueIndices> Dismissals::most_doubtful(const RunResults& results, double best_ms,
                                                      double least_gain) const {
  std::optional<ValueIndices> fastest;
  double least_ms = HUGE_VAL;
  for (const auto& [configuration, entry] : results.entries()) {
    // An earlier run has settled its own, unless the winner that outpaced them has failed since.
    if (!entry.is_dismissed() || entry.time.median >= least_ms || (!entry.measured && results.has_its_stored_winner()))
      continue;
    fastest = configuration;
    least_ms = entry.time.median;
  }
  return fastest && errors_.expected_gain({least_ms / best_ms}, std::nullopt) > least_gain ? fastest : std::nullopt;
}

}  // namespace cltune
