#include <cmath>

#include "expr/array/kernels.hpp"
#include "expr/numbers.hpp"

namespace cltune::array_expr {
namespace {

Lanes<double> to_float(Frame& frame, const Term& term) {
  if (term.operand(0).is_unsigned()) return map_one<Word>(frame, term, [](Word a) { return static_cast<double>(a); });
  return map_one<Word>(frame, term, [](Word a) { return static_cast<double>(as_signed(a)); });
}

Word to_integer(double number) {
  if (number >= 0x1p63 && number < 0x1p64) return static_cast<Word>(number);
  return std::fabs(number) <= 0x1p63 ? static_cast<Word>(static_cast<std::int64_t>(number)) : 0;
}

}  // namespace

Lanes<double> compute_floats(Frame& frame, const Term& term) {
  const auto map = [&](auto function) { return map_two<double>(frame, term, function); };
  switch (term.op) {
    case Op::to_float: return to_float(frame, term);
    case Op::add: return map([](double a, double b) { return a + b; });
    case Op::subtract: return map([](double a, double b) { return a - b; });
    case Op::multiply: return map([](double a, double b) { return a * b; });
    case Op::divide: return map([](double a, double b) { return a / b; });
    case Op::minimum: return map([](double a, double b) { return b < a ? b : a; });
    case Op::maximum: return map([](double a, double b) { return b > a ? b : a; });
    case Op::absolute: return map_one<double>(frame, term, [](double a) { return std::fabs(a); });
    case Op::power: return map_slowly<double>(frame, term, [](double a, double b) { return std::pow(a, b); });
    case Op::floor_divide:
      return map_slowly<double>(frame, term, [](double a, double b) { return expr::divide_floats(a, b).quotient; });
    case Op::modulo:
      return map_slowly<double>(frame, term, [](double a, double b) { return expr::divide_floats(a, b).remainder; });
    default: break;
  }
  return term.unary != nullptr ? map_one<double>(frame, term, term.unary)
                               : map_slowly<double>(frame, term, term.binary);
}

Lanes<Word> compute_from_floats(Frame& frame, const Term& term) {
  switch (term.op) {
    case Op::less: return map_two<double>(frame, term, [](double a, double b) { return Word{a < b}; });
    case Op::less_equal: return map_two<double>(frame, term, [](double a, double b) { return Word{a <= b}; });
    case Op::equal: return map_two<double>(frame, term, [](double a, double b) { return Word{a == b}; });
    default: return map_one<double>(frame, term, [](double a) { return to_integer(a); });
  }
}

}  // namespace cltune::array_expr
