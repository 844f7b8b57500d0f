#pragma once

#include "expr/array/evaluate.hpp"
#include "expr/array/term_graph.hpp"

namespace cltune::array_expr {

/// Translates a syntax tree into terms, and returns the root term. Parts that are the same for every element are folded
/// to constants. Throws expr::Error for a type error, even in a branch that no element takes.
Ref lower(const expr::Expression& expression, const Bindings& bindings, TermGraph& graph);

}  // namespace cltune::array_expr
