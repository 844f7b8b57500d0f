#include "support/json.hpp"

#include <limits>

#include "core/values.hpp"
#include "support/json_node.hpp"
#include "tests/fixtures.hpp"

namespace cltune::test {
namespace {

std::string reread(const std::string& text) { return Json::parse(text, "a.json").dump(); }

::testing::AssertionResult not_json(const std::string& text, std::string_view message) {
  return refuses([&] { reread(text); }, message);
}

TEST(Json, KeepsTheOrderOfKeys) { EXPECT_EQ(reread(R"({"z": 1, "a": [true, null]})"), R"({"z":1,"a":[true,null]})"); }

TEST(Json, IndentsWhatIsNotEmptyAndPrintsARepeatedKeyOnce) {
  Json json = Json::parse(R"({"a": 0, "b": [1, {"c": "\u00e9\n"}], "d": [], "e": {}})", "a.json");
  EXPECT_EQ(json.add("a", 2.5).dump(1),
            "{\n \"a\": 2.5,\n \"b\": [\n  1,\n  {\n   \"c\": \"\xc3\xa9\\n\"\n  }\n ],\n \"d\": [],\n \"e\": {}\n}");
}

TEST(Json, SkipsComments) { EXPECT_EQ(reread("// one \"\n{\"a\": /* two, ] */ 1 // three\n} // four"), R"({"a":1})"); }

TEST(Json, AllowsTrailingCommas) {
  EXPECT_EQ(reread("{\"a\": [1, 2, ], \"b\": {\"c\": 3, /* last */ }, // end\n}"), R"({"a":[1,2],"b":{"c":3}})");
}

TEST(Json, LeavesStringsThatLookLikeCommentsOrCommasAlone) {
  const std::string text = R"(["a,]","n // 2","/*,}","\",]","\\"])";
  EXPECT_EQ(reread(text), text);
}

TEST(Json, RefusesACommaWithNothingBeforeIt) {
  for (const char* text : {"[,]", "{,}", "[1,,]", R"({"a":,})"}) EXPECT_TRUE(not_json(text, "not valid JSON")) << text;
}

TEST(Json, ReadsAWholeNumberWithAnExponentAsAnInteger) {
  EXPECT_EQ(reread("[1e7, 1E+3, 2.5e3, -1e2, 1e18]"), "[10000000,1000,2500,-100,1000000000000000000]");
  EXPECT_EQ(reread("[1.0, 1e-3, 1.25e1, 1e30]"), "[1.0,0.001,12.5,1e+30]");
}

TEST(Json, KeepsEvery64BitInteger) {
  const std::string text = "[-9223372036854775808,9007199254740993,18446744073709551615]";
  EXPECT_EQ(reread(text), text);
}

TEST(Json, NamesADuplicateKeyByItsPath) {
  EXPECT_TRUE(not_json(R"({"a": [0, {"b": 1, "b": 2}]})", "a.json: a[1].b: duplicate key 'b'"));
  EXPECT_EQ(reread(R"({"b": {"b": 1}})"), R"({"b":{"b":1}})");
}

TEST(Json, ShowsTheLineAndColumnOfASyntaxError) {
  const std::string text = "{\n  \"a\": 1, // fine\n  \"b\" 2\n}";
  EXPECT_TRUE(not_json(text, "a.json:3:7: not valid JSON"));
  EXPECT_TRUE(not_json(text, "\n  \"b\" 2\n"));
}

TEST(Json, RefusesADocumentCutAnywhere) {
  const std::string text = R"({"a": [1, "x\"y", /* c */ {"b": null},], "c": 1e3})";
  for (std::size_t size = 1; size < text.size(); ++size) EXPECT_TRUE(not_json(text.substr(0, size), "not valid JSON"));
}

TEST(Json, RefusesEmptyTextExtraTextAndOtherEncodings) {
  EXPECT_TRUE(not_json(" \n", "a.json: the file is empty"));
  EXPECT_TRUE(not_json("{} {}", "not valid JSON"));
  EXPECT_TRUE(not_json("[\"caf\xe9\"]", "UTF-8"));
  EXPECT_TRUE(not_json("[1e999]", "overflow"));
}

TEST(Json, NestsUpTo64Levels) {
  const auto nested = [](std::size_t depth) { return std::string(depth, '[') + std::string(depth, ']'); };
  EXPECT_EQ(reread(nested(64)), nested(64));
  EXPECT_TRUE(not_json(nested(65), "limit of 64 levels"));
  EXPECT_TRUE(not_json(std::string(100000, '['), "limit of 64 levels"));
}

TEST(JsonNode, ErrorsNameTheFileAndThePath) {
  const Json json = Json::parse(R"({"launch": {"local": [64]}})", "a.json");
  const JsonNode launch = JsonNode(json, "a.json").at("launch", "");
  EXPECT_TRUE(refuses([&] { launch.at("local", "").items().front().string(); },
                      "a.json: launch.local[0]: expected a string, found 64"));
  EXPECT_TRUE(refuses([&] { launch.at("kernel", "name it"); }, "a.json: launch: the key 'kernel' is missing: name it"));
}

TEST(JsonNode, AllowsADescriptionButNoOtherUnknownKey) {
  const Json json = Json::parse(R"({"description": "", "sise": 1})", "a.json");
  const JsonNode root(json, "a.json");
  EXPECT_NO_THROW(root.allow_only({"sise"}));
  EXPECT_TRUE(refuses([&] { root.allow_only({"size"}); }, "a.json: sise: unknown key 'sise' (did you mean 'size'?)"));
}

TEST(JsonNode, RefusesAStringWithANulCharacter) {
  const Json json = Json::parse(R"("a\u0000b")", "a.json");
  EXPECT_TRUE(refuses([&] { JsonNode(json, "a.json").string(); }, "NUL"));
}

TEST(Values, KeepTheirTypesThroughJson) {
  const std::vector<Value> values{true, 1, std::numeric_limits<std::int64_t>::min(), "1", "", "'\"\\\n\xc3\xa9"};
  for (const Value& value : values) {
    const Parameters one{{"p", value}};
    EXPECT_TRUE(parse_parameters(to_json(one).dump()) == one) << to_text(one);
  }
}

// A space at the start sends a text to the general parser.
TEST(Values, ParametersReadAlikeWhetherOrNotTheyAreInTheUsualForm) {
  const auto read = [](const std::string& text) {
    try {
      return to_json(parse_parameters(text)).dump();
    } catch (const InputError&) {
      return std::string("refused");
    }
  };
  const std::string usual = R"({"A":10,"B":-2,"b_1":0,"c":9223372036854775807})";
  EXPECT_EQ(read(usual), usual);
  for (std::size_t at = 0; at < usual.size(); ++at) {
    EXPECT_EQ(read(usual.substr(0, at)), "refused") << at;
    for (const char c : std::string_view("09-.eAB\\\"{}:,")) {
      for (const std::size_t replaced : {0, 1}) {
        const std::string text = std::string(usual).replace(at, replaced, 1, c);
        EXPECT_EQ(read(text), read(" " + text)) << text;
      }
    }
  }
}

TEST(Values, AFloatOfAnySizeStaysAFloatThroughJson) {
  for (const double number : {1.0, 0.1, 1e-300, 1e7, 1e15, 1e16, -2.5e17, 0x1p62, 1e300}) {
    const Parameters one{{"p", number}};
    EXPECT_TRUE(parse_parameters(to_json(one).dump()) == one) << number;
  }
}

TEST(Values, AreWrittenAsAUserTypesThem) {
  EXPECT_EQ(to_text(parameters(R"("d": "blocked", "c": true, "b": 2.0, "a": 64)")), "a=64 b=2.0 c=true d=blocked");
}

TEST(Values, OtherJsonIsRefused) {
  EXPECT_TRUE(refuses([] { parse_parameters(R"({"p": [1]})"); }, "expected a number, a boolean or a string"));
  EXPECT_TRUE(refuses([] { parse_problem(R"({"n": 1.5})"); }, "expected an integer"));
}

TEST(Json, RefusesAListThatWouldExhaustTheMemory) {
  std::string text = R"({"x": [)";
  for (int k = 0; k < 10'000'000; ++k) text += "0,";
  EXPECT_TRUE(not_json(text + "0]}", "a.json: x"));
}

}  // namespace
}  // namespace cltune::test
