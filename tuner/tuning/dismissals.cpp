#include "tuning/dismissals.hpp"

#include <cmath>

namespace cltune {
namespace {

constexpr double share_of_the_time_limit = 0.25;

}  // namespace

Dismissals::Dismissals(RunResults& results, std::optional<ValueIndices> default_configuration,
                       std::optional<Seconds> time_limit)
    : results_(results),
      default_(std::move(default_configuration)),
      time_left_(share_of_the_time_limit * time_limit.value_or(Seconds::max())) {}

void Dismissals::review(const BestTime& best_ms, const ScreenAgain& screen_again) {
  const auto began = std::chrono::steady_clock::now();
  const auto spent = [&] { return Seconds(std::chrono::steady_clock::now() - began); };
  for (;;) {
    const std::optional<double> best = best_ms();
    const auto configuration = next_without_a_proof(best.value_or(HUGE_VAL));
    if (!configuration) break;
    const bool is_needed_whole = !best || configuration == default_;
    if (spent() >= time_left_ && !is_needed_whole) {
      results_.withdraw_dismissal(*configuration);
      ran_out_of_time_ = true;
    } else if (!is_needed_whole && had_a_part_.insert(*configuration).second) {
      screen_again(*configuration, results_.entries().at(*configuration).time.median);
    } else {
      screen_again(*configuration, std::nullopt);
    }
  }
  time_left_ -= spent();
}

std::optional<ValueIndices> Dismissals::next_without_a_proof(double best_ms) const {
  std::optional<ValueIndices> next;
  double least_estimate_ms = HUGE_VAL;
  for (const auto& [configuration, entry] : results_.entries()) {
    if (!entry.is_dismissed()) continue;
    if (configuration == default_) return configuration;
    if (entry.least_ms >= best_ms || entry.time.median >= least_estimate_ms) continue;
    next = configuration;
    least_estimate_ms = entry.time.median;
  }
  return next;
}

}  // namespace cltune
