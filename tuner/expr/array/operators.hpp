#pragma once

#include "expr/array/term_graph.hpp"
#include "expr/syntax/tree.hpp"

namespace cltune::array_expr {

/// Builds the terms for Python's operators: converts the operands, picks the result's type and adds the error checks.
class Operators {
 public:
  explicit Operators(TermGraph& graph) : graph_(graph) {}

  /// `a` as another type. A float cannot be converted back this way.
  Ref convert(Ref a, Type type);

  /// Returns `a`. If `a` is a float, throws expr::Error, which says that `what` must be an integer.
  static Ref integral(Ref a, const char* what);

  /// bool(a).
  Ref truth(Ref a);

  /// One of - + ~ not.
  Ref unary(expr::Op op, Ref a);

  /// An arithmetic or bit operator.
  Ref binary(expr::Op op, Ref a, Ref b);

  /// Shorthands for the most common binary operators.
  Ref add(Ref a, Ref b);
  Ref subtract(Ref a, Ref b) { return arithmetic(Op::subtract, a, b); }
  Ref multiply(Ref a, Ref b);

  /// A comparison other than `in` and `not in`. Signed and unsigned integers are compared exactly.
  Ref compare(expr::Comparison comparison, Ref a, Ref b);

  /// `a if condition else b`, for a bool condition.
  Ref select(Ref condition, Ref a, Ref b);

  /// `a`, after raising `message` in the lanes where `condition` does not hold.
  Ref require(Ref condition, Ref a, const std::string& message);

  /// min(a, b) for Op::minimum, max(a, b) for Op::maximum.
  Ref extreme(Op op, Ref a, Ref b);

  /// Flips the sign bit, which maps unsigned order to signed order and back.
  Ref flip_top_bit(Ref a, Type result);

 private:
  Ref arithmetic(Op op, Ref a, Ref b);
  Ref divide(expr::Op op, Ref a, Ref b);
  Ref power(Ref a, Ref b);
  Ref bitwise(expr::Op op, Ref a, Ref b);
  Ref relate(Op op, Ref a, Ref b);
  Ref not_negative(Ref a, const std::string& message);

  TermGraph& graph_;
};

}  // namespace cltune::array_expr
