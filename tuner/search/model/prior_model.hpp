#pragma once

#include <unordered_map>

#include "search/model/gaussian_process.hpp"
#include "search/prior.hpp"

namespace cltune {

/// A prior's score for any configuration: its own result where it has one, and else a model's guess.
class PriorModel {
 public:
  /// `encoding` must outlive it.
  PriorModel(const Prior& prior, const Encoding& encoding, Random& random);

  std::vector<float> scores(const std::vector<ValueIndices>& configurations) const;

  /// Its fastest configurations, which need not be in the set being searched.
  const std::vector<ValueIndices>& favourites() const { return favourites_; }

  /// How much it counts beside other priors: next to nothing for a result or two, and 1 for very many.
  float standing() const { return 1 - 10 / (10 + static_cast<float>(scores_.size())); }

  /// The weights that explain its results.
  const Covariance& covariance() const { return covariance_; }

 private:
  const Encoding& encoding_;
  std::vector<bool> known_;
  std::unordered_map<ValueIndices, float, ValueIndicesHash> scores_;
  std::vector<ValueIndices> favourites_;
  Covariance covariance_;
  std::unique_ptr<GaussianProcess> process_;
};

/// At most `most` of the numbers below `count`, ascending: the first `leading`, and a random choice of the rest.
std::vector<std::size_t> leaders_and_sample(std::size_t count, std::size_t leading, std::size_t most, Random& random);

}  // namespace cltune
