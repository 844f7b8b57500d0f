#pragma once

#include <cstdint>
#include <vector>

#include "space/constraints/instruction.hpp"

namespace cltune {

/// A constraint, or an operand of its top-level `and` that can be tested alone.
struct Condition {
  std::uint32_t instruction;
  Fragment fragment;  ///< Evaluated instead when the instruction's result is unknown.
};

/// A space's constraints, compiled for one domain. A configuration is ruled out if a condition is false, and else
/// faulty if one raises, exactly as with the constraints themselves.
struct ConstraintProgram {
  std::vector<Instruction> instructions;
  std::vector<Condition> conditions;
};

/// Compiles the constraints. A subexpression with at most `small_table` combinations of inputs becomes a table.
ConstraintProgram compile_constraints(const Domain& domain, double small_table = 256);

}  // namespace cltune
