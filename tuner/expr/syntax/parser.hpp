#pragma once

#include <string_view>

#include "expr/expression.hpp"
#include "expr/syntax/tree.hpp"

namespace cltune::expr {

/// The syntax of `text`. Every name is left as a slot without a number, and every call without a function: a
/// comprehension's item comes before the clauses that name its variables, so names cannot be looked up on the way.
Node parse_syntax(std::string_view text);

/// Looks up the names and functions in what parse_syntax gave.
Tree resolve(Node root, const Names& names);

}  // namespace cltune::expr
