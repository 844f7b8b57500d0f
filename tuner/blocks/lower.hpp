#pragma once

#include "blocks/evaluate.hpp"
#include "blocks/program.hpp"

namespace cltune::blocks {

/// Writes a syntax tree as terms, and returns the one that gives its number. Whatever is the same for every element
/// is computed on the way. Throws expr::Error for a misuse of types, even in a branch that no element may take.
Ref lower(const expr::Expression& expression, const Bindings& bindings, Program& program);

}  // namespace cltune::blocks
