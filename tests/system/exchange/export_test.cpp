#include "files.hpp"

namespace cltune::harness {
namespace {

using Export = Exchange;

TEST_F(Export, BothFormatsCarryATuningThereAndBack) {
  write("fill.cl", "kernel void put(global int* y, int value) { y[get_global_id(0)] = value; }");
  write("fill.json", R"({"source": "fill.cl", "problem": {"rows": 8, "columns": 2}, "defines": {},
    "parameters": {"value": [7, 8], "word": ["a\"b"], "flag": [true], "rate": [1.0]},
    "buffers": {"y": {"type": "int", "size": "rows", "access": "out"}},
    "launch": {"kernel": "put", "global": ["rows"], "args": ["y", {"int": "value"}]},
    "check": [{"buffer": "y", "expected": 7}]})");
  const Printed run = tune("fill.json").json();
  // Widened without a new result, so that the space is measured only in part.
  edit("fill.json", "[7, 8]", "[7, 8, 9, 10]");
  change(R"({"constraints": ["value < 10"]})", "fill.json");

  const std::string cache = cltune({"export", "fill.json", "--format", "kernel-tuner"}).out;
  const Printed json(Json::parse(cache, "cache"));
  EXPECT_TRUE(cache.ends_with("}\n}"));
  EXPECT_EQ(json["kernel_name"].text() + json["problem_size"].text(), "put[8,2]");
  EXPECT_EQ(json["cache"]["7,a\"b,True,1.0"]["time"].number(), run["best"]["time_ms"].number());
  EXPECT_EQ(json["cache"]["8,a\"b,True,1.0"]["__error__"].text(), "RuntimeFailedConfig");
  EXPECT_EQ(json["cache"]["9,a\"b,True,1.0"]["__error__"].text(), "InvalidConfig");
  EXPECT_TRUE(lacks(cache, "\"10,"));
  const std::string t4 = cltune({"export", "fill", "--format", "t4"}).out;
  EXPECT_EQ(Printed(Json::parse(t4, "t4"))["results"][1]["invalidity"].text(), "correctness");

  for (const auto& text : {cache, t4}) {
    const Printed back = import(text, {"--db", "other.db"});
    for (const char* key : {"space", "device", "problem", "cache"}) EXPECT_EQ(back[key].text(), run[key].text());
    EXPECT_EQ(back["counts"].text(), R"({"ok":1,"wrong_result":1})");
    EXPECT_EQ(back["best"]["parameters"].text(), run["best"]["parameters"].text());
    EXPECT_EQ(back["new_results"].number(), text == cache ? 2 : 0);
  }
}

TEST_F(Export, SaysHowToChooseAmongSeveralTunings) {
  import(open_cache(rows_won_by(1), "NVIDIA Alpha", "10"));
  import(open_cache(rows_won_by(2), "NVIDIA Alpha", "20"));
  import(open_cache(rows_won_by(4), "AMD Beta", "[1, 2]"));
  EXPECT_TRUE(refused(cltune({"export", "scale", "--format", "t4"}), 2, "\n  --device 'NVIDIA Alpha' --set n=20"));
  EXPECT_TRUE(refused(cltune({"export", "scale", "--format", "kernel-tuner", "-d", "alpha"}), 2, "\n  --set n=10\n"));
  EXPECT_TRUE(refused(cltune({"export", "scale", "--format", "t4", "--set", "n=30"}), 1, "no result"));
  const Ran chosen = cltune({"export", "scale", "--format", "kernel-tuner", "--set", "n=20"});
  EXPECT_EQ(chosen.json()["cache"]["2,a"]["time"].number(), 1);
  EXPECT_TRUE(contains(chosen.err, "UNVERIFIED"));
}

TEST_F(Export, OverwritesOnlyItsOwnFilesUnlessForced) {
  import(closed(open_cache(rows_won_by(2))));
  ASSERT_TRUE(exited(cltune({"import", "file.json", "--db", "imports.db"}), 0));
  write("own", "");
  for (const char* format : {"db", "db", "csv", "t4", "kernel-tuner", "kernel-tuner"}) {
    EXPECT_TRUE(exited(cltune({"export", "scale", "--format", format, "-o", "own"}), 0));
  }
  const std::string own = read("own");
  write("continued.json", own.substr(0, own.size() - 3) + "," + cache_row(8, R"("time": 1.0)"));
  for (const char* file : {"affine.json", "affine.cl", "file.json", "imports.db", "continued.json"}) {
    const std::string before = read(file);
    EXPECT_TRUE(refused(cltune({"export", "scale", "--format", "t4", "-o", file}), 2, "--force"));
    EXPECT_TRUE(read(file) == before);
    EXPECT_TRUE(exited(cltune({"export", "scale", "--format", "t4", "-o", file, "--force"}), 0));
  }
}

TEST_F(Export, AnImportShipsAsADatabaseButNotAsAHeader) {
  import(open_cache(rows_won_by(2)));
  ASSERT_TRUE(exited(cltune({"export", "scale", "--format", "db", "-o", "ship.db"}), 0));
  EXPECT_EQ(best("scale", "alpha", {"--db", "ship.db"}).text(), best("scale", "alpha").text());
  EXPECT_EQ(occurrences(cltune({"export", "scale", "--format", "csv"}).out, ",imported,warm,false,"), 3);
  EXPECT_TRUE(refused(cltune({"export", "scale", "--format", "header"}), 2, "imported results lack"));
}

TEST_F(Export, T4HoldsOnlyWhatKttCanReadAndKeepsTheExactStatuses) {
  import(R"({"metadata": {"device": "Alpha", "kernel_name": "scale"}, "results": [
    {"configuration": {"block": 1}, "invalidity": "correct", "times": {"runtimes": [2]}},
    {"configuration": {"block": 2}, "invalidity": "timeout"},
    {"configuration": {"block": 3}, "invalidity": "constraints"}]})");
  const Ran exported = cltune({"export", "scale", "--format", "t4"});
  for (const std::size_t row : {1U, 2U}) {
    EXPECT_EQ(exported.json()["results"][row]["invalidity"].text(), "runtime");
    EXPECT_EQ(exported.json()["results"][row]["times"]["runtimes"][0].number(), 0);
  }
  EXPECT_EQ(import(exported.out, {"--db", "other.db"})["counts"].text(), R"({"ok":1,"unfit":1,"timed_out":1})");
}

}  // namespace
}  // namespace cltune::harness
