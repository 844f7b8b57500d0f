#pragma once

#include <cstdint>
#include <vector>

#include "space/constraints/program.hpp"

namespace cltune {

/// The binding of one parameter, and what can be evaluated once it is bound.
struct BindingStep {
  std::size_t parameter = 0;
  std::uint32_t values = 0;
  std::vector<std::uint32_t> instructions;  ///< The instructions whose last unbound input is this parameter.
  std::vector<std::uint32_t> conditions;    ///< The conditions whose last unbound parameter this is.
  double combinations_after = 1;            ///< The product of the later steps' numbers of values.
};

/// Parameters that conditions tie together, in the order in which they are bound.
using Group = std::vector<BindingStep>;

/// Divides the parameters that have several values into groups that share no condition.
std::vector<Group> form_groups(const Domain& domain, const ConstraintProgram& program);

}  // namespace cltune
