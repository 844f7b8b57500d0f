#pragma once

#include <unordered_map>

#include "core/configuration_set.hpp"
#include "search/model/prior_model.hpp"
#include "search/model/resource_model.hpp"

namespace cltune {

/// The surrogate model: a Gaussian process that learns from results and priors, and scores candidates.
///
/// Each prior's score is a linear trend of the process, whose coefficient is learnt from the results. A prior that
/// predicts the results badly therefore loses its influence. So is each of the figures of ResourceModel.
///
/// A failure has no score. The best configurations often lie just within a resource's limit, and a bad score beyond the
/// limit would make them look bad too.
class Surrogate {
 public:
  /// `random` must outlive the surrogate, which holds at most `slots` candidates.
  Surrogate(const ConfigurationSet& set, const Launches& launches, const std::vector<Prior>& priors, std::size_t slots,
            Random& random);

  const std::vector<PriorModel>& prior_models() const { return prior_models_; }

  /// Notes that a configuration is being measured, which makes similar configurations less promising.
  void expect(const ValueIndices& configuration);

  void learn(const ValueIndices& configuration, std::optional<double> objective);

  void learn_resources(const ValueIndices& configuration, const Resources& resources) {
    resources_.learn(configuration, resources);
  }

  /// Puts a candidate into each of `slots`. The slots in use must be contiguous from 0.
  void place(const std::vector<std::size_t>& slots, const std::vector<ValueIndices>& candidates);

  /// The expected improvement of the candidate in each slot.
  const std::vector<float>& expected_improvements();

 private:
  struct Entry {
    ValueIndices configuration;
    std::vector<float> point;
    bool answered = false;
    std::optional<double> objective;
  };

  std::size_t entry_for(const ValueIndices& configuration);
  std::vector<float> points_of(const std::vector<ValueIndices>& configurations) const;
  float prior_mean(const float* point) const;
  std::vector<std::optional<double>> targets_of(const std::vector<std::size_t>& entries);
  void describe_resources(const ValueIndices& configuration, float* point) const;
  float improvement_at(std::size_t slot) const;
  void rebuild();

  Random& random_;
  Encoding encoding_;
  ResourceModel resources_;
  std::vector<PriorModel> prior_models_;
  std::vector<float> shares_;  ///< Each prior's weight, normalised to a sum of 1.
  Covariance expected_;
  Covariance covariance_;
  std::size_t slots_;
  std::vector<ValueIndices> candidates_;
  std::vector<float> candidate_points_;
  std::vector<float> candidate_leads_;  ///< Their prior means.
  std::vector<float> improvements_;     ///< Empty once the process has changed.
  std::vector<Entry> entries_;
  std::unordered_map<ValueIndices, std::size_t, ValueIndicesHash> entry_numbers_;
  std::size_t answered_ = 0;
  std::size_t fitted_at_ = 0;

  std::unique_ptr<GaussianProcess> process_;  ///< Null while it is due to be rebuilt.
  std::vector<std::size_t> modelled_;         ///< The entries that the process has observed.
  std::size_t capacity_ = 0;
  bool targets_current_ = false;
  float best_ = 0;
};

}  // namespace cltune
