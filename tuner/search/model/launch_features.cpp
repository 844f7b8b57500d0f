#include "search/model/launch_features.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace cltune {
namespace {

// A set that is too large to list can take milliseconds to sample.
constexpr std::size_t shapes_sampled = 128;
constexpr std::size_t shapes_sampled_if_unlisted = 24;
constexpr std::size_t shapes_varied = 16;
constexpr double least_span = 0.1;

double doublings(double amount) { return std::log2(std::max(amount, 1.0)); }

// The share of the places that stay empty if `amount` is rounded up to a multiple of `step`.
double unused_share(double amount, double step) {
  return amount > 0 && step > 0 ? 1 - amount / (std::ceil(amount / step) * step) : 0;
}

double log_group_size(const LaunchShape& shape, const Launches& /*device*/) { return doublings(shape.group_size); }
double log_items(const LaunchShape& shape, const Launches& /*device*/) { return doublings(shape.items); }
double log_local_bytes(const LaunchShape& shape, const Launches& /*device*/) { return doublings(shape.local_bytes); }

double has_a_partial_warp(const LaunchShape& shape, const Launches& device) {
  return unused_share(shape.group_size, device.warp) > 0 ? 1 : 0;
}

// A warp that spans several rows of a workgroup seldom reads one stretch of memory.
double has_warps_across_rows(const LaunchShape& shape, const Launches& device) {
  return unused_share(shape.group_width, device.warp) > 0 ? 1 : 0;
}

// GPUs' makers advise 128 to 256 work-items. It is 0 for those, and 1 from four times fewer or more.
double has_an_unusual_size(const LaunchShape& shape, const Launches& device) {
  if (device.warp == 0 || shape.group_size == 0) return 0;
  const double outside =
      std::max(doublings(128) - doublings(shape.group_size), doublings(shape.group_size) - doublings(256));
  return std::clamp(outside / 2, 0.0, 1.0);
}

double idle_compute_units(const LaunchShape& shape, const Launches& device) {
  return shape.group_size > 0 ? unused_share(shape.items / shape.group_size, device.compute_units) : 0;
}

constexpr std::array<LaunchFeatures::Feature, 7> launch_features{{
    {log_group_size, 0.04, 0, /*is_a_share=*/false},
    {log_items, 0.08, 0, /*is_a_share=*/false},
    {log_local_bytes, 0.04, 0, /*is_a_share=*/false},
    {has_a_partial_warp, 0.05, -0.7F},
    {has_warps_across_rows, 0.02, -1},
    {has_an_unusual_size, 0.015, -0.9F},
    {idle_compute_units, 0.05, -1},
}};

}  // namespace

LaunchFeatures::LaunchFeatures(const ConfigurationSet& set, Launches launches) : launches_(std::move(launches)) {
  if (!launches_.shape_of) return;
  Random random(0);
  std::vector<LaunchShape> shapes;
  for (std::size_t k = 0; k < (set.size() ? shapes_sampled : shapes_sampled_if_unlisted); ++k) {
    const auto configuration = set.sample(random);
    if (!configuration) break;
    if (const LaunchShape shape = launches_.shape_of(*configuration); shape.items > 0) shapes.push_back(shape);
    if (k < shapes_varied && launches_.warp > 0) find_group_parameters(set, *configuration);
  }
  if (shapes.empty()) return;
  for (Feature feature : launch_features) {
    const auto measure = [&](const LaunchShape& shape) { return feature.measure(shape, launches_); };
    const auto [least, most] = std::ranges::minmax(shapes, {}, measure);
    if (measure(most) - measure(least) < least_span) continue;
    if (!feature.is_a_share) {
      feature.least = measure(least);
      feature.span = measure(most) - feature.least;
    }
    features_.push_back(feature);
  }
}

void LaunchFeatures::find_group_parameters(const ConfigurationSet& set, const ValueIndices& configuration) {
  const double group_size = launches_.shape_of(configuration).group_size;
  for (std::size_t p = 0; p < configuration.size() && group_size > 0; ++p) {
    ValueIndices other = configuration;
    other[p] = static_cast<std::uint32_t>((other[p] + 1) % set.values()[p].size());
    if (!set.contains(other)) continue;
    const LaunchShape changed = launches_.shape_of(other);
    if (changed.group_size > 0 && changed.group_size != group_size) group_parameters_.insert(p);
  }
}

void LaunchFeatures::append(const ValueIndices& configuration, std::vector<float>& numbers) const {
  if (features_.empty()) return;
  const LaunchShape shape = launches_.shape_of(configuration);
  for (const Feature& feature : features_) {
    const double share = (feature.measure(shape, launches_) - feature.least) / feature.span;
    numbers.push_back(static_cast<float>(std::clamp(share, 0.0, 1.0)));
  }
}

}  // namespace cltune
