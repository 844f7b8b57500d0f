#pragma once

#include <unordered_map>

#include "search/model/encoding.hpp"
#include "search/model/failure_model.hpp"
#include "search/model/gaussian_process.hpp"
#include "search/prior.hpp"

namespace cltune {

/// Scores any configuration from one prior: by the prior's result if it has one, else by a Gaussian process's
/// prediction. A failure has a low score.
class PriorModel {
 public:
  /// `encoding` must outlive this object.
  PriorModel(const Prior& prior, const std::vector<std::vector<Value>>& values, const Encoding& encoding,
             Random& random);

  std::vector<float> scores(const std::vector<ValueIndices>& configurations) const;

  /// The prior's fastest configurations, which need not be in the set being searched.
  const std::vector<ValueIndices>& fastest() const { return fastest_; }

  /// The prior's weight among other priors: near 0 for a result or two, and near 1 for very many.
  float weight() const { return 1 - 10 / (10 + static_cast<float>(scores_.size())); }

  /// The hyperparameters fitted to the prior's results.
  const Covariance& covariance() const { return covariance_; }

 private:
  const Encoding& encoding_;
  std::vector<bool> known_;
  std::unordered_map<ValueIndices, float, ValueIndicesHash> scores_;
  std::vector<ValueIndices> fastest_;
  Covariance covariance_;
  FailureModel failures_;
  std::unique_ptr<GaussianProcess> process_;
};

/// At most `most` of the numbers below `count`, ascending: the first `leading`, and a random choice of the rest.
std::vector<std::size_t> leaders_and_sample(std::size_t count, std::size_t leading, std::size_t most, Random& random);

}  // namespace cltune
