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

/// The order in which parameters are bound. `as_listed` keeps configurations in the order of the space's lists, as far
/// as it can. `cheapest_first` starts with the condition that has the fewest combinations, and does not depend on the
/// order in which the space lists its parameters.
enum class BindingOrder { as_listed, cheapest_first };

/// Divides the parameters that have several values into groups that share no condition.
std::vector<Group> form_groups(const Domain& domain, const ConstraintProgram& program, BindingOrder order);

}  // namespace cltune
