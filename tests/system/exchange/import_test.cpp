#include "files.hpp"

namespace cltune::harness {
namespace {

using Import = Exchange;

constexpr const char* t4 = R"({"metadata": {"timeunit": "microseconds"}, "schema_version": "1.0.0", "results": [
  {"configuration": {"block": 1}, "invalidity": "correct", "correctness": 1,
   "times": {"compilation_time": 7000, "runtimes": [1000, 2000]}, "measurements": [{"name": "time", "value": 1250, "unit": ""}]},
  {"configuration": {"block": 2}, "invalidity": "correct", "correctness": 1, "times": {"runtimes": [3000, 5000]}},
  {"configuration": {"block": 3}, "invalidity": "correct", "correctness": 1, "times": {},
   "measurements": [{"name": "GB/s", "value": 9}, {"name": "time", "value": 2, "unit": "miliseconds"}]},
  {"configuration": {"block": 4}, "invalidity": "correctness", "correctness": 1, "times": {"runtimes": [1]}},
  {"configuration": {"block": 5}, "invalidity": "timeout", "correctness": 0, "times": {},
   "measurements": [{"name": "time", "value": "RuntimeFailedConfig", "unit": ""}]}]})";

constexpr const char* clblast = R"({"kernel_family": "xgemm_1", "precision": "32", "best_kernel": "Xgemm",
  "best_time": "0.00", "best_parameters": "MWG=16 PRECISION=32", "arg_m": "64", "arg_n": "128", "arg_alpha": "2.00",
  "clblast_device_type": "GPU", "clblast_device_name": "Beta", "device": "AMD Beta", "device_vendor": "AMD", "results": [
  {"kernel": "Xgemm", "time": 0.000, "parameters": {"MWG": 16, "PRECISION": 32}},
  {"kernel": "Xgemm", "time": 0.250, "parameters": {"MWG": 32, "PRECISION": 32}},
  {"kernel": "Xgemm", "time": 0.500, "parameters": {"MWG": 64, "PRECISION": 32}}]})";

TEST_F(Import, ACacheGivesItsNamesAndBothSpellingsOfFailure) {
  const Printed file = import(closed(
      open_cache(cache_row(1, R"("time": 1.5, "times": [1.0, 2.0], "verification_time": 0)") +
                     cache_row(2, R"("time": "CompilationFailedConfig", "times": [0.1])") +
                     cache_row(3, R"("__error__": "InvalidConfig")") + cache_row(4, R"("GB/s": "RuntimeFailedConfig")"),
                 "NVIDIA Alpha", "[64, 32]")));
  EXPECT_EQ(file["counts"].text(), R"({"ok":1,"unfit":1,"build_failed":1,"launch_failed":1})");
  const Printed winner = best("scale", "alpha");
  EXPECT_EQ(winner["match"].text(), "exact");
  EXPECT_EQ(winner["time_ms"].number(), 1.5);
  EXPECT_EQ(winner["problem"].text(), R"({"x":64,"y":32})");
  EXPECT_EQ(count("SELECT count(*) FROM samples"), 2);
  for (const Printed& shown : {winner, cltune({"list", "--json"}).json()[0], results_by("block", "scale").at("2")}) {
    EXPECT_EQ(shown["origin"].text(), R"({"format":"kernel-tuner","file":"file.json"})");
    EXPECT_EQ(shown["verified"].text(), "false");
  }
}

TEST_F(Import, IsVerifiedOnlyAsFarAsTheFileShowsChecks) {
  const std::string checked = cache_row(1, R"("time": 1.0, "verification_time": 0.2)");
  import(open_cache(checked));
  EXPECT_EQ(best("scale", "alpha")["verified"].text(), "true");
  import(open_cache(checked + cache_row(2, R"("time": 0.5, "verification_time": 0)")));
  EXPECT_EQ(best("scale", "alpha")["verified"].text(), "false");
  EXPECT_EQ(results_by("block", "scale").at("1")["verified"].text(), "true");
  EXPECT_EQ(count("SELECT verified FROM current_tunings"), 0);
}

TEST_F(Import, ALongerCacheAddsItsNewRowsAndTheSameDataChangesNothing) {
  EXPECT_EQ(import(open_cache(cache_row(1, R"("time": 2.0)")))["interrupted"].text(), "true");
  EXPECT_EQ(import(closed(open_cache(rows_won_by(4))))["new_results"].number(), 2);
  const std::string before = read("results.db");
  ASSERT_TRUE(exited(execute({"/bin/sh", "-c", "gzip < file.json > packed"}), 0));
  EXPECT_TRUE(contains(cltune({"import", "packed", "file.json"}).out, "nothing new"));
  EXPECT_TRUE(read("results.db") == before);
}

TEST_F(Import, ALaterTimeReplacesAnEarlierOneOnce) {
  import(open_cache(rows_won_by(1)));
  EXPECT_EQ(import(open_cache(rows_won_by(2)))["new_results"].number(), 2);
  EXPECT_EQ(import(open_cache(rows_won_by(1)))["new_results"].number(), 0);
  EXPECT_EQ(best("scale", "alpha")["parameters"]["block"].number(), 2);
}

TEST_F(Import, NoUnusableTimeWinsAndTheLastOfDuplicatesCounts) {
  const Printed file = import(
      open_cache(cache_row(1, R"("time": 0.0)") + cache_row(2, R"("time": NaN, "GB/s": Infinity)") +
                     cache_row(3, R"("time": -Infinity)") + cache_row(4, R"("time": 1e+20)") +
                     cache_row(5, R"("time": 1.0)") + cache_row(5, R"("time": 3.0)") + cache_row(5, R"("time": NaN)"),
                 "NaN Infinity"));
  EXPECT_EQ(file["counts"].text(), R"({"ok":1,"launch_failed":4})");
  EXPECT_EQ(best("scale", "NaN Infinity")["time_ms"].number(), 3);
}

TEST_F(Import, T4NeedsADeviceAndIsNamedAfterItsFirstFile) {
  write("blur.json", t4);
  EXPECT_TRUE(refused(cltune({"import", "blur.json"}), 2, "--device"));
  EXPECT_EQ(import(t4, {"--device", "Gamma", "--set", "n=10"}, "blur.json")["space"].text(), "blur");
  const auto rows = results_by("block", "blur");
  EXPECT_DOUBLE_EQ(rows.at("1")["time_ms"].number(), 1.25);
  EXPECT_DOUBLE_EQ(rows.at("2")["time_ms"].number(), 4);
  EXPECT_DOUBLE_EQ(rows.at("3")["time_ms"].number(), 2);
  EXPECT_EQ(rows.at("4")["status"].text(), "wrong_result");
  EXPECT_EQ(rows.at("5")["status"].text(), "timed_out");
  EXPECT_EQ(import(t4, {"--device", "gamma", "--set", "n=10"}, "renamed.json")["new_results"].number(), 0);
}

TEST_F(Import, ClblastIsNamedByKernelAndPrecision) {
  EXPECT_EQ(import(clblast)["format"].text(), "clblast");
  const Printed winner = best("Xgemm_32", "AMD Beta");
  EXPECT_EQ(winner["parameters"].text(), R"({"MWG":32,"PRECISION":32})");
  EXPECT_EQ(winner["problem"].text(), R"({"m":64,"n":128})");
  write("half.json", clblast);
  edit("half.json", R"("precision": "32")", R"("precision": "16")");
  EXPECT_TRUE(contains(cltune({"import", "file.json", "half.json", "--name", "both"}).err, "Xgemm_16, Xgemm_32"));
}

TEST_F(Import, FlagsReplaceWhatTheFileSaysAndTextStaysText) {
  const std::string name = "a'; DROP TABLE runs; -- \"\\";
  const Printed file = import(open_cache(rows_won_by(2), "", R"("callable")"),
                              {"--name", name, "--device", name, "--set", "rows=5", "--cache", "cold"});
  EXPECT_EQ(file["problem"].text(), R"({"rows":5})");
  EXPECT_EQ(best(name, name)["device"].text(), name);
  EXPECT_EQ(best(name, name)["cache"].text(), "cold");
}

TEST_F(Import, ABadFileImportsNothingAndNamesPlaceAndCause) {
  const std::string good = open_cache(rows_won_by(1));
  write("good.json", good);
  const std::map<std::string, std::string> causes{
      {good + cache_row(8, R"("time": "fast")"), "bad.json: cache.8,a.time: expected a number"},
      {good + R"("9": {"block": 9},)", "bad.json: cache.9: the key 'mode' is missing"},
      {open_cache("\n\"8,a\": {\"block\": 8," + rows_won_by(1)), "bad.json:2: this row is damaged"},
      {open_cache("\n\"1,a\": {\"blo"), "holds no results"},
      {std::string(t4).substr(0, 400), "bad.json:4:"},
      {good.substr(0, 150), "bad.json:1:"},
      {open_cache(""), "holds no results"},
      {open_cache(cache_row(1, R"("score": 3)")), "no result has a time"},
      {R"({"results": [{"configuration": {}, "invalidity": "corect"}]})", "results[0].invalidity: unknown invalidity"},
      {R"({"metadata": {"timeunit": "cycles"}, "results": []})", "metadata.timeunit: unknown time unit"},
      {read("affine.json"), "describes a search space"},
      {"[1]", "not a Kernel Tuner cache"},
      {"", "empty"}};
  for (const auto& [text, cause] : causes) {
    write("bad.json", text);
    EXPECT_TRUE(refused(cltune({"import", "good.json", "bad.json"}), 2, cause));
  }
  EXPECT_FALSE(is_file(path("results.db")));
}

TEST_F(Import, ACacheCutAnywhereInItsLastRowGivesTheWholeOnes) {
  const std::string last = cache_row(8, R"("times": [0.5], "time": 0.5)");
  for (std::size_t kept = 2; kept < last.size() - 1; kept += 3) {
    write("cut.json", open_cache(rows_won_by(1)) + last.substr(0, kept));
    const Ran ran = cltune({"import", "cut.json"});
    EXPECT_TRUE(contains(ran.out, "3 results of an unfinished run"));
    EXPECT_TRUE(contains(ran.err, "the last row, from line 5, was cut"));
  }
  ASSERT_TRUE(exited(execute({"/bin/sh", "-c", "gzip < cut.json | head -c -12 > packed"}), 0));
  EXPECT_TRUE(refused(cltune({"import", "packed"}), 2, "gzip data is cut short"));
}

TEST_F(Import, WarnsOfAnObjectiveOtherThanTime) {
  write("file.json", open_cache(rows_won_by(1)));
  edit("file.json", "{", R"({"objective": "time", )");
  EXPECT_TRUE(lacks(cltune({"import", "file.json"}).err, "ranks by time"));
  edit("file.json", R"("time")", R"("energy")");
  EXPECT_TRUE(contains(cltune({"import", "file.json"}).err, R"("energy", but cltune ranks by time)"));
}

TEST_F(Import, SaysWhatIsStoredAndWhichFileEachRowIsFrom) {
  import(open_cache(rows_won_by(1)), {}, "old.json");
  import(open_cache(cache_row(1, R"("time": 3.0)") + cache_row(2, R"("time": 1.5)")), {}, "new.json");
  const Printed again = import(open_cache(rows_won_by(1)), {}, "old.json");
  EXPECT_EQ(again["best"]["time_ms"].number(), 1.5);
  EXPECT_EQ(again["replaced_results"].number(), 2);
  EXPECT_TRUE(contains(cltune({"import", "old.json"}).out, "(stored from new.json)"));
  const std::string table = cltune({"results", "scale"}).out;
  EXPECT_EQ(occurrences(table, "old.json"), 2);
  EXPECT_EQ(occurrences(table, "new.json"), 3);
  EXPECT_TRUE(contains(cltune({"list"}).out, "new.json and 1 more"));
}

TEST_F(Import, FilesWithOtherParametersCompeteInEitherOrder) {
  write("slow.json", clblast);
  write("fast.json", clblast);
  edit("fast.json", R"(0.250, "parameters": {)", R"(0.125, "parameters": {"KREG": 2, )");
  for (const auto& [first, second] : {std::pair("slow.json", "fast.json"), std::pair("fast.json", "slow.json")}) {
    const std::string db = std::string(first) + ".db";
    ASSERT_TRUE(exited(cltune({"import", first, second, "--db", db}), 0));
    EXPECT_EQ(best("Xgemm_32", "AMD Beta", {"--db", db})["time_ms"].number(), 0.125);
    const Printed rows = cltune({"results", "Xgemm_32", "--db", db, "--json"}).json();
    EXPECT_EQ(rows.size(), 6);
    EXPECT_EQ(rows[1]["origin"]["file"].text(), "slow.json");
    const Ran csv = cltune({"export", "Xgemm_32", "--db", db, "--format", "csv"});
    EXPECT_TRUE(contains(csv.out, "KREG"));
    EXPECT_TRUE(contains(csv.err, "from slow.json are left out"));
  }
}

TEST_F(Import, SeveralDevicesAndSizesWorkTogether) {
  import(open_cache(rows_won_by(1), "NVIDIA Alpha", "1000"));
  import(open_cache(rows_won_by(2), "NVIDIA Alpha", "1000000"));
  import(open_cache(rows_won_by(4), "AMD Beta", "5000"));
  const auto answer = [&](const std::string& device, const Words& flags) {
    const Printed winner = best("scale", device, flags);
    return winner["match"].text() + " " + winner["parameters"]["block"].text();
  };
  EXPECT_EQ(answer("alpha", {"--set", "n=1000"}), "exact 1");
  EXPECT_EQ(answer("alpha", {"--set", "n=900000"}), "nearest_size 2");
  EXPECT_EQ(answer("alpha", {}), "exact 2");
  EXPECT_EQ(answer("NVIDIA Delta", {"--set", "n=5000"}), "similar_device 1");
  EXPECT_EQ(answer("Radeon Delta", {"--set", "n=1000"}), "similar_device 4");
  EXPECT_TRUE(refused(cltune({"best", "scale", "--set", "m=1"}), 2, "unknown problem size"));
}

TEST_F(Import, AMergeKnowsAFileThatWasImportedTwice) {
  import(open_cache(rows_won_by(2)), {"--db", "a.db"});
  import(open_cache(rows_won_by(2)), {"--db", "b.db"}, "other.json");
  ASSERT_TRUE(exited(cltune({"merge", "b.db", "a.db"}), 0));
  EXPECT_EQ(count("SELECT count(*) FROM results"), 3);
  EXPECT_EQ(best("scale", "alpha")["origin"]["file"].text(), "file.json");
}

TEST_F(Import, NumbersThatKttWritesAsStringsAreNumbers) {
  const auto parameters_from = [&](const std::string& tuner) {
    return import(R"({"metadata": {"device": "Alpha", "autotuner": ")" + tuner + R"("}, "results": [{"configuration":
      {"block": "64", "rate": "0.500000", "mode": "inf"}, "invalidity": "correct", "times": {"runtimes": [2]}}]})",
                  {"--name", tuner})["best"]["parameters"]
        .text();
  };
  EXPECT_EQ(parameters_from("KTT"), R"({"block":64,"mode":"inf","rate":0.5})");
  EXPECT_EQ(parameters_from("other"), R"({"block":"64","mode":"inf","rate":"0.500000"})");
}

}  // namespace
}  // namespace cltune::harness
