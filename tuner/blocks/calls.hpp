#pragma once

#include <span>

#include "blocks/operators.hpp"

namespace cltune::blocks {

/// A call of a function that takes numbers and is not random.
Ref call_on_numbers(Program& program, const expr::Function& function, std::span<const Ref> arguments);

/// Random bits that depend on `key` and on each of `counters`.
Ref random_bits(Program& program, Word key, std::span<const Ref> counters);

/// uniform(a, b), normal(a, b) or randint(a, b), from random bits.
Ref call_random(Program& program, expr::Builtin builtin, Ref bits, Ref a, Ref b);

}  // namespace cltune::blocks
