#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/configuration_set.hpp"

namespace cltune {

struct Observation {
  ValueIndices configuration;
  std::optional<double> time_ms;  ///< Nothing for a failure.
};

/// Results that may resemble the ones being searched for: from another device, size, driver or revision of the kernel.
struct Prior {
  std::vector<bool> known;        ///< For each parameter, whether the results have it. If not, its position is 0.
  std::vector<Observation> rows;  ///< Distinct, fastest first, failures last.
};

/// A result by its parameters' names.
struct NamedResult {
  Parameters parameters;
  std::optional<double> time_ms;
  std::optional<double> build_ms;
};

/// Fits results onto parameters with these `names` and `values`. A result with a value that is not listed is dropped.
/// Where that holds for most, a number counts as the nearest one listed, and a parameter of words is left out. Of
/// results that then coincide the fastest counts. Nothing if what is left prefers no configuration.
std::optional<Prior> make_prior(const std::vector<std::string>& names, const std::vector<std::vector<Value>>& values,
                                const std::vector<NamedResult>& results);

/// Whether `a` is the better result. Equal times go by configuration, so that no order depends on that of the input.
bool better(const Observation& a, const Observation& b);

/// Adds a result to a list of at most `most`, the best first.
void keep_among_best(std::vector<Observation>& best, Observation result, std::size_t most);

}  // namespace cltune
