#include "search/model/resource_model.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace cltune {
namespace {

constexpr std::size_t most_builds_fitted = 96;
constexpr std::size_t least_builds_fitted = 6;

// On the scale of AdditiveModel's own variances.
constexpr float resource_noise = 1;

constexpr float spreads_in_a_range = 3;

// Amounts far below `floor` all cost about nothing.
std::optional<float> log_above(std::optional<std::int64_t> amount, float floor) {
  return amount ? std::optional(std::log(floor + static_cast<float>(std::max<std::int64_t>(*amount, 0))))
                : std::nullopt;
}

}  // namespace

void ResourceModel::learn(const ValueIndices& configuration, const Resources& resources) {
  const Known given{log_above(resources.registers, 1),
                    log_above(resources.spill_bytes ? resources.spill_bytes : resources.private_bytes, 16),
                    log_above(resources.local_bytes, 4096), resources.occupancy};
  if (given == Known()) return;
  const auto [found, is_new] = known_.try_emplace(configuration);
  if (is_new) in_order_.push_back(&*found);
  for (std::size_t k = 0; k < figures; ++k) {
    if (given[k]) found->second[k] = given[k];
  }
}

bool ResourceModel::update() {
  bool has_changed = false;
  for (std::size_t figure = 0; figure < figures; ++figure) has_changed |= fit(figure);
  return has_changed;
}

bool ResourceModel::fit(std::size_t figure) {
  std::vector<const ValueIndices*> configurations;
  std::vector<float> targets;
  const std::size_t count = std::min(in_order_.size(), most_builds_fitted);
  for (std::size_t k = 0; k < count; ++k) {
    const auto& [configuration, known] = *in_order_[k * in_order_.size() / count];
    if (!known[figure]) continue;
    configurations.push_back(&configuration);
    targets.push_back(*known[figure]);
  }
  if (targets.size() < least_builds_fitted) return false;
  const auto [least, most] = std::ranges::minmax(targets);
  if (least == most) return false;
  Column& column = columns_[figure];
  column.least = least;
  column.most = most;
  column.mean = std::accumulate(targets.begin(), targets.end(), 0.0F) / static_cast<float>(targets.size());
  column.spread = (most - least) / spreads_in_a_range;
  column.model.fit(configurations, 1, [&](std::size_t k, float /*predicted*/) {
    return AdditiveModel::Target{targets[k] - column.mean, resource_noise};
  });
  return true;
}

void ResourceModel::describe(const ValueIndices& configuration, std::span<float, figures> numbers) const {
  const auto found = known_.find(configuration);
  for (std::size_t k = 0; k < figures; ++k) {
    const Column& column = columns_[k];
    numbers[k] = 0;
    if (column.spread == 0) continue;
    const std::optional<float> known = found != known_.end() ? found->second[k] : std::nullopt;
    const float figure = known ? *known : column.mean + column.model.predict(configuration);
    numbers[k] = (std::clamp(figure, column.least, column.most) - column.mean) / column.spread;
  }
}

}  // namespace cltune
