#pragma once

#include <span>

#include "expr/limits.hpp"
#include "expr/syntax/tree.hpp"

// Python's operators and built-in functions on Values.
namespace cltune::expr {

/// Python's result for one of - + ~ not.
Value apply_unary(Op op, const Value& operand);

/// Python's result for an arithmetic or bit operator.
Value apply_binary(Op op, const Value& left, const Value& right, StepBudget& budget);

/// Spends the steps for a float remainder, which the C library computes one bit of the quotient at a time.
void spend_on_remainder(double a, double b, StepBudget& budget);

/// Python's result for one comparison. An int and a float are compared exactly.
bool holds(Comparison comparison, const Value& left, const Value& right, StepBudget& budget);

/// Python's result for a built-in function. The evaluator itself handles range() and the functions that fold items.
Value call_builtin(const Function& function, std::span<const Value> arguments, StepBudget& budget);

}  // namespace cltune::expr
