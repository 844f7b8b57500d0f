#pragma once

#include <vector>

#include "search/model/additive_model.hpp"

namespace cltune {

/// Learns which configurations fail, so that a search need not build them. It is a logistic regression.
class FailureModel {
 public:
  explicit FailureModel(const std::vector<std::vector<Value>>& values) : log_odds_(values) {}

  void learn(const ValueIndices& configuration, bool failed);

  /// Fits the model, if it has learnt enough since the last fit. Returns whether it did.
  bool update();

  /// 1 until the model has been fitted to a failure.
  float chance_of_success(const ValueIndices& configuration) const;

 private:
  AdditiveModel log_odds_;
  std::vector<std::pair<ValueIndices, bool>> results_;
  bool any_failed_ = false;
  std::size_t fitted_ = 0;
};

}  // namespace cltune
