#pragma once

#include <set>
#include <vector>

#include "search/launches.hpp"

namespace cltune {

/// Turns a configuration's launch into numbers from 0 to 1. Those that do not vary over the set are left out.
class LaunchFeatures {
 public:
  struct Feature {
    double (*measure)(const LaunchShape&, const Launches&);
    double weight;           ///< How much it is expected to matter.
    float lead;              ///< The score that 1 is expected to have over 0, before any result.
    bool is_a_share = true;  ///< Otherwise `least` and `span` scale it to the set's range.
    double least = 0;
    double span = 1;
  };

  LaunchFeatures() = default;
  LaunchFeatures(const ConfigurationSet& set, Launches launches);

  const std::vector<Feature>& features() const { return features_; }

  /// Whether the device is a GPU, and the workgroup's size has been seen to change with the parameter.
  bool sets_group_size(std::size_t parameter) const { return group_parameters_.contains(parameter); }

  /// Appends one number for each of features().
  void append(const ValueIndices& configuration, std::vector<float>& numbers) const;

 private:
  void find_group_parameters(const ConfigurationSet& set, const ValueIndices& configuration);

  Launches launches_;
  std::vector<Feature> features_;
  std::set<std::size_t> group_parameters_;
};

}  // namespace cltune
