#pragma once

#include <span>

#include "expr/limits.hpp"

namespace cltune::expr {

/// Python's range, for the places that need not turn it into a list.
struct Range {
  Integer start = 0;
  Integer step = 1;
  Integer count = 0;

  /// range(*arguments). Throws Error where Python raises.
  static Range of(std::span<const Value> arguments);

  /// `value in self`.
  bool contains(const Value& value) const;
};

/// Adds an item to a list that is being made, within the limits.
void append(Value::List& list, Value item, StepBudget& budget);

/// a + b, for two lists or two strings.
Value concatenate(const Value& a, const Value& b, StepBudget& budget);

/// sequence * times, for a list or a string.
Value repeat(const Value& sequence, Integer times, StepBudget& budget);

/// list(value): a list itself, or a string's characters. Throws Error for a number.
Value to_list(const Value& value, StepBudget& budget);

/// sequence[index].
Value item_at(const Value& sequence, const Value& index, StepBudget& budget);

}  // namespace cltune::expr
