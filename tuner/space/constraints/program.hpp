#pragma once

#include <cstdint>
#include <vector>

#include "space/constraints/instruction.hpp"

namespace cltune {

/// A constraint, or a part of one that stands by itself.
struct Condition {
  std::uint32_t instruction;
  Fragment fragment;  ///< For when the gate cannot tell.
};

/// A space's constraints, compiled for one domain. A configuration is ruled out if a condition is false, and else
/// faulty if one raises, exactly as with the constraints themselves.
struct ConstraintProgram {
  std::vector<Instruction> instructions;
  std::vector<Condition> conditions;
};

/// Compiles the constraints. What depends on at most `small_table` combinations of values becomes a table.
ConstraintProgram compile_constraints(const Domain& domain, double small_table = 256);

}  // namespace cltune
