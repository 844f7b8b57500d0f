#include <cmath>

#include "helpers.hpp"

namespace cltune::array_expr {
namespace {

using testing::IsSubstring;

TEST(Elements, EveryElementOfALongArrayIsSet) {
  const std::size_t n = 200'003;
  EXPECT_EQ(counting(n).elements("2 * x[i] + 1", n), tabulate<double>(n, [](std::size_t k) { return 2 * k + 1; }));
  EXPECT_EQ(counting(n).elements("n", n), Doubles(n, n));
  EXPECT_EQ(counting(n).elements("x[i]", 0), Doubles{});
}

TEST(Elements, AStencilClampsAtBothEnds) {
  Doubles expected = tabulate<double>(3000, [](std::size_t k) { return k; });
  expected.front() += 0.25;
  expected.back() -= 0.25;
  EXPECT_EQ(counting(3000).elements("0.25*x[max(i-1,0)] + 0.5*x[i] + 0.25*x[min(i+1,n-1)]", 3000), expected);
}

TEST(Elements, LanesThatAreNotSelectedNeverRaise) {
  EXPECT_EQ(counting(4).elements("x[i+1] if i < n - 1 else x[0]", 4), (Doubles{1, 2, 3, 0}));
  EXPECT_EQ(counting(4).elements("i and 6 // i", 4), (Doubles{0, 6, 3, 2}));
  EXPECT_EQ(counting(4).elements("i >= 2 or x[i + 2]", 4), (Doubles{2, 3, 1, 1}));
  EXPECT_EQ(counting(4).elements("0 < i < 6 // i", 4), (Doubles{0, 1, 1, 0}));
  EXPECT_EQ(counting(4).elements("i if i < n else x[n] + 1 // 0", 4), (Doubles{0, 1, 2, 3}));
}

TEST(Elements, AnIndexOutOfRangeNamesTheArrayAndTheLowestElement) {
  EXPECT_EQ(counting(100'000).error("x[i] + x[3 * i]", 100'000),
            "index 100002 is out of range for 'x' (100,000 elements) at i = 33334");
  EXPECT_EQ(counting(10).error("x[i + 2] + x[-i - 7]", 10), "index -11 is out of range for 'x' (10 elements) at i = 4");
  EXPECT_EQ(counting(10).error("[1, 2][i]", 10), "index 2 is out of range for the list (2 elements) at i = 2");
}

TEST(Elements, ANegativeIndexCountsFromTheEnd) {
  EXPECT_EQ(counting(4).elements("x[i - 2]", 4), (Doubles{2, 3, 0, 1}));
}

TEST(Elements, ListsAreIndexedPerLane) {
  EXPECT_EQ(counting(4).elements("[0.25, 0.5, 1][i % 3]", 4), (Doubles{0.25, 0.5, 1, 0.25}));
  EXPECT_EQ(counting(4).elements("[[1, 2], [3, 4]][i // 2][-1 - i % 2]", 4), (Doubles{2, 1, 4, 3}));
  EXPECT_EQ(counting(4).elements("[x[i], -i][i % 2]", 4), (Doubles{0, -1, 2, -3}));
  EXPECT_EQ(counting(4).elements("[v * v for v in x][-1 - i]", 4), (Doubles{9, 4, 1, 0}));
  EXPECT_PRED_FORMAT2(IsSubstring, "out of range", counting(4).error("[[1, 2], [3, 4]][0 * i][i]", 3));
}

TEST(Elements, PartsWithoutArraysMayUseTheWholeLanguage) {
  Scope scope = counting(3).with("mode", expr::Value(std::string("first")));
  EXPECT_EQ(scope.elements("x[i] if mode == 'first' else x[n]", 3), (Doubles{0, 1, 2}));
  EXPECT_EQ(scope.elements("([] if mode != 'first' else x)[i] + len(mode) + len(x)", 3), (Doubles{8, 9, 10}));
}

TEST(Elements, AMisuseOfTypesIsExplained) {
  EXPECT_PRED_FORMAT2(IsSubstring, "as in x[i]", counting(3).error("2 * x", 3));
  EXPECT_PRED_FORMAT2(IsSubstring, "must be an integer", counting(3).error("x[i / 2]", 3));
  EXPECT_PRED_FORMAT2(IsSubstring, "must be an integer", counting(3).error("x[i] & 1", 3));
  EXPECT_PRED_FORMAT2(IsSubstring, "expected a list", counting(3).error("sum(i)", 3));
  EXPECT_PRED_FORMAT2(IsSubstring, "string", counting(3).error("i + 'a'", 3));
  EXPECT_PRED_FORMAT2(IsSubstring, "same length", counting(3).error("[[1], [2, 3]][i][0]", 3));
  EXPECT_PRED_FORMAT2(IsSubstring, "2.0 ** k", counting(3).error("2 ** -i", 3));
  EXPECT_THROW(counting(3).number("x[i]"), expr::Error);
}

TEST(Elements, FloatsFollowIeeeWhereIntegersRaise) {
  EXPECT_EQ(counting(2).elements("1 / x[i]", 2), (Doubles{HUGE_VAL, 1}));
  EXPECT_TRUE(std::isnan(counting(2).elements("sqrt(x[i] - 1)", 1)[0]));
  EXPECT_EQ(counting(4).error("1 / (i - 2)", 4), "division by zero at i = 2");
  EXPECT_EQ(counting(4).error("1 << (1 - i)", 4), "negative shift count at i = 2");
  EXPECT_PRED_FORMAT2(IsSubstring, "to an integer at i = 0", counting(2).error("floor(1 / x[i])", 2));
}

TEST(Elements, IntegersWrapAndNeverTrap) {
  const std::int64_t lowest = INT64_MIN;
  EXPECT_EQ(Scope().elements<std::int64_t>("(2**63 - 1 + i) // -1", 2, ScalarType::i64),
            (std::vector{lowest + 1, lowest}));
  EXPECT_EQ(Scope().elements("(-2**63 + i) % -1 + (i << 64)", 2), (Doubles{0, 0}));
  EXPECT_EQ(Scope().elements("i * 2**62 < 0", 6), (Doubles{0, 0, 1, 1, 0, 0}));
}

TEST(Elements, UlongsAreUnsigned) {
  Scope scope = Scope().with("u", ScalarType::u64, std::vector<std::uint64_t>{UINT64_MAX, 5});
  EXPECT_EQ(scope.elements("u[i]", 2), (Doubles{0x1p64, 5}));
  EXPECT_EQ(scope.elements("(u[i] > 6) + 2 * (u[i] > -1) + 4 * (u[i] == -1) + 8 * (u[i] <= -1)", 2), (Doubles{3, 2}));
  EXPECT_EQ(scope.elements("u[i] % 10 - 6", 2), (Doubles{-1, -1}));
  EXPECT_EQ(scope.elements("u[i] // 2**62 + (u[i] >> 63) + u[i] // 10**19", 2), (Doubles{5, 0}));
  EXPECT_EQ(scope.elements("min(u[i], -i)", 2), (Doubles{0, -1}));
  EXPECT_EQ(scope.elements("(i * 0x9E3779B97F4A7C15) >> 60", 2), (Doubles{0, 9}));
  EXPECT_EQ(scope.elements("-i % 2**64 / 2**64", 2), (Doubles{0, 1}));
  EXPECT_EQ(scope.number("max(u)"), "18446744073709551615");
  EXPECT_EQ(scope.number("min(u)"), "5");
}

TEST(Elements, EveryScalarTypeIsWrittenAndReadBack) {
  for (int k = 0; k <= static_cast<int>(ScalarType::f64); ++k) {
    const auto type = static_cast<ScalarType>(k);
    const double last = !name_of(type).starts_with('u') ? -1 : std::ldexp(1, 8 * static_cast<int>(size_of(type))) - 1;
    visit_type(type, [&]<class Stored>(Stored) {
      Scope scope = Scope().with("y", type, Scope().elements<Stored>("1 - i", 3, type));
      EXPECT_EQ(scope.elements("y[i]", 3), (Doubles{1, 0, last})) << name_of(type);
    });
  }
}

TEST(Elements, AnIntegerTypeTakesOnlyWholeNumbers) {
  EXPECT_EQ(Scope().elements<std::uint8_t>("i * 200.0", 3, ScalarType::u8), (std::vector<std::uint8_t>{0, 200, 144}));
  EXPECT_EQ(Scope().error("i / 2", 3, ScalarType::i32),
            "cannot store 0.5 as int (it is not whole; use '//', int() or round()) at i = 1");
  EXPECT_PRED_FORMAT2(IsSubstring, "cannot store nan", Scope().error("nan", 3, ScalarType::i32));
}

TEST(Elements, TooManyOperationsAreRefused) {
  std::string items;
  for (int k = 0; k < 3000; ++k) items += "x[i] + 1, ";
  EXPECT_PRED_FORMAT2(IsSubstring, "too many operations", counting(3).error("max(" + items + ")", 3));
}

}  // namespace
}  // namespace cltune::array_expr
