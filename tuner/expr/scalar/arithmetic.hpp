#pragma once

#include "expr/limits.hpp"
#include "expr/syntax/tree.hpp"

namespace cltune::expr {

/// Python's result for one of - + ~ not.
Value apply_unary(Op op, const Value& operand);

/// Python's result for an arithmetic or bit operator.
Value apply_binary(Op op, const Value& left, const Value& right, Budget& budget);

/// Spends the steps for a float remainder, which the C library computes one bit of the quotient at a time.
void spend_on_remainder(double a, double b, Budget& budget);

}  // namespace cltune::expr
