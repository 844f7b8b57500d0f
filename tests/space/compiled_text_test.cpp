#include "space/source/compiled_text.hpp"

#include <fmt/core.h>

#include <cstdlib>

#include "space/source/condition.hpp"
#include "space/source/source.hpp"
#include "support/random.hpp"
#include "support/text.hpp"
#include "tests/fixtures.hpp"

namespace cltune::test {
namespace {

bool is_one_program(const std::string& source, const BuildOptions& one, const BuildOptions& other) {
  CompiledText text(source);
  const auto digest = text.digest(one);
  return digest && digest == text.digest(other);
}

// Whether TILE is found to make no difference, while STAGE is 0.
bool ignores_tile(const std::string& source, const std::string& options = "") {
  return is_one_program(source, {"-D STAGE=0 -D TILE=1 " + options}, {"-D STAGE=0 -D TILE=2 " + options});
}

const std::string staged_source = "#if STAGE\nlocal float tile[TILE];\n#endif\n";

TEST(CompiledText, AMacroThatOnlyDeadCodeReadsChangesNothing) {
  EXPECT_TRUE(ignores_tile(staged_source));
  EXPECT_TRUE(ignores_tile(staged_source, "-cl-mad-enable"));
  EXPECT_TRUE(ignores_tile("#define AREA (TILE * TILE)\n#if STAGE == 1\nint a[AREA];\n#endif\nint line = __LINE__;"));
  EXPECT_TRUE(ignores_tile("#ifndef TILE\n#define TILE 8\n#endif\n" + staged_source + "// TILE\n/* TILE\n */"));
  EXPECT_TRUE(ignores_tile("#ifndef GUARD\n#define GUARD\n#define ON STAGE\n#if ON\nTILE\n#endif\n#endif"));
  EXPECT_TRUE(ignores_tile("#if TILE > 4\nint big;\n#else\nint small;\n#endif"));
  EXPECT_TRUE(ignores_tile(staged_source + "#define JOIN(a, b) a##b\nJOIN(float, 4) x;"));
  EXPECT_TRUE(ignores_tile(staged_source + "#if STAGE\n#include <unseen.h>\n#endif"));
  EXPECT_FALSE(is_one_program(staged_source, {"-D STAGE=1 -D TILE=1"}, {"-D STAGE=1 -D TILE=2"}));
  EXPECT_FALSE(is_one_program(staged_source, {"-D STAGE=0 -D TILE=1"}, {"-D STAGE=1 -D TILE=1"}));
  EXPECT_FALSE(is_one_program(staged_source, {"-DSTAGE=0"}, {"-DSTAGE=0 -cl-mad-enable"}));
}

TEST(CompiledText, AMacroCountsWhereverItMightBeRead) {
  for (const std::string use : {
           "#define JOIN(a, b) a##b\nint x = JOIN(TI, LE);",
           "_Pragma(\"unroll TILE\")",
           "#pragma unroll TILE",
           "#line TILE\nint x = __LINE__;",
           "int x = TI\\\nLE;",
           "#include <unseen.h>",
           "#ifdef __NV_CL_C_VERSION\nint x = TILE;\n#endif",
           "#ifdef VENDORS_OWN\n#else\nint x = TILE;\n#endif",
           "#if TILE > VENDORS_OWN\nint x;\n#endif",
           "#if __LINE__ > TILE\nint x;\n#endif",
           "#ifndef VENDORS_OWN\n#define VENDORS_OWN 0\n#endif\n#if VENDORS_OWN\nint x = TILE;\n#endif",
           "#ifdef VENDORS_OWN\n#undef STAGE\n#define STAGE 1\n#endif\n#if STAGE\nint x = TILE;\n#endif",
           "#define IS_ODD(x) (x % 2)\n#if IS_ODD(TILE)\nint x;\n#endif",
           "#if TILE - 2u > 0\nint x;\n#endif",
           "#if 1 / (TILE - 1) > 5\n#endif",
           "#if TILE == 2\n#error no\n#endif",
           "#define TILE 1",
           "#if 0 /* a\n */ || TILE == 2\nint x;\n#endif",
           "#if 0\n#elifdef STAGE\nint x = TILE;\n#endif",
           "#if 0\n%:else\nint x = TILE;\n#endif",
           "#define __builtin_hook TILE",
           "#pragma push_macro(\"STAGE\")",
       })
    EXPECT_FALSE(ignores_tile(staged_source + use + "\n")) << use;
}

TEST(CompiledText, WhatTheSourceDoesNotShowCounts) {
  EXPECT_FALSE(ignores_tile("int never_mentions_it;"));
  EXPECT_FALSE(ignores_tile(staged_source, "-include other.h"));
  EXPECT_FALSE(ignores_tile(staged_source, "-U STAGE"));
  EXPECT_FALSE(ignores_tile(staged_source + "int x = SIZE;", "-DSIZE=TILE"));
  EXPECT_FALSE(is_one_program("#if 0\ncl_khr_fp64\n#endif", {"-D cl_khr_fp64=0"}, {"-D cl_khr_fp64=1"}));
  EXPECT_FALSE(is_one_program(staged_source, {"-DSTAGE=0", {"f<1>"}}, {"-DSTAGE=0", {"f<2>"}}));
  EXPECT_FALSE(is_one_program(staged_source, {"-DSTAGE=0 -DTILE=1", {"f<TILE>"}}, {"-DSTAGE=0 -DTILE=2", {"f<TILE>"}}));
}

TEST(CompiledText, ConditionsFollowCOrHaveNoAnswer) {
  const auto holds = [](const std::string& text) {
    const Strings tokens = tokens_of(text);
    return condition_holds(std::vector<std::string_view>(tokens.begin(), tokens.end()));
  };
  for (const char* text : {"1 + 2 * 3 == 7", "-7 / 2 == -3 && -7 % 2 == -1", "010 == 8 && 0x1F == 31", "0 ? 0 : ~0",
                           "!(1 & 2 == 2) == 0", "8 - 4 - 2 == 1 << 1"})
    EXPECT_EQ(holds(text), true) << text;
  EXPECT_EQ(holds("3 > 2 > 1"), false);
  for (const char* text : {"", "1 2", "(1", "1 ?", "x", "1u", "1.5", "09", "'a'", "1 % 0", "65536 * 65536", "1 << 40"})
    EXPECT_EQ(holds(text), std::nullopt) << text;
  EXPECT_EQ(holds(std::string(100000, '(')), std::nullopt);
}

// A, B and AB are passed, M and N are the source's, and OWN is the compiler's.
std::string random_macro_source(Random& random, int depth = 0) {
  const auto pick = [&](const Strings& choices) { return choices[random.below(choices.size())]; };
  const auto name = [&] { return pick({"A", "B", "AB", "A", "B", "AB", "M", "N", "OWN"}); };
  const auto condition = [&] {
    const std::string left = pick({name(), "!" + name(), "defined(" + name() + ")"});
    return left + pick({" == ", " < ", " && ", " || ", " - ", " & "}) + pick({name(), "0", "1", "2"}) + "\n";
  };
  std::string source;
  for (std::uint64_t left = 1 + random.below(3); left > 0; --left) {
    const std::uint64_t kind = depth == 0 ? 1 + random.below(5) : random.below(depth < 3 ? 5 : 3);
    if (kind == 0 || kind == 5) source += pick({name(), "__LINE__", "x", "y", "JOIN(A, B)"}) + "\n";
    if (kind == 1) source += fmt::format("#undef {0}\n#define {0} ({1} + 1)\n", pick({"M", "N", "B"}), name());
    if (kind == 2) source += pick({"#undef " + pick({"M", "N"}), "z"}) + "\n";
    if (kind != 3 && kind != 4) continue;
    source += pick({"#if " + condition(), "#ifdef " + name() + "\n"}) + random_macro_source(random, depth + 1);
    if (random.below(3) == 0) source += "#elif " + condition() + random_macro_source(random, depth + 1);
    if (random.below(2) == 0) source += "#else\n" + random_macro_source(random, depth + 1);
    source += "#endif\n";
  }
  return source;
}

TEST(CompiledText, EqualDigestsMeanEqualTextsFromARealPreprocessor) {
  Random random(1);
  Strings digests;
  std::string all;
  for (int number = 0; number < 200; ++number) {
    const std::string source = "#define JOIN(a, b) a##b\n#if 0\nA B AB\n#endif\n" + random_macro_source(random);
    CompiledText text(source);
    for (int k = 0; k < 36; ++k) {
      const auto [a, b, ab, own] = std::array{k % 3, k / 3 % 3, k / 9 % 2, k / 18};
      const std::string options = fmt::format("-D A={} -D B={} -D AB={}", a, b, ab);
      digests.push_back(fmt::format("{} {} {}", number, own, must(text.digest({options}))));
      for (const char* macro : {"A", "B", "AB", "M", "N", "OWN"}) all += fmt::format("#undef {}\n", macro);
      all += fmt::format("#define A {}\n#define B {}\n#define AB {}\n{}#line 1\n{}@\n", a, b, ab,
                         own == 1 ? "#define OWN 2\n#define N 1\n" : "", source);
    }
  }
  const Folder folder;
  const std::string command =
      "c++ -E -P -w " + shell_word(folder.write("all.cpp", all)) + " -o " + shell_word(folder.path("out"));
  ASSERT_EQ(std::system(command.c_str()), 0);  // NOLINT(bugprone-command-processor)
  const Strings texts = split(folder.read("out"), '@');
  std::map<std::string, Strings> by_digest;
  for (std::size_t k = 0; k < digests.size(); ++k)
    ASSERT_EQ(by_digest.try_emplace(digests[k], tokens_of(texts.at(k))).first->second, tokens_of(texts[k]))
        << digests[k];
  EXPECT_LT(by_digest.size(), digests.size() / 2);
}

}  // namespace
}  // namespace cltune::test
