#pragma once

#include <vector>

#include "core/configuration_set.hpp"

namespace cltune {

/// Learns which configurations fail, so that a search need not build them. It is a logistic regression on the values'
/// sizes, since a kernel's need for memory or registers is about a product of its parameters, and more weakly on each
/// value by itself.
class FailureModel {
 public:
  explicit FailureModel(const std::vector<std::vector<Value>>& values);

  void learn(const ValueIndices& configuration, bool failed);

  /// Fits the model, if it has learnt enough since the last fit.
  void update();

  /// 1 until the model has been fitted to a failure.
  float chance_of_success(const ValueIndices& configuration) const;

 private:
  struct Parameter {
    std::vector<float> sizes;    ///< Of each value, from -0.5 to 0.5. All are 0 if the values have no order.
    float own_variance = 0;      ///< Of the effect that each value has by itself.
    std::vector<float> effects;  ///< What each value adds to the logarithm of the odds.
  };

  float covariance(const ValueIndices& a, const ValueIndices& b) const;

  std::vector<Parameter> parameters_;
  std::vector<std::pair<ValueIndices, bool>> results_;
  bool any_failed_ = false;
  std::size_t fitted_ = 0;
  float base_ = 0;
};

}  // namespace cltune
