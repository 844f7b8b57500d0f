#pragma once

#include <functional>
#include <vector>

#include "core/configuration_set.hpp"

namespace cltune {

/// Predicts a number as a sum of one effect for each parameter's value. The effect grows evenly with a number's size,
/// and more weakly depends on the value by itself. That suits the logarithm of a kernel's need for memory or registers,
/// which is about a product of its parameters.
class AdditiveModel {
 public:
  explicit AdditiveModel(const std::vector<std::vector<Value>>& values);

  struct Target {
    float value = 0;
    float variance = 1;  ///< Of its noise.
  };

  /// Fits the model `steps` times. `target_of` gets a configuration's position, and the last fit's prediction for it.
  void fit(const std::vector<const ValueIndices*>& configurations, int steps,
           const std::function<Target(std::size_t, float)>& target_of);

  /// 0 before a fit.
  float predict(const ValueIndices& configuration) const;

 private:
  struct Parameter {
    std::vector<float> sizes;  ///< Of each value, from -0.5 to 0.5. All are 0 if the values have no order.
    float own_variance = 0;    ///< Of the effect that each value has by itself.
    std::vector<float> effects;
  };

  float covariance(const ValueIndices& a, const ValueIndices& b) const;

  std::vector<Parameter> parameters_;
  float base_ = 0;
};

}  // namespace cltune
