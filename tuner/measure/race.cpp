#include "measure/race.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace cltune {
namespace {

constexpr std::size_t least_rounds = 6;  // The fewest that give a 95% interval.
constexpr std::size_t usual_rounds = 15;
constexpr std::size_t most_rounds = 100;
constexpr std::chrono::seconds time_allowed{1};
constexpr double tight_width = 0.01;

bool clearly_behind(const Summary& finalist, const Summary& leader) {
  if (finalist.count >= usual_rounds) return finalist.low > leader.high;
  if (finalist.count >= least_rounds) return finalist.low > 1.02 * leader.high;
  return finalist.count >= 2 && finalist.low > 3 * leader.high;
}

}  // namespace

Race::Race(std::size_t finalists) : samples_(finalists), running_(finalists), dropped_(finalists) {
  std::iota(running_.begin(), running_.end(), 0);
}

void Race::end_round(std::chrono::duration<double> spent) {
  const Summary leader = summarise(samples_[ranking().front()]);
  const std::size_t rounds = samples_[running_.front()].size();
  for (const std::size_t k : running_) dropped_[k] = clearly_behind(summarise(samples_[k]), leader);
  std::erase_if(running_, [&](std::size_t k) -> bool { return dropped_[k]; });
  const bool tight = std::all_of(running_.begin(), running_.end(), [&](std::size_t k) {
    const Summary summary = summarise(samples_[k]);
    return summary.high - summary.low <= tight_width * summary.median;
  });
  const bool decided = rounds >= usual_rounds && (running_.size() == 1 || tight);
  if (decided || rounds >= most_rounds || (rounds >= least_rounds && spent >= time_allowed)) running_.clear();
}

std::vector<std::size_t> Race::ranking() const {
  std::vector<std::pair<bool, double>> keys;
  keys.reserve(samples_.size());
  for (std::size_t k = 0; k < samples_.size(); ++k) keys.emplace_back(dropped_[k], summarise(samples_[k]).median);
  std::vector<std::size_t> order(samples_.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) { return keys[a] < keys[b]; });
  return order;
}

}  // namespace cltune
