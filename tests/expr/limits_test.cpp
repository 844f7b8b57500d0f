#include "expr/limits.hpp"

#include "helpers.hpp"

namespace cltune::expr {
namespace {

std::string times(const std::string& part, std::size_t count) {
  std::string text;
  for (std::size_t k = 0; k < count; ++k) text += part;
  return text;
}

TEST(Limits, TextHasALongestLength) {
  EXPECT_EQ(outcome("1" + std::string(max_text - 1, ' ')), "1");
  EXPECT_TRUE(raises("1" + std::string(max_text, ' '), "too long"));
}

TEST(Limits, NestingCannotOverflowTheStack) {
  EXPECT_EQ(outcome(times("(", max_nesting) + "1" + times(")", max_nesting)), "1");
  for (const char* opening : {"(", "[", "-", "not ", "abs(", "n[", "2**", "1 if 1 else "}) {
    EXPECT_TRUE(raises(times(opening, 8000) + "1", "nested too deeply")) << opening;
  }
}

TEST(Limits, ChainsCannotOverflowTheStack) {
  EXPECT_EQ(outcome("1" + times("+1", max_depth - 1)), "500");
  for (const char* link : {"+1", " and 1", "[0]"}) {
    EXPECT_TRUE(raises("1" + times(link, 15000), "chains too many operations")) << link;
  }
  EXPECT_TRUE(raises("[1" + times(" for k in sizes", 6000) + "]", "chains too many operations"));
  EXPECT_EQ(outcome("1" + times("<=1", 30000)), "True");
}

TEST(Limits, ListsCannotBeNestedWithoutEnd) {
  const std::string wrap = " for a in " + times("[", 60) + "a" + times("]", 60);
  EXPECT_TRUE(raises("[a for a in [1]" + times(wrap, 3) + "]", "lists are nested too deeply"));
}

TEST(Limits, ListsAndStringsHaveALongestLength) {
  EXPECT_EQ(outcome("len([2 * k + 1 for k in range(10**6)])"), "1000000");
  for (const char* text : {"range(10**15)", "[0] * 10**30", "'ab' * 500001", "[0] * 10**6 + [0]", "str([0] * 10**6)"}) {
    EXPECT_TRUE(raises(text, "too long (the limit is 1,000,000)")) << text;
  }
}

TEST(Limits, ALongRangeIsFineWhereNoListIsMade) {
  EXPECT_EQ(outcome("[len(range(10**15)), 10**14 in range(0, 10**15, 2), any(range(10**15))]"),
            "[1000000000000000, True, True]");
}

TEST(Limits, WorkIsBounded) {
  for (const char* text :
       {"sum(range(10**15))", "[1 for a in range(10**4) for b in range(10**4) if False]", "[[0] * 10**6] * 10**6",
        "['a' * 10**6] * 10**6", "[a == a for a in [[0] * 10**5] for k in range(10**5)]",
        "[len(str(a)) for a in [[0] * 10**5] for k in range(10**5)]",
        "[a[0] for a in ['a' * 10**5] for k in range(10**5)]", "sum(([k] for k in range(10**5)), [])"}) {
    EXPECT_TRUE(raises(text, "too much work")) << text;
  }
}

TEST(Limits, ReprCutsALongListShort) {
  Value value(Integer{0});
  for (int level = 0; level < 60; ++level) value = Value(Value::List{value, value});
  const std::string text = repr(value);
  EXPECT_LT(text.size(), max_length + 1000);
  EXPECT_TRUE(text.ends_with("...]"));
}

TEST(Limits, IntegersNeverWrap) {
  EXPECT_EQ(outcome("2**126 - 1 + 2**126"), "170141183460469231731687303715884105727");
  EXPECT_EQ(outcome("[1 ** 10**30, (-1) ** (10**30 + 1), 0 << 10**30, -5 >> 10**30]"), "[1, -1, 0, -1]");
  for (const char* text : {"2**127", "9**9**9", "1 << 127", "1 << 10**30", "2**126 + 2**126", "2**64 * 2**64",
                           "int(1e39)", "-(-1 << 127)", "abs(-1 << 127)", "999999999999999999999999999999999999999"}) {
    EXPECT_TRUE(raises(text, "too large (the limit is 128 bits)")) << text;
  }
}

}  // namespace
}  // namespace cltune::expr
