#include "measure/screening.hpp"

#include <algorithm>
#include <array>

#include "core/estimate.hpp"

namespace cltune {
namespace {

// Screening stops when a configuration's fastest sample is this many times the best time, after 1, 2, and 3 or more
// samples. Noise only ever adds time, so the fastest sample is the fairest to compare.
constexpr std::array losing_factor{4.0, 2.0, 1.3};
constexpr std::size_t contender_samples = 7;
constexpr std::size_t steady_samples = 3;
constexpr double steady_spread = 0.01;
constexpr double long_enough_ms = 1000;
// A launch this long hides its own warm-up, so the verifying one can confirm a single sample.
constexpr double long_launch_ms = 10;

// A first launch also loads code and fills the TLB, which takes long compared with a tiny kernel.
constexpr double warm_up_ms = 0.1;

constexpr double most_warming_launches = 6;
constexpr double most_warming_ms = 1;

}  // namespace

bool hopeless(double first_ms, std::optional<double> best_ms) {
  return best_ms && first_ms > losing_factor.front() * *best_ms + warm_up_ms;
}

bool takes_the_lead(const Outcome& outcome, std::optional<double> best_ms) {
  return !outcome.failure() && (!best_ms || estimate_median(outcome.times_ms()).median < *best_ms);
}

bool screened(const std::vector<double>& samples_ms, std::optional<double> best_ms, double first_ms) {
  const std::size_t count = samples_ms.size();
  if (count == 0) return false;
  const auto [fastest, slowest] = std::minmax_element(samples_ms.begin(), samples_ms.end());
  const double least_ms = std::min(*fastest, first_ms);
  if (best_ms && least_ms > losing_factor[std::min(count, losing_factor.size()) - 1] * *best_ms) return true;
  if (least_ms >= long_launch_ms && std::max(*slowest, first_ms) <= least_ms * (1 + steady_spread)) return true;
  if (count >= steady_samples && *slowest <= *fastest * (1 + steady_spread)) return true;
  return count >= contender_samples || least_ms * static_cast<double>(count) >= long_enough_ms;
}

std::size_t warming_launches(double time_ms) {
  return static_cast<std::size_t>(std::min(most_warming_ms / std::max(time_ms, timer_noise_ms), most_warming_launches));
}

void FirstLaunches::add(double first_ms, double later_ms) {
  ++seen_;
  any_slow_ |= first_ms > 2 * later_ms + 1;
}

bool differs(double time_ms, double expected_ms) {
  return std::abs(time_ms - expected_ms) > std::max(0.05 * expected_ms, timer_noise_ms);
}

}  // namespace cltune
