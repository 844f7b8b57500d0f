#pragma once

#include <bit>
#include <cstdint>

#include "expr/numbers.hpp"
#include "expr/value.hpp"

// Python's arithmetic on machine numbers, for expressions that are evaluated millions of times. Nothing here throws or
// allocates: where a machine number cannot give Python's answer, the result says so, and ScalarEvaluator must be asked.
namespace cltune::expr {

/// What is known of an expression's result. A bool is the integer 0 or 1, and a zero may have either sign.
struct Scalar {
  enum class Kind : std::uint8_t {
    integer,
    floating,
    other,    ///< A string, a list, or an integer beyond 64 bits.
    unknown,  ///< Any value, or an error.
    error,
  };

  std::int64_t bits = 0;  ///< The integer, or the float's representation.
  Kind kind = Kind::integer;

  static Scalar of(const Value& value);
  static Scalar of_float(double number) { return {std::bit_cast<std::int64_t>(number), Kind::floating}; }
  static Scalar unknown() { return {0, Kind::unknown}; }
  static Scalar error() { return {0, Kind::error}; }

  bool is_number() const { return kind <= Kind::floating; }

  /// Whether the expression surely does not raise.
  bool is_value() const { return kind <= Kind::other; }

  /// to_double() and truthy() require is_number().
  double to_double() const { return kind == Kind::integer ? static_cast<double>(bits) : std::bit_cast<double>(bits); }
  bool truthy() const { return kind == Kind::integer ? bits != 0 : to_double() != 0; }
};

/// An operation on scalars a and b. All operands are evaluated beforehand, so the short-circuiting operations ignore an
/// error in an operand that Python would not have reached.
enum class ScalarOp : std::uint8_t {
  add,
  subtract,
  multiply,
  divide,
  floor_divide,
  modulo,
  power,
  bit_and,
  bit_or,
  bit_xor,
  shift_left,
  shift_right,
  less,
  less_equal,
  equal,
  not_equal,
  min,
  max,
  floor,  ///< floor(a). Pass a as b too.
  logical_and,
  logical_or,
  choose,  ///< b if a, else c.
  after,   ///< b, unless a raises.
};

/// The same as `apply`, without its fast paths for integers.
Scalar apply_in_full(ScalarOp op, Scalar a, Scalar b, Scalar c);

/// The operation's result. Only `choose` reads `c`.
inline Scalar apply(ScalarOp op, const Scalar& a, const Scalar& b, const Scalar& c) {
  if (a.kind == Scalar::Kind::integer && b.kind == Scalar::Kind::integer) {
    std::int64_t result = 0;
    switch (op) {
      case ScalarOp::add: return __builtin_add_overflow(a.bits, b.bits, &result) ? Scalar::unknown() : Scalar{result};
      case ScalarOp::subtract:
        return __builtin_sub_overflow(a.bits, b.bits, &result) ? Scalar::unknown() : Scalar{result};
      case ScalarOp::multiply:
        return __builtin_mul_overflow(a.bits, b.bits, &result) ? Scalar::unknown() : Scalar{result};
      case ScalarOp::modulo:
        if (b.bits > 0) return {divide_down(a.bits, b.bits).remainder};
        break;
      case ScalarOp::less: return {a.bits < b.bits};
      case ScalarOp::less_equal: return {a.bits <= b.bits};
      case ScalarOp::equal: return {a.bits == b.bits};
      case ScalarOp::not_equal: return {a.bits != b.bits};
      default: break;
    }
  }
  return apply_in_full(op, a, b, c);
}

}  // namespace cltune::expr
