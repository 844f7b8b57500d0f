#include "expr/array/operators.hpp"

namespace cltune::array_expr {
namespace {

using expr::Comparison;

/// The type that `a` has in arithmetic: bools count as integers.
Type promoted(Ref a) { return std::max(a->type, Type::integer); }

bool is_constant(Ref a, Word value) { return a->op == Op::constant && a->type == Type::integer && a->bits == value; }

}  // namespace

Ref Operators::convert(Ref a, Type type) {
  if (a->type == type) return a;
  return graph_.add(type == Type::floating ? Op::to_float : Op::retype, type, a);
}

Ref Operators::integral(Ref a, const char* what) {
  if (a->is_float()) expr::to_integer(expr::Value(0.0), what);
  return a;
}

Ref Operators::truth(Ref a) {
  return a->type == Type::boolean ? a : compare(Comparison::not_equal, a, graph_.integer(0));
}

Ref Operators::unary(expr::Op op, Ref a) {
  switch (op) {
    case expr::Op::logical_not: return relate(Op::equal, a, graph_.boolean(false));
    case expr::Op::negate: return multiply(a, graph_.integer(-1));
    case expr::Op::invert: return binary(expr::Op::bit_xor, integral(a, "the operand of '~'"), graph_.integer(-1));
    default: return convert(a, promoted(a));
  }
}

Ref Operators::binary(expr::Op op, Ref a, Ref b) {
  switch (op) {
    case expr::Op::add: return add(a, b);
    case expr::Op::subtract: return subtract(a, b);
    case expr::Op::multiply: return multiply(a, b);
    case expr::Op::divide:
    case expr::Op::floor_divide:
    case expr::Op::modulo: return divide(op, a, b);
    case expr::Op::power: return power(a, b);
    default: return bitwise(op, a, b);
  }
}

Ref Operators::add(Ref a, Ref b) {
  return is_constant(a, 0) && !b->is_float() ? convert(b, promoted(b)) : arithmetic(Op::add, a, b);
}

Ref Operators::multiply(Ref a, Ref b) {
  return is_constant(b, 1) ? convert(a, promoted(a)) : arithmetic(Op::multiply, a, b);
}

Ref Operators::arithmetic(Op op, Ref a, Ref b) {
  const Type type = std::max(promoted(a), promoted(b));
  if (type == Type::floating) return graph_.add(op, type, convert(a, type), convert(b, type));
  return graph_.add(op, type, a, b);
}

Ref Operators::divide(expr::Op op, Ref a, Ref b) {
  // Hashes written for Python end in % 2**64, and that divisor has become a float.
  const bool wraps = b->op == Op::constant && b->is_float() && b->bits == std::bit_cast<Word>(0x1p64);
  if (op == expr::Op::modulo && wraps && !a->is_float()) return convert(a, Type::unsigned_integer);

  const bool on_floats = a->is_float() || b->is_float();
  if (!on_floats) b = require(truth(b), b, "division by zero");
  if (op == expr::Op::divide) return arithmetic(Op::divide, convert(a, Type::floating), b);
  const Op division = op == expr::Op::modulo ? Op::modulo : Op::floor_divide;
  if (on_floats) return arithmetic(division, a, b);
  // A remainder is bounded by the divisor and a quotient by the dividend, so those types can hold them.
  return graph_.add(division, promoted(division == Op::modulo ? b : a), a, b);
}

Ref Operators::power(Ref a, Ref b) {
  if (is_constant(b, 2)) return multiply(a, a);
  const bool negative = b->op == Op::constant && b->type == Type::integer && as_signed(b->bits) < 0;
  if (a->is_float() || b->is_float()) return arithmetic(Op::power, a, b);
  if (negative) {
    return arithmetic(Op::power,
                      convert(require(truth(a), a, "zero cannot be raised to a negative power"), Type::floating), b);
  }
  return graph_.add(Op::power, promoted(a), a,
                    not_negative(b, "an integer has a negative power (write the base as a float, as in 2.0 ** k)"));
}

Ref Operators::bitwise(expr::Op op, Ref a, Ref b) {
  const std::string what = "an operand of '" + std::string(symbol_of(op)) + "'";
  const Type type = std::max(integral(a, what.c_str())->type, integral(b, what.c_str())->type);
  switch (op) {
    case expr::Op::bit_and: return graph_.add(Op::bit_and, type, a, b);
    case expr::Op::bit_or: return graph_.add(Op::bit_or, type, a, b);
    case expr::Op::bit_xor: return graph_.add(Op::bit_xor, type, a, b);
    default: break;
  }
  return graph_.add(op == expr::Op::shift_left ? Op::shift_left : Op::shift_right, promoted(a), a,
                    not_negative(b, "negative shift count"));
}

Ref Operators::not_negative(Ref a, const std::string& message) {
  return require(relate(Op::less_equal, graph_.integer(0), a), a, message);
}

Ref Operators::compare(Comparison comparison, Ref a, Ref b) {
  switch (comparison) {
    case Comparison::less: return relate(Op::less, a, b);
    case Comparison::less_equal: return relate(Op::less_equal, a, b);
    case Comparison::greater: return relate(Op::less, b, a);
    case Comparison::greater_equal: return relate(Op::less_equal, b, a);
    case Comparison::equal: return relate(Op::equal, a, b);
    default: return unary(expr::Op::logical_not, relate(Op::equal, a, b));
  }
}

Ref Operators::relate(Op op, Ref a, Ref b) {
  if (a->is_float() || b->is_float()) {
    return graph_.add(op, Type::boolean, convert(a, Type::floating), convert(b, Type::floating));
  }
  if (!a->is_unsigned() && !b->is_unsigned()) return graph_.add(op, Type::boolean, a, b);
  Ref as_ulongs = graph_.add(op, Type::boolean, flip_top_bit(a, Type::integer), flip_top_bit(b, Type::integer));
  if (a->is_unsigned() && b->is_unsigned()) return as_ulongs;
  // A negative long is below every ulong.
  Ref zero = graph_.integer(0);
  if (!a->is_unsigned() && op != Op::equal)
    return graph_.add(Op::bit_or, Type::boolean, relate(Op::less, a, zero), as_ulongs);
  return graph_.add(Op::bit_and, Type::boolean, relate(Op::less_equal, zero, a->is_unsigned() ? b : a), as_ulongs);
}

Ref Operators::flip_top_bit(Ref a, Type result) {
  return graph_.add(Op::bit_xor, result, a, graph_.constant(Type::integer, Word{1} << 63));
}

Ref Operators::select(Ref condition, Ref a, Ref b) {
  if (condition->op == Op::constant) return condition->bits != 0 ? a : b;
  const Type type = std::max(a->type, b->type);
  return graph_.add(Op::select, type, condition, convert(a, type), convert(b, type));
}

Ref Operators::require(Ref condition, Ref a, const std::string& message) {
  if (condition->op == Op::constant && condition->bits != 0) return a;
  return select(condition, a, graph_.fail(message, a->type));
}

Ref Operators::extreme(Op op, Ref a, Ref b) {
  const Type type = std::max(a->type, b->type);
  if (type != Type::unsigned_integer) return graph_.add(op, type, convert(a, type), convert(b, type));
  if (op == Op::maximum) return select(relate(Op::less, a, b), b, a);
  // The smaller of a long and a ulong always fits a long.
  return convert(select(relate(Op::less, b, a), b, a), std::min(promoted(a), promoted(b)));
}

}  // namespace cltune::array_expr
