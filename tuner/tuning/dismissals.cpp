#include "tuning/dismissals.hpp"

#include <algorithm>
#include <cmath>

namespace cltune {
namespace {

// A few estimates that agree do not rule out one that is this far off.
constexpr double assumed_error = 1.3;
// All of a kernel's work may lie in the sixteenth that was launched, and its time is noisy too.
constexpr double largest_unseen_error = 24;

constexpr double share_of_the_time_limit = 0.5;

}  // namespace

Dismissals::Dismissals(RunResults& results, std::optional<ValueIndices> default_configuration,
                       std::optional<Seconds> time_limit)
    : results_(results),
      default_(std::move(default_configuration)),
      time_left_(share_of_the_time_limit * time_limit.value_or(Seconds::max())) {
  errors_.add(assumed_error, 1);
}

// An estimate that was too low suggests that others are too high.
void Dismissals::compare(const ValueIndices& configuration, double estimated_ms, double whole_ms) {
  errors_.add(estimated_ms, whole_ms);
  errors_.add(whole_ms, estimated_ms);
  worst_overestimate_ = std::max(worst_overestimate_, estimated_ms / whole_ms);
  for (std::size_t k = 0; k < configuration.size(); ++k) compared_values_.emplace(k, configuration[k]);
}

void Dismissals::review(const Review& review) {
  worst_overestimate_ = std::max(worst_overestimate_, review.swing);
  const auto began = std::chrono::steady_clock::now();
  const auto spent = [&] { return Seconds(std::chrono::steady_clock::now() - began); };
  for (;;) {
    const std::optional<double> best_ms = review.best_ms();
    const auto configuration = most_doubtful(best_ms.value_or(HUGE_VAL),
                                             spent() < review.time_for_small_gains ? negligible_gain : tolerable_loss);
    if (!configuration) break;
    if (spent() >= time_left_ && best_ms && configuration != default_) {
      results_.withdraw_dismissal(*configuration);
      continue;
    }
    const double estimated_ms = results_.entries().at(*configuration).time.median;
    review.launch_whole(*configuration);
    if (results_.is_ok(*configuration))
      compare(*configuration, estimated_ms, results_.entries().at(*configuration).time.median);
  }
  time_left_ -= spent();
}

std::optional<ValueIndices> Dismissals::most_doubtful(double best_ms, double least_gain) const {
  if (default_ && results_.entries().contains(*default_) && results_.entries().at(*default_).is_dismissed())
    return default_;
  const auto has_a_new_value = [&](const ValueIndices& configuration) {
    for (std::size_t k = 0; k < configuration.size(); ++k) {
      if (!compared_values_.contains({k, configuration[k]})) return true;
    }
    return false;
  };
  std::optional<ValueIndices> fastest;
  double least = HUGE_VAL;
  for (const auto& [configuration, entry] : results_.entries()) {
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
