#pragma once

#include <optional>
#include <span>

#include "expr/tree.hpp"

namespace cltune::expr {

/// A short cut for the bulk of constraints and sizes: operators on ints and bools that all fit a long, worked out in
/// registers. Gives nothing on meeting anything else, errors included; the Evaluator must then start afresh.
std::optional<Value> evaluate_with_longs(const Node& node, std::span<const Value> slots);

}  // namespace cltune::expr
