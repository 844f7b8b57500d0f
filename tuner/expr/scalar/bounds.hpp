#pragma once

#include "expr/scalar/scalar.hpp"

namespace cltune::expr {

/// What holds for all the results that an expression can have while some of its inputs are open.
struct Bounds {
  double low = 0;
  double high = 0;
  bool known = false;     ///< Each result is a number from `low` to `high`, never an error. Else nothing is promised.
  bool integral = false;  ///< Each result is an integer.

  /// Those of one result.
  static Bounds of(Scalar scalar);

  bool surely_false() const { return known && low == 0 && high == 0; }
  bool surely_true() const { return known && (low > 0 || high < 0); }
};

/// Bounds that hold wherever either does.
Bounds hull(const Bounds& a, const Bounds& b);

/// Bounds on the operation's results for any operands within these.
Bounds apply(ScalarOp op, const Bounds& a, const Bounds& b, const Bounds& c);

}  // namespace cltune::expr
