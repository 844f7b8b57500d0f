#include "expr/scalar/bounds.hpp"

#include <algorithm>
#include <cmath>

namespace cltune::expr {
namespace {

// Bounds count as known only within ±2**52, where doubles do integer arithmetic exactly. Bounds on floats need no
// safety margin, because rounding is monotonic.
Bounds between(double low, double high, bool integral) { return {low, high, low > -0x1p52 && high < 0x1p52, integral}; }

Bounds truth(bool always, bool never) { return between(always ? 1 : 0, never ? 0 : 1, true); }

/// The bounds of a function that is monotonic in each operand.
template <class Function>
Bounds at_corners(const Bounds& a, const Bounds& b, bool integral, Function f) {
  const auto [low, high] = std::minmax({f(a.low, b.low), f(a.low, b.high), f(a.high, b.low), f(a.high, b.high)});
  return between(low, high, integral);
}

Bounds on_integers(ScalarOp op, const Bounds& a, const Bounds& b) {
  if (op == ScalarOp::floor_divide && b.surely_true()) {
    return at_corners(a, b, true, [](double x, double y) { return std::floor(x / y); });
  }
  if (a.low < 0 || b.low < 0) return {};
  switch (op) {
    case ScalarOp::power: return at_corners(a, b, true, [](double x, double y) { return std::round(std::pow(x, y)); });
    case ScalarOp::bit_and: return between(0, std::min(a.high, b.high), true);
    case ScalarOp::bit_or:
    case ScalarOp::bit_xor: return between(0, a.high + b.high, true);
    case ScalarOp::shift_left:
      if (b.high > 63) return {};
      return at_corners(a, b, true, [](double x, double y) { return std::ldexp(x, static_cast<int>(y)); });
    case ScalarOp::shift_right: return between(0, a.high, true);
    default: return {};
  }
}

Bounds on_numbers(ScalarOp op, const Bounds& a, const Bounds& b) {
  const bool integral = a.integral && b.integral;
  switch (op) {
    case ScalarOp::add: return between(a.low + b.low, a.high + b.high, integral);
    case ScalarOp::subtract: return between(a.low - b.high, a.high - b.low, integral);
    case ScalarOp::multiply: return at_corners(a, b, integral, [](double x, double y) { return x * y; });
    case ScalarOp::divide:
      return b.surely_true() ? at_corners(a, b, false, [](double x, double y) { return x / y; }) : Bounds();
    case ScalarOp::modulo:
      if (b.low <= 0) return {};
      return a.low >= 0 && a.high < b.low ? between(a.low, a.high, integral)
                                          : between(0, integral ? b.high - 1 : b.high, integral);
    case ScalarOp::less: return truth(a.high < b.low, a.low >= b.high);
    case ScalarOp::less_equal: return truth(a.high <= b.low, a.low > b.high);
    case ScalarOp::equal: return truth(a.low == b.high && a.high == b.low, a.high < b.low || b.high < a.low);
    case ScalarOp::not_equal: return truth(a.high < b.low || b.high < a.low, a.low == b.high && a.high == b.low);
    case ScalarOp::min: return between(std::min(a.low, b.low), std::min(a.high, b.high), integral);
    case ScalarOp::max: return between(std::max(a.low, b.low), std::max(a.high, b.high), integral);
    case ScalarOp::floor: return between(std::floor(a.low), std::floor(a.high), true);
    default: return integral ? on_integers(op, a, b) : Bounds();
  }
}

}  // namespace

Bounds Bounds::of(Scalar scalar) {
  if (!scalar.is_number()) return {};
  return between(scalar.to_double(), scalar.to_double(), scalar.kind == Scalar::Kind::integer);
}

Bounds hull(const Bounds& a, const Bounds& b) {
  return {std::min(a.low, b.low), std::max(a.high, b.high), a.known && b.known, a.integral && b.integral};
}

Bounds apply(ScalarOp op, const Bounds& a, const Bounds& b, const Bounds& c) {
  if (!a.known) return {};
  switch (op) {
    case ScalarOp::after: return b;
    case ScalarOp::logical_and:
      if (a.surely_false()) return a;
      return a.surely_true() ? b : hull(between(0, 0, a.integral), b);
    case ScalarOp::logical_or:
      if (a.surely_true()) return a;
      return a.surely_false() ? b : hull(a, b);
    case ScalarOp::choose:
      if (a.surely_true()) return b;
      return a.surely_false() ? c : hull(b, c);
    default: return b.known ? on_numbers(op, a, b) : Bounds();
  }
}

}  // namespace cltune::expr
