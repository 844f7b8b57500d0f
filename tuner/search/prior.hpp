#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/configuration_set.hpp"
#include "core/resources.hpp"

namespace cltune {

struct Observation {
  ValueIndices configuration;
  std::optional<double> objective;  ///< Nothing for a failure.
};

/// Earlier results that can guide a search: from another device, size, driver or revision of the kernel.
struct Prior {
  std::vector<bool> known;        ///< Whether the results have each parameter. If not, its value index is 0.
  std::vector<Observation> rows;  ///< Distinct, fastest first, failures last.
};

/// A result by its parameters' names.
struct NamedResult {
  Parameters parameters;
  std::optional<double> objective;
  std::optional<double> build_ms;
  Resources resources;
};

/// Maps results onto parameters with these `names` and `values`. A result with an unlisted value is dropped. If most of
/// a parameter's values are unlisted, numbers map to the nearest listed number instead, and a string parameter is
/// ignored. Of results that map to one configuration, the fastest is kept. Returns nothing if the rest favour no
/// configuration.
std::optional<Prior> make_prior(const std::vector<std::string>& names, const std::vector<std::vector<Value>>& values,
                                const std::vector<NamedResult>& results);

/// Adds a result to a list of at most `most`, the best first.
void keep_among_best(std::vector<Observation>& best, Observation result, std::size_t most);

}  // namespace cltune
