#include "measure/race.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

#include "core/objective.hpp"

namespace cltune {
namespace {

constexpr std::size_t usual_rounds = 15;
constexpr double tight_width = 0.015;
// A baseline wins a tie, so a few unlucky rounds must not put it out.
constexpr double near_factor_of_the_baseline = 1.05;

struct RaceLimits {
  std::size_t rounds;
  std::chrono::seconds time;
};
constexpr RaceLimits steady_limits{100, std::chrono::seconds(1)};
constexpr RaceLimits disturbed_limits{150, std::chrono::seconds(4)};

// The interval is looked at after every round, so noise alone would carry it past 1 sooner or later. The margin, which
// grows with the noise, prevents that.
bool clearly_behind(const Estimate& ratio) {
  if (ratio.count < least_samples_for_interval) return ratio.count >= 2 && ratio.low > 3;
  return ratio.low > (ratio.count < usual_rounds ? 1.02 : 1) + (ratio.median - ratio.low) / 2;
}

}  // namespace

Estimate paired_ratio(const std::vector<double>& samples, const std::vector<double>& others) {
  std::vector<double> ratios(std::min(samples.size(), others.size()));
  for (std::size_t round = 0; round < ratios.size(); ++round)
    ratios[round] = times_worse(samples[round], others[round]);
  return estimate_median(std::move(ratios));
}

Race::Race(std::size_t finalists, Rules rules) : rules_(rules), samples_(finalists), running_(finalists) {
  std::iota(running_.begin(), running_.end(), 0);
}

Estimate Race::ratio(std::size_t finalist) const {
  Estimate ratio = paired_ratio(samples_[finalist], samples_[leader_]);
  if (leader_is_preferred_) return ratio;
  ratio.median = std::max(ratio.median, 1.0);
  ratio.high = std::max(ratio.high, 1.0);
  return ratio;
}

void Race::end_round(std::chrono::duration<double> spent) {
  // The leader is the finalist that does best against its strongest rival.
  const auto worst_ratio = [&](std::size_t finalist) {
    double worst = 0;
    for (const std::size_t rival : running_)
      worst = std::max(worst, paired_ratio(samples_[finalist], samples_[rival]).median);
    return worst;
  };
  double least = worst_ratio(leader_);
  for (const std::size_t k : running_) {
    if (least <= 1) break;
    if (const double worst = worst_ratio(k); worst < least) std::tie(least, leader_) = std::pair(worst, k);
  }
  const std::size_t rounds = rounds_of(leader_);
  std::erase_if(running_, [&](std::size_t k) {
    const Estimate behind = ratio(k);
    return clearly_behind(behind) &&
           (k != rules_.baseline || (rounds >= least_samples_for_interval && behind.low > near_factor_of_the_baseline));
  });
  const bool tight = std::all_of(running_.begin(), running_.end(), [&](std::size_t k) {
    const Estimate summary = ratio(k);
    return summary.high - summary.low <= tight_width;
  });
  const RaceLimits limits = rules_.disturbed ? disturbed_limits : steady_limits;
  const bool out_of_time = rounds >= least_samples_for_interval && spent >= rules_.time_share * limits.time;
  if ((rounds >= usual_rounds && tight) || rounds >= limits.rounds || out_of_time) running_.clear();
}

// The leader is the luckiest of several, so an interval that lies just above 1 shows nothing. Nor does a wide one show
// that a far slower finalist is as good.
void Race::prefer(std::size_t finalist) {
  const Estimate behind = ratio(finalist);
  const bool has_dropped_out = rounds_of(finalist) < rounds_of(leader_);
  if (has_dropped_out || behind.count < least_samples_for_interval || clearly_behind(behind)) return;
  if (finalist == leader_ || behind.median > (is_tie(behind) ? 1.25 : 1.1)) return;
  leader_ = finalist;
  leader_is_preferred_ = true;
}

std::vector<std::size_t> Race::ranking() const {
  std::vector<std::pair<bool, double>> keys;
  keys.reserve(samples_.size());
  for (std::size_t k = 0; k < samples_.size(); ++k) keys.emplace_back(k != leader_, ratio(k).median);
  std::vector<std::size_t> order(samples_.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) { return keys[a] < keys[b]; });
  return order;
}

}  // namespace cltune
