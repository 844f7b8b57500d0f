#include <cstdlib>
#include <numeric>

#include "expr/array/kernels.hpp"
#include "expr/numbers.hpp"

namespace cltune::array_expr {
namespace {

/// A block is not cut into runs shorter than this, which would cost more than dividing in every lane.
constexpr std::int64_t shortest_run = 64;

/// A "line" is lanes of the form base + stride * lane. Sums, differences and multiples of lines are lines again, even
/// where they wrap.
std::optional<Lanes<Word>> combine_lines(Op op, Lanes<Word> a, Lanes<Word> b) {
  if (a.data != nullptr || b.data != nullptr) return std::nullopt;
  if (op == Op::add) return Lanes<Word>{nullptr, a.base + b.base, a.stride + b.stride};
  if (op == Op::subtract) return Lanes<Word>{nullptr, a.base - b.base, a.stride - b.stride};
  if (a.stride != 0 && b.stride != 0) return std::nullopt;
  return Lanes<Word>{nullptr, a.base * b.base, a.stride * b.base + a.base * b.stride};
}

/// Two lines that do not cross within the block compare the same way in every lane.
std::optional<Lanes<Word>> compare_lines(Op op, Lanes<Word> a, Lanes<Word> b, std::size_t count) {
  const std::optional<Ends> x = ends_of(a, count);
  const std::optional<Ends> y = ends_of(b, count);
  if (!x || !y) return std::nullopt;
  const bool below = x->first < y->first && x->last < y->last;
  const bool above = x->first > y->first && x->last > y->last;
  const bool never_above = x->first <= y->first && x->last <= y->last;
  const bool never_below = x->first >= y->first && x->last >= y->last;
  if (op == Op::less && (below || never_below)) return uniform(Word{below});
  if (op == Op::less_equal && (above || never_above)) return uniform(Word{never_above});
  if (op == Op::equal && (below || above)) return uniform(Word{0});
  if (op == Op::minimum && (never_above || never_below)) return never_above ? a : b;
  if (op == Op::maximum && (never_above || never_below)) return never_below ? a : b;
  return std::nullopt;
}

/// Divides a line by a constant. Over a run of lanes with one quotient, the quotient is uniform and the remainder is a
/// line, so the block is cut at the end of that run.
std::optional<Lanes<Word>> divide_line(Frame& frame, const Term& term, Lanes<Word> a, std::int64_t divisor) {
  if (!ends_of(a, frame.count())) return std::nullopt;
  const auto [quotient, remainder] = expr::divide_down(as_signed(a.base), divisor);
  if (a.stride != 0) {
    const std::int64_t step = std::abs(as_signed(a.stride));
    const auto run =
        static_cast<std::size_t>((as_signed(a.stride) > 0 ? divisor - 1 - remainder : remainder) / step + 1);
    if (run < frame.count()) {
      // If the cut moves with an inner loop, as in (i + k) % n, repeated cuts would shrink the block to nothing.
      const bool moves = (term.variables >> frame.lane_variable()) > 1;
      if (moves || divisor / step < shortest_run) return std::nullopt;
      frame.cut(run, static_cast<std::size_t>(divisor / step) + 1);
    }
  }
  if (term.op == Op::floor_divide) return uniform(static_cast<Word>(quotient));
  return Lanes<Word>{nullptr, static_cast<Word>(remainder), a.stride};
}

Lanes<Word> shift_right(Frame& frame, const Term& term) {
  if (term.is_unsigned()) return map_two<Word>(frame, term, [](Word a, Word b) { return b < 64 ? a >> b : 0; });
  return map_two<Word>(frame, term,
                       [](Word a, Word b) { return static_cast<Word>(as_signed(a) >> std::min<Word>(b, 63)); });
}

/// The general case of // and %, with each operand read as signed or unsigned according to its type.
Lanes<Word> divide_exactly(Frame& frame, const Term& term) {
  const bool a_signed = !term.operand(0).is_unsigned();
  const bool b_signed = !term.operand(1).is_unsigned();
  const bool wants_quotient = term.op == Op::floor_divide;
  return map_slowly<Word>(frame, term, [=](Word a, Word b) -> Word {
    if (b == 0) return 0;
    const bool a_negative = a_signed && as_signed(a) < 0;
    const bool b_negative = b_signed && as_signed(b) < 0;
    const Word dividend = a_negative ? -a : a;
    const Word divisor = b_negative ? -b : b;
    const Word quotient = dividend / divisor;
    const Word remainder = dividend % divisor;
    const bool rounds_down = a_negative != b_negative && remainder != 0;
    if (wants_quotient) return a_negative == b_negative ? quotient : -quotient - Word{rounds_down};
    const Word size = rounds_down ? divisor - remainder : remainder;
    return b_negative ? -size : size;
  });
}

Lanes<Word> divide(Frame& frame, const Term& term, Lanes<Word> a, Lanes<Word> b) {
  if (!b.uniform() || as_signed(b.base) <= 0) return divide_exactly(frame, term);
  const bool is_signed = !term.operand(0).is_unsigned();
  if (is_signed) {
    if (const auto line = divide_line(frame, term, a, as_signed(b.base))) return *line;
  }
  if (!std::has_single_bit(b.base)) return divide_exactly(frame, term);
  if (term.op == Op::modulo) return map_one<Word>(frame, term, [low = b.base - 1](Word x) { return x & low; });
  const int shift = std::countr_zero(b.base);
  if (!is_signed) return map_one<Word>(frame, term, [shift](Word x) { return x >> shift; });
  return map_one<Word>(frame, term, [shift](Word x) { return static_cast<Word>(as_signed(x) >> shift); });
}

Word power(Word base, Word exponent) {
  Word result = 1;
  for (; exponent != 0; exponent >>= 1, base *= base) {
    if ((exponent & 1) != 0) result *= base;
  }
  return result;
}

Lanes<Word> in_every_lane(Frame& frame, const Term& term) {
  const auto map = [&](auto function) { return map_two<Word>(frame, term, function); };
  switch (term.op) {
    case Op::add: return map([](Word a, Word b) { return a + b; });
    case Op::subtract: return map([](Word a, Word b) { return a - b; });
    case Op::multiply: return map([](Word a, Word b) { return a * b; });
    case Op::minimum: return map([](Word a, Word b) { return as_signed(b) < as_signed(a) ? b : a; });
    case Op::maximum: return map([](Word a, Word b) { return as_signed(b) > as_signed(a) ? b : a; });
    case Op::bit_and: return map([](Word a, Word b) { return a & b; });
    case Op::bit_or: return map([](Word a, Word b) { return a | b; });
    case Op::bit_xor: return map([](Word a, Word b) { return a ^ b; });
    case Op::shift_left: return map([](Word a, Word b) { return b < 64 ? a << b : 0; });
    case Op::shift_right: return shift_right(frame, term);
    case Op::less: return map([](Word a, Word b) { return Word{as_signed(a) < as_signed(b)}; });
    case Op::less_equal: return map([](Word a, Word b) { return Word{as_signed(a) <= as_signed(b)}; });
    case Op::equal: return map([](Word a, Word b) { return Word{a == b}; });
    case Op::power: return map_slowly<Word>(frame, term, power);
    default: return map_slowly<Word>(frame, term, [](Word a, Word b) { return std::gcd(a, b); });
  }
}

}  // namespace

Lanes<Word> compute_from_words(Frame& frame, const Term& term) {
  const Lanes<Word> a = frame.evaluate<Word>(term.operand(0));
  if (term.op == Op::retype) return a;
  const Lanes<Word> b = frame.evaluate<Word>(term.operand(1));
  switch (term.op) {
    case Op::add:
    case Op::subtract:
    case Op::multiply:
      if (const auto line = combine_lines(term.op, a, b)) return *line;
      break;
    case Op::less:
    case Op::less_equal:
    case Op::equal:
    case Op::minimum:
    case Op::maximum:
      if (const auto line = compare_lines(term.op, a, b, frame.count())) return *line;
      break;
    case Op::floor_divide:
    case Op::modulo: return divide(frame, term, a, b);
    default: break;
  }
  return in_every_lane(frame, term);
}

}  // namespace cltune::array_expr
