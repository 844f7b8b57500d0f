#pragma once

#include <span>

#include "expr/limits.hpp"
#include "expr/syntax/functions.hpp"

namespace cltune::expr {

/// Python's result for a built-in function. The evaluator itself handles range() and the functions that fold items.
Value call_builtin(const Function& function, std::span<const Value> arguments, Budget& budget);

}  // namespace cltune::expr
