#include "helpers.hpp"
#include "tests/expr/grammar.hpp"

namespace cltune::array_expr {
namespace {

using expr::Value;

/// I is an integer, F a float, P a place in an array, T a condition and R a range. The rules keep integers small and
/// floats exact, so that neither wrapping nor the order of a sum can show.
// clang-format off
const std::map<char, expr::Grammar::Rules> rules{
    {'D', {{"1", "2", "3", "4", "7", "64", "100", "-1", "-3"}, {}}},
    {'C', {{"<", "<=", ">", ">=", "==", "!="}, {}}},
    {'O', {{"+", "-", "+", "-", "&", "|", "^"}, {}}},
    {'K', {{"sum", "sum", "min", "max"}, {}}},
    {'I', {{"i", "i", "i", "#", "#", "(# + i)", "(n - i)", "$D", "0", "m[i]", "(i // $D)", "(i % $D)"},
           {"($I $O $I)", "($I * $D)", "($I * ($I % 5))", "($I // $D)", "($I % $D)", "($I // $I)", "($I % $I)", "(-$I)",
            "(~$I)", "($I >> ($I % 5))", "($I << 2)", "(($I % 4) ** ($I % 4))", "abs($I)", "min($I, $I)",
            "max($I, $I, $D)", "gcd($I, $I)", "ceil_div($I, $D)", "round_up($I, $D)", "round($I, -1)", "m[$P]", "$T",
            "($I if $T else $I)", "($I and $I)", "($I or $I)", "int($F)", "floor($F)", "ceil($F)", "round($F)",
            "[3, -1, 4][$I % 3]", "[i, #][$I % 2]", "len($R)", "$K({$I} for @ in $R)",
            "$K({$I} for @ in $R if {$T})", "prod({$I} % 3 for @ in range(3))",
            "sum({$I} * j for @ in $R for j in range(@ % 3))"}}},
    {'P', {{"i", "#", "(i + #) % n", "i - 1", "n - 1 - i", "i // 64 + # % 9"},
           {"$I % n", "$I % n", "min(max($I, 0), n - 1)", "$I"}}},
    {'F', {{"x[i]", "x[$P]", "y[$P]", "0.5", "float(i)"},
           {"($F + $F)", "($F - $I)", "($F * x[$P])", "($I / 4)", "($F // 0.75)", "($F % -1.5)", "(-$F)", "abs($F)",
            "min($F, $F)", "max($F, $F)", "copysign($F, $I)", "($F if $T else $F)", "($F or $F)", "y[$P]",
            "sum(({$F} for @ in $R), 0.5)", "sum((x[{#} % n] * y[{$P}] for @ in $R), 0.0)",
            "max({$F} for @ in $R)"}}},
    {'T', {{"(i $C $D)", "(i % $D == 0)", "(x[i] > 0)", "(i < n - 2)"},
           {"($I $C $I)", "($F $C $F)", "($I $C $F $C $I)", "(not $I)", "($T and $T)", "($T or $T)",
            "($I in [1, 2, 64])", "($I not in range(2, 90, $D))", "any({$T} for @ in $R)", "all({$T} for @ in $R)"}}},
    {'R', {{"range(3)", "range(10)", "range(i % 4)", "range(i - 1, i + 2)", "range(4, 0, -2)", "[2, 0, 1]", "[i, 1]"},
           {"range($I % 5)", "range(1, 6, $I % 3 + 1)", "range(i % 7, 3, $I % 2 * 2 - 1)", "range(4)"}}},
    {'L', {{"$I"}, {"$K({$I} for @ in range(70))", "$K({$F} for @ in range(i % 150 + 1))", "any({$T} for @ in range(i))",
                    "sum({$I} * {$I} for @ in range(i // 64, 80))"}}},
};
// clang-format on

template <class T>
Value as_list(const std::vector<T>& scalars) {
  Value::List items;
  for (const T scalar : scalars) {
    items.emplace_back(static_cast<std::conditional_t<std::is_integral_v<T>, expr::Integer, double>>(scalar));
  }
  return Value(std::move(items));
}

/// Compares the two evaluators on `count` random expressions, and returns how many of them raised.
int compare(std::size_t n, char letter, int depth, int count) {
  Random random(n);
  const auto x = tabulate<float>(n, [&](std::size_t) { return static_cast<double>(random.below(17)) / 4 - 2; });
  const auto y = tabulate<double>(n, [&](std::size_t) { return static_cast<double>(random.below(9)) / 2 - 1; });
  const auto m = tabulate<std::int16_t>(n, [&](std::size_t) { return random.below(41) - 20; });
  Scope scope =
      Scope().with("n", n).with("x", ScalarType::f32, x).with("y", ScalarType::f64, y).with("m", ScalarType::i16, m);
  std::vector<Value> slots{Value(), Value(expr::Integer{n}), as_list(x), as_list(y), as_list(m)};

  expr::Grammar grammar(rules, random.bits() + letter);
  int raised = 0;
  for (int k = 0; k < count; ++k) {
    const std::string text = grammar.write(letter, 1 + k % depth);
    const auto expression = expr::Expression::parse(text, {"i", "n", "x", "y", "m"});
    Doubles expected;
    try {
      while (expected.size() < n) {
        slots[0] = Value(expr::Integer{expected.size()});
        expected.push_back(to_double(expression.evaluate(slots)));
      }
    } catch (const expr::Error&) {
      ++raised;
      const std::string message = scope.error(text, n);
      const bool names_none = expected.empty() && message != "no error" && message.find(" at i") == std::string::npos;
      EXPECT_TRUE(names_none || message.ends_with(" at i = " + std::to_string(expected.size())))
          << text << " raises at " << expected.size() << ", but blocks say: " << message;
      continue;
    }
    EXPECT_NO_THROW(EXPECT_EQ(scope.elements(text, n), expected) << text) << text;
  }
  return raised;
}

TEST(AgainstScalar, IntegersAgreeOrRaiseAtTheSameElement) {
  const int raised = compare(1, 'I', 4, 500) + compare(37, 'I', 4, 1500) + compare(1300, 'I', 3, 600);
  EXPECT_GT(raised, 100);
  EXPECT_LT(raised, 1000);
}

TEST(AgainstScalar, FloatsAgreeOrRaiseAtTheSameElement) {
  EXPECT_LT(compare(37, 'F', 4, 1000) + compare(1300, 'F', 3, 500), 600);
}

// At this size a piece holds enough lanes for loops to run in step.
TEST(AgainstScalar, LoopsOverFullBlocksAgree) {
  EXPECT_LT(compare(20'000, 'I', 3, 100) + compare(20'000, 'F', 3, 100), 80);
}

TEST(AgainstScalar, LongLoopsAgree) { EXPECT_LT(compare(300, 'L', 3, 150), 80); }

}  // namespace
}  // namespace cltune::array_expr
