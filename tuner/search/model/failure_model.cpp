#include "search/model/failure_model.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "search/model/encoding.hpp"

namespace cltune {
namespace {

constexpr std::size_t most_results_fitted = 200;
constexpr int newton_steps = 8;

// How far the logarithm of the odds is expected to vary, before any result. A resource's limit is sharp, so the
// variance that goes with size is large.
constexpr float size_variance = 50;
constexpr float number_variance = 1;
constexpr float choice_variance = 4.5;

float logistic(float log_odds) { return 1 / (1 + std::exp(-log_odds)); }

}  // namespace

FailureModel::FailureModel(const std::vector<std::vector<Value>>& values) {
  for (const auto& list : values) {
    Parameter& parameter = parameters_.emplace_back();
    parameter.sizes = has_sizes(list) ? sizes_of(list) : std::vector(list.size(), 0.5F);
    for (float& size : parameter.sizes) size -= 0.5F;
    parameter.own_variance = has_sizes(list) ? number_variance : choice_variance;
  }
}

void FailureModel::learn(const ValueIndices& configuration, bool failed) {
  results_.emplace_back(configuration, failed);
  any_failed_ |= failed;
}

float FailureModel::covariance(const ValueIndices& a, const ValueIndices& b) const {
  float total = size_variance;
  for (std::size_t p = 0; p < parameters_.size(); ++p) {
    const Parameter& parameter = parameters_[p];
    total +=
        size_variance * parameter.sizes[a[p]] * parameter.sizes[b[p]] + (a[p] == b[p] ? parameter.own_variance : 0);
  }
  return total;
}

// Solves for a coefficient of each result rather than of each value, so that long lists of values cost nothing.
void FailureModel::update() {
  if (!any_failed_ || results_.size() <= fitted_ + fitted_ / 10) return;
  fitted_ = results_.size();
  const auto count = static_cast<Eigen::Index>(std::min(fitted_, most_results_fitted));
  const auto result = [&](Eigen::Index k) -> const auto& { return results_[k * fitted_ / count]; };
  Eigen::MatrixXf covariances(count, count);
  for (Eigen::Index a = 0; a < count; ++a) {
    for (Eigen::Index b = 0; b <= a; ++b)
      covariances(a, b) = covariances(b, a) = covariance(result(a).first, result(b).first);
  }
  Eigen::VectorXf coefficients = Eigen::VectorXf::Zero(count);
  for (int step = 0; step < newton_steps; ++step) {
    Eigen::VectorXf targets = covariances * coefficients;
    Eigen::MatrixXf system = covariances;
    for (Eigen::Index k = 0; k < count; ++k) {
      const float chance = logistic(targets(k));
      const float slope = std::max(chance * (1 - chance), 1e-4F);
      targets(k) += ((result(k).second ? 0.0F : 1.0F) - chance) / slope;
      system(k, k) += 1 / slope;
    }
    coefficients = system.llt().solve(targets);
  }

  base_ = size_variance * coefficients.sum();
  for (std::size_t p = 0; p < parameters_.size(); ++p) {
    auto& [sizes, own_variance, effects] = parameters_[p];
    effects.assign(sizes.size(), 0);
    float per_size = 0;
    for (Eigen::Index k = 0; k < count; ++k) {
      const std::uint32_t value = result(k).first[p];
      effects[value] += own_variance * coefficients(k);
      per_size += size_variance * sizes[value] * coefficients(k);
    }
    for (std::size_t value = 0; value < sizes.size(); ++value) effects[value] += per_size * sizes[value];
  }
}

float FailureModel::chance_of_success(const ValueIndices& configuration) const {
  if (fitted_ == 0) return 1;
  float log_odds = base_;
  for (std::size_t p = 0; p < parameters_.size(); ++p) log_odds += parameters_[p].effects[configuration[p]];
  return logistic(log_odds);
}

}  // namespace cltune
