#pragma once

#include "expr/scalar/scalar.hpp"

namespace cltune::expr {

/// An interval that contains every result that an expression can have while some of its inputs are still undecided.
struct Bounds {
  double low = 0;
  double high = 0;
  bool known = false;     ///< Every result is a number in [low, high], never an error. If false, anything goes.
  bool integral = false;  ///< Each result is an integer.

  /// The bounds of a single value.
  static Bounds of(Scalar scalar);

  bool surely_false() const { return known && low == 0 && high == 0; }
  bool surely_true() const { return known && (low > 0 || high < 0); }
};

/// The smallest bounds that contain both `a` and `b`.
Bounds hull(const Bounds& a, const Bounds& b);

/// Bounds on the operation's results for any operands within these.
Bounds apply(ScalarOp op, const Bounds& a, const Bounds& b, const Bounds& c);

}  // namespace cltune::expr
