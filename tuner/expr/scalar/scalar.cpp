#include "expr/scalar/scalar.hpp"

#include <algorithm>
#include <cmath>

namespace cltune::expr {
namespace {

using Kind = Scalar::Kind;

Scalar narrow(Integer number) {
  return fits_long(number) ? Scalar{static_cast<std::int64_t>(number)} : Scalar::unknown();
}

Scalar power_of_floats(double base, double exponent) {
  const double result = std::pow(base, exponent);
  return std::isfinite(result) ? Scalar::of_float(result) : Scalar::unknown();
}

Scalar power_of_integers(std::int64_t base, std::int64_t exponent) {
  if (exponent < 0) return power_of_floats(static_cast<double>(base), static_cast<double>(exponent));
  for (std::int64_t result = 1;;) {
    if ((exponent & 1) != 0 && __builtin_mul_overflow(result, base, &result)) return Scalar::unknown();
    exponent >>= 1;
    if (exponent == 0) return {result};
    if (__builtin_mul_overflow(base, base, &base)) return Scalar::unknown();
  }
}

Scalar on_integers(ScalarOp op, std::int64_t a, std::int64_t b) {
  switch (op) {
    case ScalarOp::add: return narrow(Integer{a} + b);
    case ScalarOp::subtract: return narrow(Integer{a} - b);
    case ScalarOp::multiply: return narrow(Integer{a} * b);
    case ScalarOp::divide: return b == 0 ? Scalar::error() : Scalar::of_float(true_divide(a, b));
    case ScalarOp::floor_divide: return b == 0 ? Scalar::error() : narrow(floor_divide(a, b));
    case ScalarOp::modulo: return b == 0 ? Scalar::error() : narrow(modulo(a, b));
    case ScalarOp::power: return power_of_integers(a, b);
    case ScalarOp::bit_and: return {a & b};
    case ScalarOp::bit_or: return {a | b};
    case ScalarOp::bit_xor: return {a ^ b};
    case ScalarOp::shift_left: return b < 0 || b > 63 ? Scalar::unknown() : narrow(Integer{a} << b);
    case ScalarOp::shift_right: return b < 0 ? Scalar::error() : Scalar{a >> std::min<std::int64_t>(b, 63)};
    default: return {a};
  }
}

Scalar on_floats(ScalarOp op, double a, double b) {
  switch (op) {
    case ScalarOp::add: return Scalar::of_float(a + b);
    case ScalarOp::subtract: return Scalar::of_float(a - b);
    case ScalarOp::multiply: return Scalar::of_float(a * b);
    case ScalarOp::divide: return b == 0 ? Scalar::error() : Scalar::of_float(a / b);
    case ScalarOp::floor_divide: return b == 0 ? Scalar::error() : Scalar::of_float(divide_floats(a, b).quotient);
    case ScalarOp::modulo: return b == 0 ? Scalar::error() : Scalar::of_float(divide_floats(a, b).remainder);
    case ScalarOp::power: return power_of_floats(a, b);
    case ScalarOp::floor:
      return std::fabs(a) < 0x1p63 ? Scalar{static_cast<std::int64_t>(std::floor(a))} : Scalar::unknown();
    default: return Scalar::error();
  }
}

/// For the operations from `less` to `max`. `x` and `y` are the numbers of `a` and `b`.
template <class T>
Scalar by_order(ScalarOp op, T x, T y, Scalar a, Scalar b) {
  switch (op) {
    case ScalarOp::less: return {x < y};
    case ScalarOp::less_equal: return {x <= y};
    case ScalarOp::equal: return {x == y};
    case ScalarOp::not_equal: return {x != y};
    case ScalarOp::min: return y < x ? b : a;
    default: return y > x ? b : a;
  }
}

bool fits_double(Scalar number) { return number.kind == Kind::floating || std::fabs(number.to_double()) < 0x1p53; }

}  // namespace

Scalar Scalar::of(const Value& value) {
  if (value.kind() == Value::Kind::floating) return of_float(value.floating());
  if (value.is_integral() && fits_long(value.integral())) return {static_cast<std::int64_t>(value.integral())};
  return {0, Kind::other};
}

Scalar apply_in_full(ScalarOp op, Scalar a, Scalar b, Scalar c) {
  if (a.kind == Kind::error) return a;
  if (op == ScalarOp::after) return a.is_value() ? b : a;
  if (op >= ScalarOp::logical_and) {
    if (!a.is_number()) return Scalar::unknown();
    if (op == ScalarOp::choose) return a.truthy() ? b : c;
    return a.truthy() == (op == ScalarOp::logical_or) ? a : b;
  }
  if (b.kind == Kind::error) return b;
  if (!a.is_number() || !b.is_number()) return Scalar::unknown();
  const bool integers = a.kind == Kind::integer && b.kind == Kind::integer;
  if (op < ScalarOp::less || op == ScalarOp::floor) {
    return integers ? on_integers(op, a.bits, b.bits) : on_floats(op, a.to_double(), b.to_double());
  }
  if (integers) return by_order(op, a.bits, b.bits, a, b);
  return fits_double(a) && fits_double(b) ? by_order(op, a.to_double(), b.to_double(), a, b) : Scalar::unknown();
}

}  // namespace cltune::expr
