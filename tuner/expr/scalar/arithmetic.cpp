#include <cmath>

#include "expr/numbers.hpp"
#include "expr/scalar/operations.hpp"
#include "expr/scalar/sequences.hpp"

namespace cltune::expr {
namespace {

/// What long division of integers beyond 53 bits costs, in steps.
constexpr std::size_t wide_division_steps = 40;

double float_power(double base, double exponent) {
  const double result = std::pow(base, exponent);
  if (std::isfinite(result) || !std::isfinite(base) || !std::isfinite(exponent)) return result;
  if (base == 0) throw Error("zero cannot be raised to a negative power");
  if (std::isnan(result)) throw Error("a negative number cannot be raised to a fractional power");
  throw Error("the result of '**' is too large for a float");
}

Value on_integers(Op op, Integer a, Integer b, StepBudget& budget) {
  switch (op) {
    case Op::add: return Value(checked_add(a, b));
    case Op::subtract: return Value(checked_subtract(a, b));
    case Op::multiply: return Value(checked_multiply(a, b));
    case Op::floor_divide: return Value(floor_divide(a, b));
    case Op::modulo: return Value(modulo(a, b));
    case Op::bit_and: return Value(a & b);
    case Op::bit_or: return Value(a | b);
    case Op::bit_xor: return Value(a ^ b);
    case Op::shift_left: return Value(shift_left(a, b));
    case Op::shift_right: return Value(shift_right(a, b));
    case Op::divide:
      if (!fits_long(a << 10) || !fits_long(b << 10)) budget.spend(wide_division_steps);
      return Value(true_divide(a, b));
    default: break;
  }
  return b >= 0 ? Value(integer_power(a, b)) : Value(float_power(static_cast<double>(a), static_cast<double>(b)));
}

double on_floats(Op op, double a, double b, StepBudget& budget) {
  switch (op) {
    case Op::add: return a + b;
    case Op::subtract: return a - b;
    case Op::multiply: return a * b;
    case Op::power: return float_power(a, b);
    default: break;
  }
  if (b == 0) throw Error("division by zero");
  if (op == Op::divide) return a / b;
  spend_on_remainder(a, b, budget);
  const Division<double> division = divide_floats(a, b);
  return op == Op::modulo ? division.remainder : division.quotient;
}

[[noreturn]] void wrong_types(Op op, const std::string& types) {
  throw Error("cannot apply '" + std::string(symbol_of(op)) + "' to " + types);
}

}  // namespace

Value apply_unary(Op op, const Value& operand) {
  if (op == Op::logical_not) return Value(!truthy(operand));
  if (operand.is_integral()) {
    const Integer number = operand.integral();
    if (op == Op::invert) return Value(~number);
    return Value(op == Op::negate ? checked_subtract(0, number) : number);
  }
  if (!operand.is_number() || op == Op::invert) wrong_types(op, type_name(operand));
  return op == Op::negate ? Value(-operand.floating()) : operand;
}

Value apply_binary(Op op, const Value& left, const Value& right, StepBudget& budget) {
  if (left.is_integral() && right.is_integral()) {
    const bool stays_boolean = op >= Op::bit_and && op <= Op::bit_xor && left.kind() == Value::Kind::boolean &&
                               right.kind() == Value::Kind::boolean;
    if (stays_boolean) return Value(truthy(on_integers(op, left.integral(), right.integral(), budget)));
    return on_integers(op, left.integral(), right.integral(), budget);
  }
  if (left.is_number() && right.is_number() && op <= Op::power) {
    return Value(on_floats(op, to_double(left), to_double(right), budget));
  }
  if (op == Op::add && left.kind() == right.kind()) return concatenate(left, right, budget);
  if (op == Op::multiply && !left.is_number() && right.is_integral()) return repeat(left, right.integral(), budget);
  if (op == Op::multiply && left.is_integral() && !right.is_number()) return repeat(right, left.integral(), budget);
  wrong_types(op, type_name(left) + " and " + type_name(right));
}

void spend_on_remainder(double a, double b, StepBudget& budget) {
  const double bits = std::logb(a) - std::logb(b);
  if (std::isfinite(bits) && bits > 0) budget.spend(static_cast<std::size_t>(bits) / 2);
}

}  // namespace cltune::expr
