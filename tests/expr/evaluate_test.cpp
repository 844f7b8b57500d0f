#include "helpers.hpp"

namespace cltune::expr {
namespace {

TEST(Evaluate, TheDefaultExpressionIsFalse) { EXPECT_EQ(repr(Expression().evaluate({})), "False"); }

TEST(Evaluate, DivisionRoundsDown) {
  EXPECT_EQ(outcome("[7 // 2, -7 // 2, 7 // -2, -7 % 3, 7 % -3, 7 / 2]"), "[3, -4, -4, 2, -2, 3.5]");
  EXPECT_EQ(outcome("[n % (16 / 2), -7.5 // 2, x % 2]"), "[4.0, -4.0, 1.5]");
  EXPECT_EQ(outcome("[ceil_div(9, 4), ceil_div(-9, 4), round_up(9, 4), round_up(8, 4)]"), "[3, -2, 12, 8]");
}

TEST(Evaluate, DivisionNeverTraps) {
  for (const char* text : {"n // 0", "n % 0", "n / 0", "x % 0", "ceil_div(n, 0)", "2**100 // False"}) {
    EXPECT_TRUE(raises(text, "division by zero")) << text;
  }
  EXPECT_EQ(outcome("(-9223372036854775807 - 1) // -1"), "9223372036854775808");
  EXPECT_EQ(outcome("(-9223372036854775807 - 1) % -1"), "0");
  EXPECT_EQ(outcome("(-1 << 127) % -1"), "0");
  EXPECT_TRUE(raises("(-1 << 127) // -1", "too large"));
}

TEST(Evaluate, IntegersGrowPastSixtyFourBits) {
  EXPECT_EQ(outcome("9223372036854775807 + 1"), "9223372036854775808");
  EXPECT_EQ(outcome("4294967296 * 4294967296"), "18446744073709551616");
}

TEST(Evaluate, IntegersAndFloatsMeetExactly) {
  EXPECT_EQ(outcome("[2**53 + 1 == 2.0**53, 2**53 + 1 > 2.0**53, 2.0**53 < 2**53 + 1]"), "[False, True, True]");
  EXPECT_EQ(outcome("(2**53 + 1) / 3"), "3002399751580331.0");
}

TEST(Evaluate, LogicReturnsAnOperandAndSkipsTheRest) {
  EXPECT_EQ(outcome("[0 or mode, n and x, 0 and 1 // 0, n or 1 // 0, 1 > 2 > 1 // 0]"), "['fast', -2.5, 0, 12, False]");
  EXPECT_EQ(outcome("1 if n else 1 // 0"), "1");
  EXPECT_EQ(outcome("any(1 // k for k in [1, 0])"), "True");
  EXPECT_TRUE(raises("any([1 // k for k in [1, 0]])", "division by zero"));
}

TEST(Evaluate, ComprehensionsTakeSeveralClauses) {
  EXPECT_EQ(outcome("[a * b for a in sizes if a > 1 for b in range(1, 4) if b != 2]"), "[4, 12, 16, 48]");
  EXPECT_EQ(outcome("[1] + list(range(8, 0, -4)) * 2"), "[1, 8, 4, 8, 4]");
}

TEST(Evaluate, AnIndexOutOfRangeIsNamed) {
  EXPECT_EQ(outcome("sizes[-3]"), "4");
  EXPECT_EQ(outcome("sizes[3]"), "error: index 3 is out of range for a list of 3 items");
  EXPECT_TRUE(raises("sizes[n / 12]", "'/' always gives a float"));
}

TEST(Evaluate, AStringCountsCharactersNotBytes) {
  EXPECT_EQ(outcome("[len('\xc2\xb5s'), '\xc2\xb5s'[1]]"), "[2, 's']");
}

TEST(Evaluate, RoundGoesToEvenOnTheExactValue) {
  EXPECT_EQ(outcome("[round(0.5), round(1.5), round(2.675, 2), round(250, -2), round(350.0, -2)]"),
            "[0, 2, 2.67, 200, 400.0]");
}

TEST(Evaluate, MathsRaisesOutsideItsDomain) {
  EXPECT_EQ(outcome("sqrt(x)"), "error: sqrt(-2.5) is not defined");
  EXPECT_EQ(outcome("log(0)"), "error: log(0) is not finite");
  EXPECT_TRUE(raises("x ** 0.5", "fractional power"));
  EXPECT_TRUE(raises("int(nan)", "cannot convert nan"));
  EXPECT_EQ(outcome("[hypot(3, 4), exp2(3), math.pow(2, 3), pow(2, 3), isnan(sqrt(nan)), exp(inf)]"),
            "[5.0, 8.0, 8.0, 8, True, inf]");
}

TEST(Evaluate, RandomNumbersAreOnlyForAFill) {
  for (const char* text : {"uniform(0, 1)", "normal(0, 1)", "randint(0, 1)"}) {
    EXPECT_TRUE(raises(text, "only for a buffer's fill")) << text;
  }
}

}  // namespace
}  // namespace cltune::expr
