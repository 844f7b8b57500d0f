#pragma once

#include "expr/limits.hpp"
#include "expr/syntax/tree.hpp"

namespace cltune::expr {

/// Python's result for one comparison. An int and a float are compared exactly.
bool holds(Comparison comparison, const Value& left, const Value& right, Budget& budget);

}  // namespace cltune::expr
