#pragma once

#include "expr/array/evaluate.hpp"
#include "expr/array/term_graph.hpp"

namespace cltune::array_expr {

/// Writes a syntax tree as terms, and returns the one that gives its number. Whatever is the same for every element
/// is computed on the way. Throws expr::Error for a misuse of types, even in a branch that no element may take.
Ref lower(const expr::Expression& expression, const Bindings& bindings, TermGraph& graph);

}  // namespace cltune::array_expr
