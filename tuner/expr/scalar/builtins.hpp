#pragma once

#include <span>

#include "expr/limits.hpp"
#include "expr/syntax/functions.hpp"

namespace cltune::expr {

/// Python's result for a function that takes values. Those that run over items are the Evaluator's.
Value call_builtin(const Function& function, std::span<const Value> arguments, Budget& budget);

}  // namespace cltune::expr
