#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "expr/array/frame.hpp"
#include "expr/value.hpp"

namespace cltune::array_expr {

/// The most terms in one graph, not counting constants. Each term may need a block of memory in every thread.
constexpr std::size_t max_terms = 4096;

/// A term that a TermGraph owns.
using Ref = const Term*;

/// Owns the terms of one expression, and the tables that they read.
class TermGraph {
 public:
  /// `size` is the number of output elements. No table may be longer than `longest_table`.
  TermGraph(std::size_t size, std::size_t longest_table, Stop stop)
      : size_(size), longest_table_(longest_table), stop_(stop) {}

  std::size_t size() const { return size_; }
  std::size_t longest_table() const { return longest_table_; }

  /// What a Frame needs to evaluate the terms made so far.
  Context context() const { return {registers_, stop_}; }

  /// Adds a term. A term without variables is evaluated at once and becomes a constant. If that evaluation throws, the
  /// term becomes a `fail`, since it may be in a branch that no element takes.
  Ref add(Term term);

  /// Adds a term that consists of just an operation and its operands.
  Ref add(Op op, Type type, Ref a, Ref b = nullptr, Ref c = nullptr) { return add({op, type, {a, b, c}}); }

  /// Constants. An integer beyond 64 bits becomes a float.
  Ref constant(Type type, Word bits) { return add({.type = type, .bits = bits}); }
  Ref boolean(bool value) { return constant(Type::boolean, Word{value}); }
  Ref integer(expr::Integer value) { return number(expr::Value(value)); }
  Ref floating(double value) { return constant(Type::floating, std::bit_cast<Word>(value)); }
  Ref number(const expr::Value& value);

  /// A term that raises when a selected lane reaches it.
  Ref fail(const std::string& message, Type type = Type::integer) {
    return add({.op = Op::fail, .type = type, .text = message});
  }

  /// The output's index.
  Ref index() { return add({.op = Op::variable}); }

  /// The position of a new loop, which must lie inside all those that are still open.
  Ref new_variable();

  /// array[index]. Errors call the array `name`.
  Ref load(ArrayView array, const std::string& name, Ref index);

  /// Allocates `size` numbers of `type`, as long, ulong or double. The memory lasts as long as the graph.
  MutableArrayView new_table(Type type, std::size_t size);

 private:
  std::size_t size_;
  std::size_t longest_table_;
  Stop stop_;
  std::deque<Term> terms_;
  std::vector<std::shared_ptr<void>> tables_;
  std::size_t registers_ = 0;
  std::size_t variables_ = 1;
};

/// The type that holds a number.
Type type_of(const expr::Value& number);

}  // namespace cltune::array_expr
