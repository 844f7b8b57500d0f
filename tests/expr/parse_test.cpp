#include "helpers.hpp"

namespace cltune::expr {
namespace {

std::string canonical(const std::string& text) { return Expression::parse(text, test_names()).canonical(); }

TEST(Parse, ReadsEveryKindOfLiteral) {
  EXPECT_EQ(outcome("[0xFf, 0o17, 0b101, 1_000, 0x_1e+1, 00]"), "[255, 15, 5, 1000, 31, 0]");
  EXPECT_EQ(outcome("[1., .5, 1e3, 1_0.2_5E-2, 1e999, 1e-999]"), "[1.0, 0.5, 1000.0, 0.1025, inf, 0.0]");
  EXPECT_EQ(outcome(R"(['a"', "b'", 'c\'\"\n', True, False])"), R"(['a"', "b'", 'c\'"\n', True, False])");
  EXPECT_EQ(outcome("[(), (1,), (1, 2), (3), [4,]]"), "[[], [1], [1, 2], 3, [4]]");
}

TEST(Parse, RefusesMalformedNumbers) {
  for (const char* text : {"1__0", "1_", "0x", "0b2", "1e", "1.2.3", "1_.0", "2n"}) {
    EXPECT_TRUE(raises(text, "bad number")) << text;
  }
}

TEST(Parse, SaysWhereTheSyntaxIsWrong) {
  EXPECT_EQ(outcome("n + * 2"), "error: unexpected '*' at column 5 (expected a value)");
  EXPECT_EQ(outcome("(n + 2"), "error: unexpected end at column 7 (expected ')')");
  EXPECT_EQ(outcome("1 if n"), "error: unexpected end at column 7 (expected 'else')");
  EXPECT_EQ(outcome("n 2"), "error: unexpected '2' at column 3");
  EXPECT_EQ(outcome("n == 'a"), "error: unclosed string at column 6");
  EXPECT_EQ(outcome(" "), "error: the expression is empty");
  EXPECT_TRUE(raises("n \xc3\x97 2", "only printable ASCII"));
  EXPECT_TRUE(raises(std::string("n\0 + 1", 6), "column 2"));
}

TEST(Parse, TranslatesHabitsFromC) {
  EXPECT_TRUE(raises("n && n", "write 'and'"));
  EXPECT_TRUE(raises("n || n", "write 'or'"));
  EXPECT_TRUE(raises("!n", "write 'not'"));
  EXPECT_TRUE(raises("n ? 1 : 2", "a if condition else b"));
  EXPECT_TRUE(raises("n = 1", "write '=='"));
  EXPECT_TRUE(raises("true", "write 'True'"));
  EXPECT_TRUE(raises("1.0f", "write 1.0"));
  EXPECT_TRUE(raises("64UL", "write 64"));
  EXPECT_TRUE(raises("010", "0o for octal"));
}

TEST(Parse, ExplainsThePythonThatIsLeftOut) {
  EXPECT_TRUE(raises("sizes[1:]", "no slices"));
  EXPECT_TRUE(raises("n in {1, 2}", "a list goes in [ ]"));
  EXPECT_TRUE(raises("n is 1", "write '=='"));
  EXPECT_TRUE(raises("[a for a, b in sizes]", "one variable"));
  EXPECT_TRUE(raises("open('file')", "unknown function 'open'"));
}

TEST(Parse, SuggestsTheNameThatWasMeant) {
  EXPECT_EQ(outcome("local_sise"), "error: unknown name 'local_sise' (did you mean 'local_size'?)");
  EXPECT_TRUE(raises("device.local_mem_sise", "did you mean 'device.local_mem_size'?"));
  EXPECT_TRUE(raises("compute_units", "did you mean 'device.compute_units'?"));
  EXPECT_TRUE(raises("device.xyz", "there are device.local_mem_size, device.compute_units"));
  EXPECT_TRUE(raises("ceildiv(n, 2)", "did you mean 'ceil_div'?"));
  EXPECT_TRUE(raises("np.sqrt(n)", "did you mean 'sqrt'?"));
}

TEST(Parse, CountsArguments) {
  EXPECT_EQ(outcome("sqrt(1, 2)"), "error: sqrt() takes 1 argument, not 2");
  EXPECT_EQ(outcome("range()"), "error: range() takes 1 to 3 arguments, not 0");
  EXPECT_EQ(outcome("min()"), "error: min() takes at least 1 argument, not 0");
}

TEST(Parse, ANameHidesAConstantButNotAFunction) {
  const std::vector<Value> values{Value(Integer{3}), Value(Integer{5})};
  EXPECT_EQ(repr(Expression::parse("[e, math.e > 2.7, max(max, 4)]", {"e", "max"}).evaluate(values)), "[3, True, 5]");
}

TEST(Parse, ALoopVariableHidesANameOnlyInsideItsComprehension) {
  EXPECT_EQ(outcome("[n for n in range(n - 10)] + [n]"), "[0, 1, 12]");
  EXPECT_TRUE(raises("[k for k in sizes] + [k]", "unknown name 'k'"));
}

TEST(Parse, ListsTheSlotsThatAreRead) {
  const Expression expression = Expression::parse("c + a * c + sum(b for b in [1])", {"a", "b", "", "c"});
  EXPECT_EQ(expression.slots(), (std::vector<std::size_t>{0, 3}));
  EXPECT_FALSE(expression.is_random());
  EXPECT_TRUE(Expression::parse("1 + normal(0, 1)", {}).is_random());
}

TEST(Parse, KeywordsCannotNameAnything) {
  EXPECT_TRUE(is_keyword("for"));
  EXPECT_TRUE(is_keyword("True"));
  EXPECT_FALSE(is_keyword("sum"));
}

TEST(Canonical, IgnoresSpacesBracketsQuotesAndTheSpellingOfLiterals) {
  EXPECT_EQ(canonical("((n)+0x10)*1e0 if mode==\"a\" else math.sqrt(2)"),
            canonical("(n + 16) * 1.0 if mode == 'a' else sqrt(2)"));
  EXPECT_EQ(canonical("sum([k for k in (1, 2)])"), canonical("sum(k for k in [1, 2])"));
  EXPECT_EQ(Expression::constant(Value(Integer{-3})).canonical(), canonical("- 3"));
}

TEST(Canonical, KeepsWhatChangesTheMeaning) {
  EXPECT_NE(canonical("n + 1"), canonical("n + 1.0"));
  EXPECT_NE(canonical("n - (x - 1)"), canonical("n - x - 1"));
  EXPECT_NE(canonical("(n < x) < 1"), canonical("n < x < 1"));
  EXPECT_NE(canonical("(-2) ** n"), canonical("-2 ** n"));
}

// Stored fingerprints depend on this spelling.
TEST(Canonical, NeverChanges) {
  EXPECT_EQ(
      canonical("[-k ** 2 // -3 for k in sizes if not 0 < k <= n or k not in (1, 2.0, 'a')][0] if x else ~max(n, 1)"),
      "([((-(k ** 2)) // (-3)) for k in sizes if ((not (0 < k <= n)) or (k not in [1, 2.0, 'a']))][0] if x else "
      "(~max(n, 1)))");
}

}  // namespace
}  // namespace cltune::expr
