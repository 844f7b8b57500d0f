#pragma once

#include <cstdint>
#include <vector>

#include "space/constraints/program.hpp"

namespace cltune {

/// The binding of one parameter, and what can be worked out once it is bound.
struct BindingStep {
  std::size_t parameter = 0;
  std::uint32_t values = 0;
  std::vector<std::uint32_t> instructions;  ///< Those whose last input it is, so no gate runs again on the same inputs.
  std::vector<std::uint32_t> conditions;    ///< Those that it completes.
  double combinations_after = 1;            ///< Of the later stages' values.
};

/// Parameters that conditions tie together, in the order in which they are bound.
using Group = std::vector<BindingStep>;

/// Divides the parameters that have several values into groups that share no condition.
std::vector<Group> form_groups(const Domain& domain, const ConstraintProgram& program);

}  // namespace cltune
