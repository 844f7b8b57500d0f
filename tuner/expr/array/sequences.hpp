#pragma once

#include <string>
#include <variant>
#include <vector>

#include "expr/array/operators.hpp"

namespace cltune::array_expr {

/// Numbers in memory: a buffer, a constant list, or one row of a constant list of lists.
struct Table {
  ArrayView array;
  std::string name;                ///< For errors.
  std::vector<std::size_t> shape;  ///< The extent of each dimension, outermost first.
  Ref offset = nullptr;            ///< Where a row starts. Null for a whole array.
};

struct Range {
  Ref start;
  Ref step;
  Ref length;
};

/// A list literal whose items are not all constant, such as [i, i + 1].
using Row = std::vector<Ref>;

/// A `for` of a comprehension, or an `if`.
struct Clause {
  Ref position;  ///< A loop's variable. Null for an `if`.
  Ref limit;     ///< The loop's length, or the condition.
};

/// A comprehension, outermost clause first.
struct Comprehension {
  std::vector<Clause> clauses;
  Ref item = nullptr;
};

/// What a part of an expression stands for: a number, or one of the kinds of list.
using Item = std::variant<Ref, Table, Range, Row, Comprehension>;

/// The item's number. Throws expr::Error for a list.
Ref number_of(const Item& item);

/// Throws expr::Error for a number.
void expect_list(const Item& item);

/// Builds the terms for operations on lists. Each function throws expr::Error if it is given a number instead of a
/// list.
class Sequences {
 public:
  explicit Sequences(TermGraph& graph) : graph_(graph), operators_(graph) {}

  /// Converts a constant: a number, a list of numbers, or a list of equally long lists.
  Item constant(const expr::Value& value);

  /// range(start, stop, step).
  Range range(Ref start, Ref stop, Ref step);

  /// len(list).
  Ref length(const Item& list);

  /// list[index].
  Item at(const Item& list, Ref index);

  /// Adds the clauses that run over `list`, and returns what the loop's variable stands for.
  Item open(const Item& list, std::vector<Clause>& clauses);

  /// The numbers in `list`, one after another.
  Comprehension as_comprehension(const Item& list);

  /// Combines the comprehension's items. A minimum or maximum of no items raises an error.
  Ref fold(Fold fold, const Comprehension& items);

  /// `number in list`.
  Ref contains(const Item& list, Ref number);

  /// sorted(list).
  Table sorted(const Item& list);

 private:
  Item at_position(const Item& list, Ref position);
  Ref checked_position(Ref index, std::size_t length);
  Ref loops(Fold fold, const std::vector<Clause>& clauses, Ref item);
  MutableArrayView tabulate(const Item& list, const std::string& purpose);

  TermGraph& graph_;
  Operators operators_;
};

}  // namespace cltune::array_expr
