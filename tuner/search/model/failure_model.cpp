#include "search/model/failure_model.hpp"

#include <algorithm>
#include <cmath>

namespace cltune {
namespace {

constexpr std::size_t most_results_fitted = 200;
constexpr int newton_steps = 8;

float logistic(float log_odds) { return 1 / (1 + std::exp(-log_odds)); }

}  // namespace

void FailureModel::learn(const ValueIndices& configuration, bool failed) {
  results_.emplace_back(configuration, failed);
  any_failed_ |= failed;
}

bool FailureModel::update() {
  if (!any_failed_ || results_.size() <= fitted_ + fitted_ / 10) return false;
  fitted_ = results_.size();
  const std::size_t count = std::min(fitted_, most_results_fitted);
  const auto result = [&](std::size_t k) -> const auto& { return results_[k * fitted_ / count]; };
  std::vector<const ValueIndices*> configurations(count);
  for (std::size_t k = 0; k < count; ++k) configurations[k] = &result(k).first;
  log_odds_.fit(configurations, newton_steps, [&](std::size_t k, float log_odds) {
    const float chance = logistic(log_odds);
    const float slope = std::max(chance * (1 - chance), 1e-4F);
    return AdditiveModel::Target{log_odds + ((result(k).second ? 0.0F : 1.0F) - chance) / slope, 1 / slope};
  });
  return true;
}

float FailureModel::chance_of_success(const ValueIndices& configuration) const {
  return fitted_ == 0 ? 1 : logistic(log_odds_.predict(configuration));
}

}  // namespace cltune
