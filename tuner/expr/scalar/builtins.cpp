#include <algorithm>
#include <cmath>

#include "expr/numbers.hpp"
#include "expr/scalar/operations.hpp"
#include "expr/scalar/sequences.hpp"
#include "support/text.hpp"

namespace cltune::expr {
namespace {

/// What the slowest functions on numbers cost, in steps.
constexpr std::size_t slow_call_steps = 100;

/// Python raises where C gives NaN or infinity for arguments that are neither.
double call_maths(const Function& function, std::span<const Value> arguments, StepBudget& budget) {
  const double a = to_double(arguments.front());
  const double b = to_double(arguments.back());
  budget.spend(4);
  if (function.name == "fmod") spend_on_remainder(a, b, budget);
  const double result = function.unary != nullptr ? function.unary(a) : function.binary(a, b);
  const bool undefined = std::isnan(result) && !std::isnan(a) && !std::isnan(b);
  if (undefined || (std::isinf(result) && std::isfinite(a) && std::isfinite(b))) {
    const std::string shown = repr(arguments[0]) + (arguments.size() > 1 ? ", " + repr(arguments[1]) : "");
    throw Error(std::string(function.name) + "(" + shown + ") " + (undefined ? "is not defined" : "is not finite"));
  }
  return result;
}

Value logarithm(const Function& function, std::span<const Value> arguments, StepBudget& budget) {
  Value natural(call_maths(function, arguments.first(1), budget));
  if (arguments.size() == 1) return natural;
  return apply_binary(Op::divide, natural, Value(call_maths(function, arguments.last(1), budget)), budget);
}

/// int(text) or float(text).
Value read_number(const Value& value, bool integer, StepBudget& budget) {
  budget.spend(value.string().size());
  std::string_view text = trim(value.string());
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  if (integer) {
    if (const std::optional<Integer> number = read_integer(text, 10)) return Value(negative ? -*number : *number);
  } else if (const std::optional<double> number = read_float(text)) {
    return Value(negative ? -*number : *number);
  }
  throw Error("cannot read " + repr(Value(value.string().substr(0, 40))) + (integer ? " as an int" : " as a float"));
}

Value to_whole(const Value& value, double (*rounding)(double)) {
  return Value(value.is_integral() ? value.integral() : truncate(rounding(to_double(value))));
}

Integer round_integer(Integer number, Integer digits) {
  if (digits >= 0) return number;
  if (digits < -38) return 0;
  const Integer unit = integer_power(10, -digits);
  const auto [units, rest] = divide_down(number, unit);
  const bool up = rest > unit / 2 || (rest == unit / 2 && (units & 1) != 0);
  return checked_multiply(up ? units + 1 : units, unit);
}

Value round_number(std::span<const Value> arguments, StepBudget& budget) {
  if (arguments.size() == 1) return to_whole(arguments[0], std::nearbyint);
  const Integer digits = to_integer(arguments[1], "the second argument of round()");
  if (arguments[0].is_integral()) return Value(round_integer(arguments[0].integral(), digits));
  budget.spend(slow_call_steps);
  const double number = to_double(arguments[0]);
  const double rounded = round_to_digits(number, static_cast<double>(digits));
  if (std::isinf(rounded) && std::isfinite(number)) throw Error("the result of round() is too large for a float");
  return Value(rounded);
}

Value absolute(const Value& value) {
  if (!value.is_integral()) return Value(std::fabs(to_double(value)));
  return apply_unary(value.integral() < 0 ? Op::negate : Op::plus, value);
}

Value ceil_div(const Value& a, const Value& b, StepBudget& budget) {
  const Value inexact(truthy(apply_binary(Op::modulo, a, b, budget)));
  return apply_binary(Op::add, apply_binary(Op::floor_divide, a, b, budget), inexact, budget);
}

Value common_divisor(std::span<const Value> arguments, StepBudget& budget) {
  Integer divisor = 0;
  for (const Value& argument : arguments) {
    budget.spend(slow_call_steps / 2);
    divisor = gcd(divisor, to_integer(argument, "an argument of gcd()"));
  }
  return Value(divisor);
}

Value to_text(const Value& value, StepBudget& budget) {
  std::string text = str(value);
  check_length(text.size());
  budget.spend(8 + 4 * text.size());
  return Value(std::move(text));
}

Value sorted(const Value& sequence, StepBudget& budget) {
  Value::List items = to_list(sequence, budget).list();
  budget.spend(items.size());
  std::stable_sort(items.begin(), items.end(),
                   [&](const Value& a, const Value& b) { return holds(Comparison::less, a, b, budget); });
  return Value(std::move(items));
}

}  // namespace

Value call_builtin(const Function& function, std::span<const Value> arguments, StepBudget& budget) {
  const Value& a = arguments.front();
  const Value& b = arguments.back();
  const bool is_text = a.kind() == Value::Kind::string;
  switch (function.builtin) {
    case Builtin::len: return Value(Integer{to_list(a, budget).list().size()});
    case Builtin::list: return to_list(a, budget);
    case Builtin::sorted: return sorted(a, budget);
    case Builtin::to_int: return is_text ? read_number(a, true, budget) : to_whole(a, std::trunc);
    case Builtin::to_float: return is_text ? read_number(a, false, budget) : Value(to_double(a));
    case Builtin::to_bool: return Value(truthy(a));
    case Builtin::to_str: return to_text(a, budget);
    case Builtin::abs: return absolute(a);
    case Builtin::round: return round_number(arguments, budget);
    case Builtin::floor: return to_whole(a, std::floor);
    case Builtin::ceil: return to_whole(a, std::ceil);
    case Builtin::trunc: return to_whole(a, std::trunc);
    case Builtin::pow: return apply_binary(Op::power, a, b, budget);
    case Builtin::ceil_div: return ceil_div(a, b, budget);
    case Builtin::round_up: return apply_binary(Op::multiply, ceil_div(a, b, budget), b, budget);
    case Builtin::gcd: return common_divisor(arguments, budget);
    case Builtin::isnan: return Value(std::isnan(to_double(a)));
    case Builtin::log: return logarithm(function, arguments, budget);
    case Builtin::maths: return Value(call_maths(function, arguments, budget));
    default: throw Error(std::string(function.name) + "() gives random numbers, which are only for a buffer's fill");
  }
}

}  // namespace cltune::expr
