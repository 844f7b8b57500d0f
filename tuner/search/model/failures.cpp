#include "search/model/failures.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace cltune {
namespace {

constexpr std::size_t least_failures = 10;
constexpr std::size_t least_successes = 3;
constexpr double least_clustering = 0.2;

}  // namespace

bool failures_are_scattered(const Covariance& covariance, std::span<const float> points,
                            const std::vector<bool>& failed) {
  const auto failures = static_cast<std::size_t>(std::count(failed.begin(), failed.end(), true));
  if (failures < std::max(least_failures, failed.size() / 4) || failed.size() - failures < least_successes)
    return false;
  std::vector<float> weights(covariance.features);
  for (std::size_t f = 0; f < weights.size(); ++f) weights[f] = static_cast<float>(std::exp(covariance.logarithms[f]));

  // Of the successes and of the failures, how many have a failure as their nearest neighbour.
  std::array<double, 2> beside_a_failure{};
  for (std::size_t a = 0; a < failed.size(); ++a) {
    std::pair nearest(std::numeric_limits<float>::max(), a);
    for (std::size_t b = 0; b < failed.size(); ++b) {
      float distance = 0;
      for (std::size_t f = 0; f < weights.size(); ++f) {
        const float apart = points[a * covariance.width() + f] - points[b * covariance.width() + f];
        distance += weights[f] * std::min(apart * apart, 1.0F);
      }
      if (a != b) nearest = std::min(nearest, {distance, b});
    }
    beside_a_failure[failed[a] ? 1 : 0] += failed[nearest.second] ? 1 : 0;
  }
  return beside_a_failure[1] / static_cast<double>(failures) -
             beside_a_failure[0] / static_cast<double>(failed.size() - failures) <
         least_clustering;
}

}  // namespace cltune
