#pragma once

#include <span>

#include "expr/array/operators.hpp"

namespace cltune::array_expr {

/// A call of a function that takes numbers and is not random.
Ref call_on_numbers(TermGraph& graph, const expr::Function& function, std::span<const Ref> arguments);

/// Random bits that depend on `key` and on each of `counters`.
Ref random_bits(TermGraph& graph, Word key, std::span<const Ref> counters);

/// uniform(a, b), normal(a, b) or randint(a, b), from random bits.
Ref call_random(TermGraph& graph, expr::Builtin builtin, Ref bits, Ref a, Ref b);

}  // namespace cltune::array_expr
