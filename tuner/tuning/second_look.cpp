#include "tuning/second_look.hpp"

#include <algorithm>

namespace cltune {
namespace {

constexpr std::size_t contender_retimings = 5;
// Corrected samples are less exact the more the device swings, up to this factor. Two samples that are both so much
// above the best time are enough.
constexpr double widest_margin = 1.5;
// Another process can hold up all the samples of a screening by this much, between two readings of the control.
constexpr double reach_when_shared = 4;

// Returns the configuration's corrected time, or nothing if a launch fails.
std::optional<double> time_again(RunResults& results, Control& control, const ValueIndices& configuration,
                                 double clear_loss_ms) {
  std::vector<double> samples_ms;
  std::vector<double> corrected_ms;
  double least_ms = HUGE_VAL;
  while (samples_ms.size() < (least_ms > clear_loss_ms ? 2 : contender_retimings)) {
    const auto sample = control.sample(configuration, /*bracketed=*/true);
    if (!sample) return std::nullopt;
    samples_ms.push_back(sample->outcome.times_ms().front());
    least_ms = std::min(least_ms, corrected_ms.emplace_back(sample->corrected_ms));
  }
  const double time_ms = corrected_ms.size() > 2 ? summarise(corrected_ms).median : least_ms;
  results.retime(configuration, std::move(samples_ms), time_ms);
  return time_ms;
}

}  // namespace

std::size_t take_a_second_look(RunResults& results, Control& control, std::chrono::duration<double> time) {
  const Steadiness seen = control.monitor().steadiness();
  const auto began = std::chrono::steady_clock::now();
  const double margin = std::clamp(seen.swing, 1.05, widest_margin);
  const bool is_shared = seen.stalled + seen.delayed > 0;
  // The readings of the control may have missed the worst of the swing.
  const double reach = std::max(margin * seen.swing, is_shared ? reach_when_shared : 1);
  control.begin_series();
  double best_ms = HUGE_VAL;
  std::size_t count = 0;
  for (const auto& configuration : results.by_time()) {
    const RunResults::Entry& entry = results.entries().at(configuration);
    const bool may_have_stalled = is_shared && entry.time.count == 1;
    if (entry.failure || !(entry.time.low <= reach * best_ms || may_have_stalled)) continue;
    // Two samples of the configuration must fit in the time that is left.
    if (std::chrono::steady_clock::now() - began + std::chrono::duration<double, std::milli>(2 * entry.time.low) > time)
      break;
    best_ms = std::min(best_ms, time_again(results, control, configuration, margin * best_ms).value_or(best_ms));
    ++count;
  }
  results.commit();
  return count;
}

}  // namespace cltune
