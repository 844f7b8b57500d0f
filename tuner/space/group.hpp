#pragma once

#include <cstdint>
#include <vector>

#include "space/circuit.hpp"

namespace cltune {

/// The binding of one parameter, and what can be worked out once it is bound.
struct WalkStage {
  std::size_t parameter = 0;
  std::uint32_t values = 0;
  std::vector<std::uint32_t> gates;       ///< Those whose last input it is, so no gate runs again on the same inputs.
  std::vector<std::uint32_t> conditions;  ///< Those that it completes.
  double combinations_after = 1;          ///< Of the later stages' values.
};

/// Parameters that conditions tie together, in the order in which they are bound.
using Group = std::vector<WalkStage>;

/// Divides the parameters that have several values into groups that share no condition.
std::vector<Group> form_groups(const Domain& domain, const Circuit& circuit);

}  // namespace cltune
