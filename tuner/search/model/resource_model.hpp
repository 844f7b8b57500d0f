#pragma once

#include <array>
#include <span>
#include <unordered_map>

#include "core/resources.hpp"
#include "search/model/additive_model.hpp"

namespace cltune {

/// Turns a configuration's registers, spills, local memory and occupancy into numbers around 0 with a spread of about
/// 1. They are the driver's own figures once it is built, and until then a prediction from those that are. A figure is
/// always 0 if the driver does not give it, or if it has not varied.
class ResourceModel {
 public:
  static constexpr std::size_t figures = 4;

  explicit ResourceModel(const std::vector<std::vector<Value>>& values) : columns_(figures, {AdditiveModel(values)}) {}

  void learn(const ValueIndices& configuration, const Resources& resources);

  /// Fits the predictions to all that has been learnt. Returns false if that changes no number.
  bool update();

  void describe(const ValueIndices& configuration, std::span<float, figures> numbers) const;

 private:
  using Known = std::array<std::optional<float>, figures>;

  struct Column {
    AdditiveModel model;
    float mean = 0;
    float spread = 0;
    float least = 0;
    float most = 0;
  };

  bool fit(std::size_t figure);

  std::vector<Column> columns_;
  std::unordered_map<ValueIndices, Known, ValueIndicesHash> known_;
  std::vector<const std::pair<const ValueIndices, Known>*> in_order_;
};

}  // namespace cltune
