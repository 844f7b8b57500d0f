#include "search/model/additive_model.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Core>

#include "search/model/encoding.hpp"

namespace cltune {
namespace {

// How far the number is expected to vary, before any result, if it is the logarithm of a failure's odds. A resource's
// limit is sharp, so the variance that goes with size is large.
constexpr float size_variance = 50;
constexpr float number_variance = 1;
constexpr float choice_variance = 4.5;

}  // namespace

AdditiveModel::AdditiveModel(const std::vector<std::vector<Value>>& values) {
  for (const auto& list : values) {
    Parameter& parameter = parameters_.emplace_back();
    parameter.sizes = has_sizes(list) ? sizes_of(list) : std::vector(list.size(), 0.5F);
    for (float& size : parameter.sizes) size -= 0.5F;
    parameter.own_variance = has_sizes(list) ? number_variance : choice_variance;
    parameter.effects.resize(list.size());
  }
}

float AdditiveModel::covariance(const ValueIndices& a, const ValueIndices& b) const {
  float total = size_variance;
  for (std::size_t p = 0; p < parameters_.size(); ++p) {
    const Parameter& parameter = parameters_[p];
    total +=
        size_variance * parameter.sizes[a[p]] * parameter.sizes[b[p]] + (a[p] == b[p] ? parameter.own_variance : 0);
  }
  return total;
}

// Solves for a coefficient of each configuration rather than of each value, so that long lists of values cost nothing.
void AdditiveModel::fit(const std::vector<const ValueIndices*>& configurations, int steps,
                        const std::function<Target(std::size_t, float)>& target_of) {
  const auto count = static_cast<Eigen::Index>(configurations.size());
  Eigen::MatrixXf covariances(count, count);
  for (Eigen::Index a = 0; a < count; ++a) {
    for (Eigen::Index b = 0; b <= a; ++b)
      covariances(a, b) = covariances(b, a) = covariance(*configurations[a], *configurations[b]);
  }
  Eigen::VectorXf coefficients = Eigen::VectorXf::Zero(count);
  for (int step = 0; step < steps; ++step) {
    Eigen::VectorXf targets = covariances * coefficients;
    Eigen::MatrixXf system = covariances;
    for (Eigen::Index k = 0; k < count; ++k) {
      const Target target = target_of(k, targets(k));
      targets(k) = target.value;
      system(k, k) += target.variance;
    }
    coefficients = system.llt().solve(targets);
  }

  base_ = size_variance * coefficients.sum();
  for (std::size_t p = 0; p < parameters_.size(); ++p) {
    auto& [sizes, own_variance, effects] = parameters_[p];
    effects.assign(sizes.size(), 0);
    float per_size = 0;
    for (Eigen::Index k = 0; k < count; ++k) {
      const std::uint32_t value = (*configurations[k])[p];
      effects[value] += own_variance * coefficients(k);
      per_size += size_variance * sizes[value] * coefficients(k);
    }
    for (std::size_t value = 0; value < sizes.size(); ++value) effects[value] += per_size * sizes[value];
  }
}

float AdditiveModel::predict(const ValueIndices& configuration) const {
  float sum = base_;
  for (std::size_t p = 0; p < parameters_.size(); ++p) sum += parameters_[p].effects[configuration[p]];
  return sum;
}

}  // namespace cltune
