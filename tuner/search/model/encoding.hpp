#pragma once

#include <vector>

#include "core/configuration_set.hpp"
#include "search/model/launch_features.hpp"

namespace cltune {

/// What one feature says of a configuration. Each kind has its own expected weight.
enum class FeatureKind : std::uint8_t {
  choice,        ///< Which of two values, or of several words, a parameter has.
  size,          ///< Where its value stands among three or more numbers, from 0 to 1.
  identity,      ///< Which of three or more numbers it has. Any two are equally far apart.
  power_of_two,  ///< Whether its value is a power of two, in a list where only some are.
  product,       ///< Where the product of two parameters stands that are sides of one thing, such as a tile.
  launch,        ///< One of LaunchFeatures.
};

/// Whether a parameter's values are three or more numbers.
bool has_sizes(const std::vector<Value>& list);

/// Where each of those numbers stands among them, from 0 to 1.
std::vector<float> sizes_of(const std::vector<Value>& list);

/// Turns configurations into numbers, from the parameters' values and names, and from their launches.
class Encoding {
 public:
  /// Without `names`, no two parameters are taken for sides of one thing.
  explicit Encoding(const std::vector<std::vector<Value>>& values, const std::vector<std::string>& names = {},
                    LaunchFeatures launch = {});

  /// Never empty: if no parameter varies, there is one feature that is always 0.
  const std::vector<FeatureKind>& kinds() const { return kinds_; }

  /// How much each feature is expected to matter, before any result.
  std::vector<double> weights() const;

  /// The score that configurations with these features are expected to have, before any result.
  float lead(const float* features) const;

  /// Appends one number for each of kinds().
  void append(const ValueIndices& configuration, std::vector<float>& features) const;

 private:
  // A feature is a sum of terms.
  struct Term {
    std::size_t parameter = 0;
    std::vector<float> table;  ///< A number for each of its values.
  };

  bool is_of_the_group(std::size_t feature) const;
  void add(FeatureKind kind, std::size_t parameter, std::vector<float> table);
  void add_products(const std::vector<std::vector<Value>>& values, const std::vector<std::string>& names);

  std::vector<FeatureKind> kinds_;
  std::vector<std::vector<Term>> features_;  ///< All but those of the launch, which come last.
  LaunchFeatures launch_;
};

}  // namespace cltune
