#include <algorithm>
#include <set>

#include "search/strategy.hpp"
#include "support.hpp"

namespace cltune::harness {
namespace {

class Searching : public Sandbox {
 protected:
  void write_table(const std::string& name, int rows) const {
    std::string text = "x,y,time_ms,status,compile_ms\n";
    for (int k = 0; k < rows; ++k) {
      text += std::to_string(k % 100) + "," + std::to_string(k / 100) + "," + std::to_string(k + 1) + ",ok,5\n";
    }
    write(name, text);
  }

  std::int64_t runs_of(const std::string& strategy) const {
    return count("SELECT count(*) FROM runs WHERE strategy = '" + strategy + "'");
  }
};

TEST_F(Searching, SpacesOfNoneOneAndTwoPointsEndCleanlyUnderEveryStrategy) {
  for (int points = 0; points <= 2; ++points) {
    change(R"({"constraints": ["id < )" + std::to_string(points) + "\"]}");
    write_table("t.csv", points);
    for (const auto& strategy : strategy_names()) {
      const Ran ran = tune("affine.json", {"--strategy", strategy, "--budget", "5", "--force"});
      EXPECT_TRUE(exited(ran, points == 0 ? 1 : 0)) << strategy;
      EXPECT_EQ(ran.json()["measured"].number(), points) << strategy;
      const Ran simulated = cltune({"simulate", "t.csv", "--strategy", strategy, "--budget", "5", "--json"});
      EXPECT_TRUE(exited(simulated, points == 0 ? 1 : 0)) << strategy;
      EXPECT_EQ(simulated.json()["trace"].size(), static_cast<std::size_t>(points)) << strategy;
    }
  }
}

TEST_F(Searching, ASimulationRefusesTheTimesThatARunDoes) {
  write_table("t.csv", 3);
  for (const char* time : {"0", "nan"}) {
    const Ran ran = cltune({"simulate", "t.csv", "--time", time});
    EXPECT_TRUE(exited(ran, 2)) << time;
    EXPECT_TRUE(contains(ran.err, "is not a duration above 0"));
  }
}

TEST_F(Searching, TheDefaultIsExhaustiveOnlyWhereTheBudgetCoversTheSpace) {
  change(R"j({"parameters": {"variant": ["right"], "id": "range(20)"}})j");
  ASSERT_TRUE(exited(tune("affine.json", {"--budget", "12"}), 0));
  EXPECT_EQ(runs_of("model"), 1);
  EXPECT_EQ(tune("affine.json", {"--budget", "20"}).json()["measured"].number(), 8);
  EXPECT_EQ(runs_of("exhaustive"), 1);
}

TEST_F(Searching, ARunAtAnotherSizeLearnsFromTheFirst) {
  change(R"j({"parameters": {"variant": ["wrong", "right", "idle"], "id": "range(3)"}})j");
  ASSERT_TRUE(exited(tune(), 0));
  const Ran ran = tune("affine.json", {"--set", "n=2000", "--budget", "1"});
  EXPECT_TRUE(contains(ran.err, "Learning from 9 results on "));
  EXPECT_EQ(ran.json()["counts"].text(), R"({"ok":1})");
}

TEST_F(Searching, ARunLearnsFromValuesThatHaveLeftTheSpace) {
  change(R"({"parameters": {"variant": ["wrong", "right", "idle"], "id": [0, 10, 20]}})");
  ASSERT_TRUE(exited(tune(), 0));
  change(R"({"parameters": {"variant": ["wrong", "right", "idle"], "id": [1, 11, 21]}})");
  const Ran ran = tune("affine.json", {"--budget", "1"});
  EXPECT_TRUE(contains(ran.err, "with other values"));
  EXPECT_EQ(ran.json()["counts"].text(), R"({"ok":1})");
}

TEST_F(Searching, AConstrainedSpaceOfATrillionPointsIsSearched) {
  change(R"j({"parameters": {"variant": ["right"], "a": "range(10000)", "b": "range(10000)", "c": "range(10000)"},
             "variables": {"id": "a + b + c"}, "constraints": ["(a + b + c) % 7 == 0"], "defines": {}})j");
  const Ran ran = tune("affine.json", {"--budget", "15"});
  EXPECT_TRUE(contains(ran.err, "too many configurations to count"));
  EXPECT_EQ(ran.json()["counts"].text(), R"({"ok":15})");
}

TEST_F(Searching, ALargeSpaceWithNoLimitStopsByItselfAndSaysWhy) {
  // Every configuration but the default has a workgroup that no device can run.
  change(R"j({"parameters": {"variant": ["right"], "id": "range(6000)"}, "default": {"variant": "right", "id": 0}})j");
  edit("affine.json", "64", R"("10**6 if id else 1")");
  const Ran ran = tune();
  EXPECT_TRUE(contains(ran.err, "the last 120 configurations gained less than 1% on the best"));
  EXPECT_EQ(ran.json()["search_end"].text(), "auto_stop");
  EXPECT_EQ(tune("affine.json", {"--budget", "3", "--auto-stop"}).json()["search_end"].text(), "budget");
}

TEST_F(Searching, TheSummaryNamesTheLimitThatEndedTheSearch) {
  change(R"j({"parameters": {"variant": ["right"], "id": "range(9)"}})j");
  const auto summary = [&](const char* budget, const char* time) {
    return cltune({"run", "affine.json", "--cache", "warm", "--budget", budget, "--time", time}).out;
  };
  EXPECT_TRUE(contains(summary("5", "1e-6"), "It ended at its time limit."));
  EXPECT_TRUE(contains(summary("2", "600"), "It ended at its budget."));
  EXPECT_TRUE(lacks(summary("9", "600"), "It ended"));
}

TEST_F(Searching, BuildersServeAModelThatAsksForAFewAtATime) {
  edit("affine.cl", "#define I ", "enum { mark = MARK };\n#define I ");
  change(R"j({"parameters": {"variant": ["right"], "id": [0], "MARK": "range(100)"}})j");
  use_stub("gpu");
  EXPECT_EQ(tune("affine.json", {"--budget", "9", "--builders", "2"}).json()["counts"].text(), R"({"ok":9})");
}

TEST_F(Searching, ASimulationGivesDistinctRowsAndTheirBestTime) {
  write_table("t.csv", 6000);
  const Ran ran = cltune({"simulate", "t.csv", "--json"});
  EXPECT_TRUE(contains(ran.err, "stops when it no longer gains"));
  std::set<double> rows;
  for (const auto& row : ran.json()["trace"].items()) rows.insert(row.number());
  ASSERT_EQ(rows.size(), ran.json()["trace"].size());
  EXPECT_EQ(ran.json()["search_end"].text(), "auto_stop");
  const Printed clock_s = cltune({"simulate", "t.csv", "--time", "60", "--json"}).json()["clock_s"];
  EXPECT_GE(clock_s[clock_s.size() - 1].number(), 60);
  EXPECT_LT(clock_s[clock_s.size() - 2].number(), 60);
  EXPECT_EQ(ran.json()["best_ms"].number(), *rows.begin() + 1);
  EXPECT_FALSE(is_file(path("results.db")));
  EXPECT_TRUE(contains(cltune({"simulate", "t.csv", "--budget", "9", "--prior", "t.csv"}).out, "1.000  x=0 y=0"));
}

TEST_F(Searching, ASimulationRefusesOrWarnsOfWhatItCannotUse) {
  write_table("t.csv", 10);
  write("twice.csv", "x,time_ms\n1,2\n2,2\n1,3\n");
  write("foreign.csv", "z,time_ms\n1,2\n");
  EXPECT_TRUE(refused(cltune({"simulate", "twice.csv"}), 2, "rows 1 and 3 below the heading both have x=1"));
  write("success.csv", "x,time_ms,status\n1,,crashed\n2,2,success\n");
  EXPECT_TRUE(
      contains(cltune({"simulate", "success.csv"}).err, "success.csv:3: status: 'success' counts as a failure"));
  EXPECT_TRUE(refused(cltune({"simulate", "t.csv", "--prior", "none.csv"}), 2, "none.csv: no such file"));
  EXPECT_TRUE(refused(cltune({"simulate", "t.csv", "--strategy", "modle"}), 2, "did you mean 'model'?"));
  EXPECT_TRUE(contains(cltune({"simulate", "t.csv", "--prior", "foreign.csv"}).err, "foreign.csv: not used"));
}

TEST_F(Searching, ASimulationSeesTheLaunchesOfASpaceOrAT1File) {
  write_table("t.csv", 300);
  write("k.cl", "kernel void k() {}");
  write("s.json", R"json({"source": "k.cl", "parameters": {"x": "range(100)", "y": [0, 1, 2], "z": [1]}, "buffers": {},
    "launch": {"kernel": "k", "groups": ["y + 1"], "local": ["(x + 1) * z"], "args": []}})json");
  write("t1.json", R"json({"ConfigurationSpace": {"TuningParameters": [{"Name": "x", "Type": "int", "Values": "[0, 1]"},
    {"Name": "y", "Type": "int", "Values": "[0, 1]"}]}, "KernelSpecification": {"Language": "OpenCL", "KernelName": "k",
    "KernelFile": "lost.cl", "LocalSize": {"X": "x + 1"}, "GlobalSize": {"X": "4096"}}})json");
  const auto simulate = [&](const std::string& space) {
    return cltune({"simulate", "t.csv", "--space", space, "--budget", "6", "--json"});
  };
  for (const char* space : {"s.json", "t1.json"}) {
    const auto has_whole_warps = [](const Printed& row) {
      return (static_cast<int>(row.number()) % 100 + 1) % 32 == 0;
    };
    EXPECT_GE(std::ranges::count_if(simulate(space).json()["trace"].items(), has_whole_warps), 3) << space;
  }
  EXPECT_EQ(simulate("s.json").err, "");
  EXPECT_TRUE(contains(simulate("t1.json").err, "sees only the launch's sizes"));
  edit("s.json", "y + 1", "1");
  EXPECT_TRUE(contains(simulate("s.json").err, "are twins in s.json, but their times differ"));
  edit("s.json", "\"z\": [1]", "\"z\": [1, 2]");
  EXPECT_TRUE(
      refused(simulate("s.json"), 2, "t.csv: there is no column 'z', but s.json gives that parameter 2 values"));
  EXPECT_TRUE(refused(simulate("affine.json"), 2, "t.csv: the column 'x' is no parameter or size of affine.json"));
}

TEST_F(Searching, AnExportedTableCanBeSimulated) {
  use_variants({"wrong", "right"});
  ASSERT_TRUE(exited(tune(), 0));
  ASSERT_TRUE(exited(cltune({"export", "affine", "--format", "csv", "-o", "t.csv"}), 0));
  const Ran ran = cltune({"simulate", "t.csv", "--json"});
  EXPECT_EQ(ran.json()["parameters"]["variant"].text(), "right");
  EXPECT_EQ(ran.err, "");
  const Printed results = cltune({"results", "affine", "--json"}).json();
  EXPECT_GT(results[0]["build_ms"].number() + results[1]["build_ms"].number(), 0);
  ASSERT_TRUE(exited(tune("affine.json", {"--set", "n=2000"}), 0));
  ASSERT_TRUE(exited(cltune({"export", "affine", "--format", "csv", "-o", "sizes.csv"}), 0));
  EXPECT_TRUE(contains(cltune({"simulate", "sizes.csv"}).err, ": a second problem begins here"));
}

}  // namespace
}  // namespace cltune::harness
