#pragma once

#include <cstddef>

#include "expr/value.hpp"

namespace cltune::expr {

/// The most bytes in an expression's text.
constexpr std::size_t max_text = 100'000;

/// The deepest nesting of brackets, and of lists.
constexpr std::size_t max_nesting = 100;

/// The greatest depth of a syntax tree, which 1 + 1 + ... reaches without brackets. It bounds the recursion over a
/// tree.
constexpr std::size_t max_depth = 500;

/// The most items in a list, and the most bytes in a string.
constexpr std::size_t max_length = 1'000'000;

/// The most steps in one evaluation. A step is an operation, or an item or byte that is made, copied or compared.
constexpr std::size_t max_steps = 10'000'000;

/// An evaluation exceeded the limit on length or on work. Python has no such limits.
class LimitError : public Error {
 public:
  using Error::Error;
};

/// Throws LimitError if a list or string may not be this long.
void check_length(Integer length);

/// The steps that an evaluation has left.
class StepBudget {
 public:
  /// Throws LimitError if fewer than `steps` are left.
  void spend(std::size_t steps) {
    if (steps > left_) throw_exhausted();
    left_ -= steps;
  }

  /// Spends steps on `copies` copies of everything in `item`, which goes into a list at depth `nesting`. Lists share
  /// their items, so without this a few cheap steps could make a value that takes for ever to compare or print.
  void spend_on_item(const Value& item, std::size_t copies = 1, std::size_t nesting = 1);

  std::size_t spent() const { return max_steps - left_; }

 private:
  [[noreturn]] static void throw_exhausted();

  std::size_t left_ = max_steps;
};

}  // namespace cltune::expr
