#include "expr/array/calls.hpp"

#include <cmath>

#include "expr/numbers.hpp"

namespace cltune::array_expr {
namespace {

using expr::Builtin;
using expr::Comparison;

class Calls {
 public:
  explicit Calls(TermGraph& graph) : graph_(graph), operators_(graph) {}

  Ref call(const expr::Function& function, std::span<const Ref> arguments) {
    Ref a = arguments.front();
    Ref b = arguments.back();
    switch (function.builtin) {
      case Builtin::min: return extreme(Op::minimum, arguments);
      case Builtin::max: return extreme(Op::maximum, arguments);
      case Builtin::to_float: return as_float(a);
      case Builtin::to_bool: return operators_.truth(a);
      case Builtin::abs: return absolute(a);
      case Builtin::to_int:
      case Builtin::trunc: return to_whole(a, nullptr);
      case Builtin::floor: return to_whole(a, std::floor);
      case Builtin::ceil: return to_whole(a, std::ceil);
      case Builtin::round: return arguments.size() == 1 ? to_whole(a, std::nearbyint) : round_to_digits(a, b);
      case Builtin::pow: return operators_.binary(expr::Op::power, a, b);
      case Builtin::ceil_div: return ceil_div(a, b);
      case Builtin::round_up: return operators_.multiply(ceil_div(a, b), b);
      case Builtin::gcd: return gcd(arguments);
      case Builtin::isnan: return operators_.compare(Comparison::not_equal, a, a);
      case Builtin::log:
        if (arguments.size() == 1) return maths(function.unary, a);
        return operators_.binary(expr::Op::divide, maths(function.unary, a), maths(function.unary, b));
      case Builtin::maths: return function.unary != nullptr ? maths(function.unary, a) : maths(function.binary, a, b);
      default: throw expr::Error(std::string(function.name) + "() cannot be used on a buffer or its index");
    }
  }

 private:
  Ref as_float(Ref a) { return operators_.convert(a, Type::floating); }

  Ref maths(double (*function)(double), Ref a) {
    return graph_.add({.op = Op::maths, .type = Type::floating, .operands = {as_float(a)}, .unary = function});
  }

  Ref maths(double (*function)(double, double), Ref a, Ref b) {
    return graph_.add(
        {.op = Op::maths, .type = Type::floating, .operands = {as_float(a), as_float(b)}, .binary = function});
  }

  Ref extreme(Op op, std::span<const Ref> arguments) {
    Ref best = arguments[0];
    for (Ref next : arguments.subspan(1)) best = operators_.extreme(op, best, next);
    return best;
  }

  Ref absolute(Ref a) {
    if (a->is_float()) return graph_.add(Op::absolute, Type::floating, a);
    return a->is_unsigned() ? a : operators_.extreme(Op::maximum, a, operators_.unary(expr::Op::negate, a));
  }

  /// Without `rounding`, the conversion itself rounds towards zero.
  Ref to_whole(Ref a, double (*rounding)(double)) {
    if (!a->is_float()) return operators_.unary(expr::Op::plus, a);
    if (rounding != nullptr) a = maths(rounding, a);
    Ref fits =
        operators_.binary(expr::Op::bit_and, operators_.compare(Comparison::greater_equal, a, graph_.floating(-0x1p63)),
                          operators_.compare(Comparison::less, a, graph_.floating(0x1p64)));
    return graph_.add(
        Op::to_integer, Type::integer,
        operators_.require(fits, a, "cannot convert a float that is NaN or beyond 64 bits to an integer"));
  }

  Ref round_to_digits(Ref a, Ref digits) {
    Ref rounded = maths(expr::round_to_digits, a, Operators::integral(digits, "the second argument of round()"));
    if (a->is_float()) return rounded;
    return operators_.select(operators_.compare(Comparison::less, digits, graph_.integer(0)),
                             to_whole(rounded, nullptr), to_whole(a, nullptr));
  }

  Ref ceil_div(Ref a, Ref b) {
    return operators_.add(operators_.binary(expr::Op::floor_divide, a, b),
                          operators_.truth(operators_.binary(expr::Op::modulo, a, b)));
  }

  Ref gcd(std::span<const Ref> arguments) {
    Ref divisor = graph_.integer(0);
    for (Ref next : arguments) {
      next = absolute(Operators::integral(next, "an argument of gcd()"));
      divisor = graph_.add(Op::gcd, std::max(divisor->type, next->type), divisor, next);
    }
    return divisor;
  }

  TermGraph& graph_;
  Operators operators_;
};

}  // namespace

Ref call_on_numbers(TermGraph& graph, const expr::Function& function, std::span<const Ref> arguments) {
  return Calls(graph).call(function, arguments);
}

Ref random_bits(TermGraph& graph, Word key, std::span<const Ref> counters) {
  Operators operators(graph);
  // SplitMix64, jumping straight to the counter's position in the sequence.
  Ref increment = graph.constant(Type::integer, 0x9e3779b97f4a7c15);
  Ref bits = graph.constant(Type::integer, key);
  for (Ref counter : counters)
    bits = graph.add(Op::mix, Type::integer, operators.add(bits, operators.multiply(counter, increment)));
  return bits;
}

Ref call_random(TermGraph& graph, Builtin builtin, Ref bits, Ref a, Ref b) {
  Operators operators(graph);
  if (builtin == Builtin::normal)
    return operators.add(a, operators.multiply(graph.add(Op::normal, Type::floating, bits), b));
  if (builtin == Builtin::uniform) {
    Ref width = operators.subtract(operators.convert(b, Type::floating), a);
    return operators.add(a, operators.multiply(graph.add(Op::fraction, Type::floating, bits), width));
  }
  for (Ref end : {a, b}) Operators::integral(end, "an argument of randint()");
  Ref choices =
      operators.require(operators.compare(Comparison::less_equal, a, b),
                        operators.add(operators.subtract(b, a), graph.integer(1)), "randint(a, b) needs a <= b");
  return operators.add(a, graph.add(Op::below, choices->type, bits, choices));
}

}  // namespace cltune::array_expr
