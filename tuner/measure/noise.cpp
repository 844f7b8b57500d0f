#include "measure/noise.hpp"

#include <algorithm>
#include <cmath>

namespace cltune {
namespace {

// A delay is the logarithm of a time over the expected time. The scale grows from 0.1% to a factor of millions.
constexpr double least_delay = 0.001;
constexpr double step_of_delays = 1.145;

// Until launches show otherwise, one in four is taken to be a tenth late, and one to wait for another process's turn.
constexpr double assumed_launches = 4;
constexpr double assumed_delay = 0.1;
constexpr double assumed_stall_ms = 25;
// To rule out a stall that is longer still beside a tiny kernel would take as long as all else in its run.
constexpr double most_launches_in_an_assumed_stall = 50;

// That a delay could hide a gain does not make the gain likely: few configurations are much faster than the best known.
constexpr double rarity_of_large_gains = 2;

// A delay that was seen stands for those around it, so that a few launches give a smooth tail.
double share_beyond(double delay, double seen) { return std::exp(-std::pow(std::expm1(delay) / std::expm1(seen), 2)); }

// The integral of a chance that grows evenly between two ratios, over the part that lies below 1.
double gain_between(double first, double first_chance, double last, double last_chance) {
  const double end = std::min(last, 1.0);
  if (end <= first) return 0;
  return (end - first) * (first_chance + (last_chance - first_chance) * (end - first) / (last - first) / 2);
}

}  // namespace

void Noise::add(double time, double expected) {
  ++launches_;
  if (!(expected > 0 && time > expected)) return;
  const double seen = std::log(time / expected);
  double delay = least_delay;
  for (double& count : held_up_) {
    count += share_beyond(delay, seen);
    delay *= step_of_delays;
  }
}

void Noise::add(const std::vector<double>& samples) {
  if (samples.size() < 2) return;
  std::vector<double> sorted = samples;
  std::ranges::sort(sorted);
  const std::size_t others = sorted.size() - 1;
  for (std::size_t k = 0; k <= others; ++k) {
    const auto other = [&](std::size_t rank) { return sorted[rank < k ? rank : rank + 1]; };
    add(sorted[k], (other((others - 1) / 2) + other(others / 2)) / 2);
  }
}

double Noise::expected_gain(std::vector<double> ratios, std::optional<double> best_ms) const {
  std::ranges::sort(ratios);
  const auto count = static_cast<double>(ratios.size());
  // The true median lies below a sample if only those before it fell short of the median, as half of all samples do.
  double gain = std::max(1 - ratios.back(), 0.0);
  double chance_of_so_many = std::pow(0.5, count);
  double chance_below = chance_of_so_many;
  for (std::size_t k = 1; k < ratios.size(); ++k) {
    chance_of_so_many *= (count + 1 - static_cast<double>(k)) / static_cast<double>(k);
    gain += gain_between(ratios[k - 1], chance_below, ratios[k], chance_below + chance_of_so_many);
    chance_below += chance_of_so_many;
  }

  // It lies below them all only if every sample was held up.
  const double behind = std::log(std::max(ratios.front(), 1.0));
  const auto assumed_beyond = [&](double delay) {
    if (!best_ms) return 0.0;
    const double stall = std::log1p(std::min(assumed_stall_ms / *best_ms, most_launches_in_an_assumed_stall));
    return share_beyond(delay, assumed_delay) + share_beyond(delay, stall);
  };
  double delay = least_delay;
  for (const double seen : held_up_) {
    const double next = delay * step_of_delays;
    if (const double from = std::max(delay, behind); from < next) {
      const double chance = (seen + assumed_beyond(delay)) / (launches_ + assumed_launches);
      gain += std::pow(chance, count) * std::exp(-rarity_of_large_gains * (from - behind)) * (next - from);
    }
    delay = next;
  }
  return gain;
}

}  // namespace cltune
