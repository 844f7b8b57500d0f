#include <algorithm>
#include <cstdlib>

#include "grammar.hpp"
#include "helpers.hpp"
#include "platform/files.hpp"
#include "support/text.hpp"

namespace cltune::expr {
namespace {

/// N is a number, I an integer, L a list, S a string and A anything. Many rules have no brackets, to test precedence.
// clang-format off
const std::map<char, Grammar::Rules> rules{
    {'D', {{"0", "1", "2", "3", "5", "-1", "-2", "7"}, {}}},
    {'W', {{"9007199254740993", "0x7fffffffffffffff", "-9223372036854775808", "10000000000000000000000001"}, {}}},
    {'O', {{"+", "-", "*", "/", "//", "%"}, {}}},
    {'B', {{"+", "-", "*", "//", "%", "&", "|", "^"}, {}}},
    {'C', {{"<", "<=", ">", ">=", "==", "!="}, {}}},
    {'F', {{"sqrt", "exp", "expm1", "log", "log2", "log10", "log1p", "sin", "cos", "tan", "asin", "acos", "atan",
            "sinh", "cosh", "math.tanh", "erf", "fabs", "float", "abs", "isnan"}, {}}},
    {'R', {{"int", "round", "floor", "math.ceil", "trunc", "bool"}, {}}},
    {'G', {{"atan2", "fmod", "copysign", "math.pow", "log", "min", "max", "ceil_div", "round_up"}, {}}},
    {'I', {{"$D", "$D", "$D", "#", "#", "n", "True", "False", "1_000", "$W"},
           {"$I $B $I", "($I $B $I)", "($I $B $I)", "-$I", "+$I", "~$I", "($I << $D)", "$I >> $I", "($I ** $D)",
            "($N $C $N)", "$N $C $N $C $N", "(not $A)", "not $I", "$I and $I", "($I or $I)", "$R($N)", "len($L)",
            "len($S)", "gcd($I, $I)", "round($I, $D)", "($N in $L)", "($N not in range($D, 9, $D))", "($S in $S)",
            "($L $C $L)", "($S $C $S)", "($A == $A)", "any({$N} for @ in $L)", "all([{$N} for @ in $L])",
            "int(str($I))"}}},
    {'N', {{"$I", "$I", "x", "0.0", "-0.0", "0.5", "2.5", "0.1", "3.0", "1e16", "1e-7", "1e308", "pi", "inf"},
           {"$I", "$I", "$N $O $N", "($N $O $N)", "($N $O $N)", "$W / $I", "$I / $W", "-$N", "($N ** $D)",
            "(-2.0 ** $N ** $D)", "pow($N, $D)", "$F($N)", "$G($N, $N)", "round($N, $D)", "$N if $A else $N",
            "($N and $N or $N)", "($L)[$D]", "sum($L)", "sum($L, $N)", "prod($L)", "min($L)", "max($N, $N, $N)",
            "sum({$N} for @ in $L if {$N})", "max({$N} for @ in $L)", "float(str($N))", "($A $O $A)", "$F($A)"}}},
    {'L', {{"sizes", "[]", "[1, 2.0, True]", "range(4)", "range($D, $D)", "range($D, 9, $D)"},
           {"[$N]", "[$N, $N, $N]", "$L + $L", "($L) * $D", "$D * ($L)", "sorted($L)", "list($L)", "($L or $L)",
            "[{$N} for @ in $L]", "[{$N} for @ in $L if {$I} for j in range(2) if j < {$I}]", "[$L, $L][$D % 2]"}}},
    {'S', {{"mode", "''", "'a'", "\"it's\"", "'as'", "' -12 '", "'1_0.5e1'"},
           {"$S + $S", "($S) * $D", "($S)[$D]", "str($A)", "max($S)", "min($S, $S)"}}},
    {'A', {{"$N", "$L", "$S"}, {"$N", "$N", "$L", "$S", "[$A, $A]", "list($S)", "int($S)", "float($S)", "($A)[$A]"}}},
};
// clang-format on

/// The differences from Python that docs/expressions.md lists.
bool is_known_difference(const std::string& result) {
  for (const char* part : {"the limit is", "fractional power", "'%' to str"}) {
    if (result.starts_with("error: ") && result.find(part) != std::string::npos) return true;
  }
  return false;
}

std::vector<std::string> ask_python(const std::vector<std::string>& texts) {
  const TemporaryFolder folder;
  write_file(folder.path() + "/in", join(texts, "\n") + "\n");
  const std::string command = "'" PYTHON "' '" ORACLE "' <'" + folder.path() + "/in' >'" + folder.path() + "/out'";
  EXPECT_EQ(std::system(command.c_str()), 0);  // NOLINT(bugprone-command-processor)
  return split(read_text(folder.path() + "/out", 1 << 26), '\n');
}

TEST(Python, GivesTheSameValuesTypesAndErrorsForRandomExpressions) {
  constexpr std::size_t wanted = 20000;
  Grammar grammar(rules, 1);
  std::vector<std::string> texts;
  std::vector<std::string> ours;
  for (std::size_t k = 0; k < wanted; ++k) {
    const std::string text = grammar.write("NNILA"[k % 5], 1 + static_cast<int>(k % 4));
    const std::string result = outcome(text);
    if (is_known_difference(result)) continue;
    texts.push_back(text);
    ours.push_back(result.starts_with("error: ") ? "raises" : result);
  }
  EXPECT_GT(texts.size(), wanted * 95 / 100);
  EXPECT_LT(static_cast<std::size_t>(std::count(ours.begin(), ours.end(), "raises")), wanted / 2);

  const std::vector<std::string> theirs = ask_python(texts);
  ASSERT_EQ(theirs.size(), texts.size() + 1);
  for (std::size_t k = 0; k < texts.size(); ++k) EXPECT_EQ(ours[k], theirs[k]) << texts[k];
}

}  // namespace
}  // namespace cltune::expr
