#include "tuning/dismissals.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace cltune {
namespace {

constexpr double share_of_the_time_limit = 0.25;
// A part outlasts the best time too if the device has slowed down, so its speed is read after so many.
constexpr std::size_t proofs_between_readings = 6;

}  // namespace

Dismissals::Dismissals(RunResults& results, std::optional<ValueIndices> default_configuration,
                       std::optional<Seconds> time_limit)
    : results_(results),
      default_(std::move(default_configuration)),
      time_left_(share_of_the_time_limit * time_limit.value_or(Seconds::max())) {}

void Dismissals::review(const Run& run) {
  const auto began = std::chrono::steady_clock::now();
  const auto spent = [&] { return Seconds(std::chrono::steady_clock::now() - began); };
  for (std::vector<ValueIndices> since_a_reading;;) {
    const std::optional<double> best = run.best_ms();
    const auto configuration = next_without_a_proof(best.value_or(HUGE_VAL));
    if (since_a_reading.size() >= (configuration ? proofs_between_readings : 1)) {
      const double slowdown = std::max(run.change_of_speed(), 1.0);
      for (const auto& proved : std::exchange(since_a_reading, {})) results_.shorten_part(proved, slowdown);
      continue;
    }
    if (!configuration) break;
    const bool is_needed_whole = !best || configuration == default_;
    if (spent() >= time_left_ && !is_needed_whole) {
      results_.withdraw_dismissal(*configuration);
      ran_out_of_time_ = true;
    } else if (!is_needed_whole && had_a_part_.insert(*configuration).second) {
      since_a_reading.push_back(*configuration);
      run.screen_again(*configuration, results_.entries().at(*configuration).time.median);
    } else {
      run.screen_again(*configuration, std::nullopt);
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
