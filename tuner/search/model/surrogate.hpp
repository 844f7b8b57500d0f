#pragma once

#include <unordered_map>

#include "search/model/prior_model.hpp"

namespace cltune {

/// What the model believes: it learns from results and priors, and says how promising some candidates are.
///
/// Each prior's score is a trend of the process, with a factor that the results decide. A prior that predicts them
/// badly so loses its say.
class Surrogate {
 public:
  /// `random` must outlive it. It holds at most `slots` candidates.
  Surrogate(const std::vector<std::vector<Value>>& values, const std::vector<Prior>& priors, std::size_t slots,
            Random& random);

  const std::vector<PriorModel>& prior_models() const { return prior_models_; }

  /// Notes that a configuration is being measured, which makes those like it less promising.
  void expect(const ValueIndices& configuration);

  void learn(const ValueIndices& configuration, std::optional<double> time_ms);

  /// Puts a candidate into each of `slots`. Those in use are always the first so many.
  void place(const std::vector<std::size_t>& slots, const std::vector<ValueIndices>& candidates);

  /// The expected improvement of the candidate in each slot.
  std::vector<float> promise();

 private:
  struct Entry {
    std::vector<float> point;
    bool answered = false;
    std::optional<double> time_ms;
  };

  std::size_t entry_for(const ValueIndices& configuration);
  std::vector<float> points_of(const std::vector<ValueIndices>& configurations) const;
  float prior_mean(const float* point) const;
  std::vector<std::optional<double>> targets_of(const std::vector<std::size_t>& entries);
  bool counts(const Entry& entry) const { return entry.answered && (entry.time_ms || !scattered_); }
  void judge_failures();
  void rebuild();

  Random& random_;
  Encoding encoding_;
  std::vector<PriorModel> prior_models_;
  std::vector<float> shares_;  ///< Of each advisor in the priors' say.
  Covariance expected_;
  Covariance covariance_;
  std::size_t slots_;
  std::vector<float> candidates_;
  std::vector<Entry> entries_;
  std::unordered_map<ValueIndices, std::size_t, ValueIndicesHash> entry_numbers_;
  std::size_t answered_ = 0;
  std::size_t fitted_at_ = 0;
  bool scattered_ = false;  ///< Failures are left out, since they say nothing of their surroundings.

  std::unique_ptr<GaussianProcess> process_;  ///< Null while it is due to be rebuilt.
  std::vector<std::size_t> modelled_;         ///< The entries that it has observed.
  std::size_t capacity_ = 0;
  bool targets_current_ = false;
  float best_ = 0;
};

}  // namespace cltune
