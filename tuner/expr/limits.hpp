#pragma once

#include <cstddef>

#include "expr/value.hpp"

namespace cltune::expr {

/// Bytes in an expression's text.
constexpr std::size_t max_text = 100'000;

/// Brackets inside brackets, and lists inside lists.
constexpr std::size_t max_nesting = 100;

/// Operations that wait for one another, as the additions in 1 + 1 + ... do. It bounds every walk over a tree.
constexpr std::size_t max_depth = 500;

/// Items in a list, and bytes in a string.
constexpr std::size_t max_length = 1'000'000;

/// Steps in one evaluation. A step is an operation, or an item or byte that is made, copied or compared.
constexpr std::size_t max_steps = 10'000'000;

/// An evaluation passed the limit on length or on work: Python would have gone on.
class LimitError : public Error {
 public:
  using Error::Error;
};

/// Throws LimitError if a list or string may not be this long.
void check_length(Integer length);

/// The steps that an evaluation has left.
class Budget {
 public:
  /// Throws LimitError if fewer than `steps` are left.
  void spend(std::size_t steps) {
    if (steps > left_) refuse();
    left_ -= steps;
  }

  /// Pays for `copies` of all that `item` holds, as it goes into a list. Lists share their items, so without this a
  /// few cheap steps could make a value that takes for ever to compare or print.
  void spend_on_item(const Value& item, std::size_t copies = 1) { spend_nested(item, copies, 1); }

 private:
  void spend_nested(const Value& item, std::size_t copies, std::size_t nesting);
  [[noreturn]] static void refuse();

  std::size_t left_ = max_steps;
};

}  // namespace cltune::expr
