#include "db/sqlite.hpp"
#include "support.hpp"

namespace cltune::harness {
namespace {

// A space without check_at, tuned at a round size. `whole_groups` is right only at multiples of 64, and the stub makes
// `marked`, which is always right, the slower of the two.
class SizeTrials : public Sandbox {
 protected:
  void SetUp() override {
    Sandbox::SetUp();
    use_stub("slow_mark");
    change(R"({"problem": {"n": 1024}})");
  }

  // The variant that a look-up gives, and whether it is verified.
  std::string served(const std::string& size, const std::string& database = "results.db") const {
    const Ran ran = cltune({"best", "affine", "--set", size, "--db", database, "--json"});
    if (ran.code == 1) return "none";
    const Printed best = ran.json();
    return best["parameters"]["variant"].text() + " " + best["verified"].text();
  }
};

TEST_F(SizeTrials, AWinnerThatOverrunsElsewhereStandsAtItsOwnSizeOnly) {
  use_variants({"unbounded"});
  for (int run = 0; run < 2; ++run) {
    const Ran ran = tune();
    EXPECT_TRUE(exited(ran, 0));
    EXPECT_TRUE(contains(ran.err, "is right at n=1024, but fails at n=1021: out_of_bounds"));
  }
  EXPECT_EQ(count("SELECT count(*) FROM size_trials"), 1);
  EXPECT_EQ(served("n=1024"), "unbounded true");
  EXPECT_EQ(served("n=1000"), "none");
  EXPECT_TRUE(
      contains(cltune({"best", "affine", "--set", "n=1000"}).err, " at n=1021 (out_of_bounds: wrote past the end"));
}

TEST_F(SizeTrials, AFinalistThatPassedIsServedAtOtherSizesAlsoFromAMergeOrAnExport) {
  change(
      R"({"parameters": {"variant": ["whole_groups", "marked"], "id": [0]}, "default": {"variant": "marked", "id": 0}})");
  ASSERT_TRUE(exited(tune(), 0));
  ASSERT_TRUE(exited(cltune({"merge", "results.db", "--db", "merged.db"}), 0));
  ASSERT_TRUE(exited(cltune({"export", "affine", "--format", "db", "-o", "shipped.db"}), 0));
  for (const char* database : {"results.db", "merged.db", "shipped.db"}) {
    EXPECT_EQ(served("n=1024", database), "whole_groups true");
    EXPECT_EQ(served("n=1000", database), "marked true");
  }
}

TEST_F(SizeTrials, AConstraintOnTheSizeIsTheCure) {
  use_variants({"whole_groups"});
  ASSERT_TRUE(exited(tune(), 0));
  EXPECT_EQ(served("n=2048"), "none");
  change(R"({"constraints": ["n % 64 == 0"]})");
  EXPECT_TRUE(lacks(tune().err, "warning"));
  EXPECT_EQ(count(R"(SELECT count(*) FROM size_trials WHERE problem = '{"n":832}' AND status = 'ok')"), 1);
  EXPECT_EQ(served("n=2048"), "whole_groups true");
  change(R"({"constraints": null})");
  EXPECT_EQ(cltune({"best", "affine.json", "--set", "n=1000"}).code, 1);
}

TEST_F(SizeTrials, ARunnerUpThatServesWhereTheWinnerIsRuledOutIsTriedToo) {
  edit("affine.cl", "VARIANT(marked)", "VARIANT(spare)");
  edit("affine.cl", "VARIANT(unbounded)", "VARIANT(marked)");
  use_variants({"right", "marked"});
  change(R"({"constraints": ["variant != 'right' or n % 64 == 0"]})");
  EXPECT_TRUE(contains(tune().err, "variant=marked is right at n=1024, but fails at n=1021"));
  EXPECT_EQ(served("n=2048"), "right true");
  EXPECT_EQ(served("n=1000"), "none");
}

TEST_F(SizeTrials, AnotherValueOfASmallSizeIsServedOnlyAfterAPassAtOne) {
  use_variants({"right"});
  change(R"({"problem": {"n": 1024, "rows": 8, "batch": 1}})");
  ASSERT_TRUE(exited(tune(), 0));
  EXPECT_EQ(served("rows=10"), "right true");
  EXPECT_EQ(served("batch=2"), "right true");

  edit("affine.json", "2 * x[i] + 1", "2 * x[i] + rows - 7");
  change(R"({"options": ["-DAGAIN"]})");
  const Ran ran = tune();
  ASSERT_TRUE(exited(ran, 0));
  EXPECT_TRUE(contains(ran.err, "fails at batch=3 n=1021 rows=7"));
  change(R"({"default": {"variant": "right", "id": 0}})");
  EXPECT_TRUE(contains(tune().err, "fails at batch=3 n=1021 rows=7"));
  EXPECT_EQ(served("n=1000"), "right true");
  EXPECT_EQ(served("rows=10"), "none");
}

TEST_F(SizeTrials, AreMadeWhateverCheckAtLists) {
  edit("affine.cl", "I < n / 64 * 64", "I < (n < 64 ? n : n / 64 * 64)");
  use_variants({"whole_groups"});
  change(R"({"check_at": [{"n": 1}]})");
  EXPECT_TRUE(contains(tune().err, "fails at n=1021"));
  EXPECT_EQ(served("n=1000"), "none");
}

TEST_F(SizeTrials, CatchASumThatLosesLessThanItsTolerance) {
  edit("affine.cl", "if (I < n / 64 * 64) y[I] = 2 * x[I] + 1", "if (I < n) y[I] = I < n / 4 * 4 ? 2 * x[I] + 1 : 0");
  use_variants({"whole_groups"});
  change(
      R"j({"problem": {"n": 100000}, "check": [{"buffer": "y", "reduce": "sum", "expected": "2 * sum(x) + n", "rtol": 1e-4}]})j");
  EXPECT_TRUE(contains(tune().err, "is right at n=100000, but fails at n=773"));
  EXPECT_EQ(served("n=7"), "none");
}

TEST_F(SizeTrials, OutliveTheTuningThatMadeThem) {
  change(
      R"({"parameters": {"variant": ["unbounded", "marked"], "id": [0]}, "default": {"variant": "unbounded", "id": 0}})");
  ASSERT_TRUE(exited(tune(), 0));
  ASSERT_TRUE(exited(tune("affine.json", {"--set", "n=2048"}), 0));
  ASSERT_TRUE(exited(cltune({"delete", "affine", "--set", "n=1024"}), 0));
  EXPECT_EQ(served("n=1000"), "marked true");
  edit("affine.json", "uniform(0, 1)", "uniform(0, 2)");
  ASSERT_TRUE(exited(tune("affine.json", {"--set", "n=2048"}), 0));
  ASSERT_TRUE(exited(cltune({"delete", "affine", "--history"}), 0));
  EXPECT_EQ(served("n=1000"), "marked true");
  use_variants({"unbounded"});
  EXPECT_EQ(cltune({"best", "affine.json", "--set", "n=1000"}).code, 1);
}

TEST_F(SizeTrials, ATrialThatTimedOutIsMadeAgainUnderALongerLimit) {
  use_variants({"right"});
  ASSERT_TRUE(exited(tune(), 0));
  db::Connection(path("results.db"), db::Connection::Mode::write).run("UPDATE size_trials SET status = 'timed_out'");
  EXPECT_TRUE(contains(tune().err, "fails at n=1021: timed_out"));
  EXPECT_EQ(served("n=1000"), "none");
  EXPECT_TRUE(lacks(tune("affine.json", {"--timeout", "20"}).err, "fails at"));
  EXPECT_EQ(served("n=1000"), "right true");
}

TEST_F(SizeTrials, WhereEveryFinalistFailsARunnerUpWithAnotherValueIsTried) {
  change(R"({"parameters": {"variant": ["whole_groups", "marked"], "id": [0, 1]},
             "default": {"variant": "whole_groups", "id": 0}})");
  ASSERT_TRUE(exited(tune(), 0));
  EXPECT_EQ(served("n=1000"), "marked true");
}

TEST_F(SizeTrials, ARunnerUpThatIsFasterThanTheDefaultServesWhereTheWinnerFails) {
  use_stub("by_grid");
  change(R"({"parameters": {"variant": ["whole_groups", "right", "marked"], "id": [1, 10, 100]},
    "constraints": ["9 * (variant == 'right') + 99 * (variant == 'marked') + 1 == id"],
    "default": {"variant": "marked", "id": 100}})");
  ASSERT_TRUE(exited(tune(), 0));
  EXPECT_EQ(served("n=1000"), "right true");
  change(R"({"check_at": [{"n": 128}]})");
  ASSERT_TRUE(exited(tune("affine.json", {"--strategy", "exhaustive", "--db", "other.db"}), 0));
  EXPECT_EQ(served("n=1000", "other.db"), "right true");
}

TEST_F(SizeTrials, CutFixedDataToFitAndHoldTheOutputToTheDefaults) {
  ASSERT_TRUE(exited(
      execute(
          {python_with("numpy"), "-c",
           "import numpy; x = numpy.arange(1024, dtype='f'); numpy.save('x.npy', x); numpy.save('y.npy', 2 * x + 1)"}),
      0));
  change(
      R"({"parameters": {"variant": ["whole_groups", "marked"], "id": [0]}, "default": {"variant": "marked", "id": 0},
             "buffers": {"x": {"type": "float", "size": "n", "access": "in", "fill": {"file": "x.npy"}},
                         "y": {"type": "float", "size": "n", "access": "out"}}})");
  for (const char* check : {R"("expected": "2 * x[i] + 1")", R"("command": ["cp", "y.npy", "{y}"])",
                            R"("verify": ["cmp", "-i", "128", "y.npy", "{y}"])"}) {
    change(R"({"check": [{"buffer": "y", )" + std::string(check) + "}]}");
    EXPECT_TRUE(contains(tune().err, "variant=whole_groups is right at n=1024, but fails at n=1021")) << check;
    EXPECT_EQ(served("n=1024"), "whole_groups true") << check;
    EXPECT_EQ(served("n=1000"), "marked true") << check;
  }
}

TEST_F(SizeTrials, AScatterByAPermutationFromAFileIsServedAtOtherSizesUnlessItOverruns) {
  ASSERT_TRUE(exited(execute({python_with("numpy"), "-c",
                              "import numpy; p = numpy.arange(1024, dtype='i') * 77 % 1024; numpy.save('p.npy', p); "
                              "numpy.save('y.npy', p.argsort().astype('i'))"}),
                     0));
  write("scatter.json", R"({"source": "scatter.cl", "problem": {"n": 1024},
    "buffers": {"p": {"type": "int", "size": "n", "access": "in", "fill": {"file": "p.npy"}},
                "y": {"type": "int", "size": "n", "access": "out"}},
    "launch": {"kernel": "scatter", "global": ["n"], "local": [64], "args": ["p", "y", {"int": "n"}]},
    "check": {"buffer": "y", "file": "y.npy"}})");
  write("scatter.cl", R"(kernel void scatter(global const int* p, global int* y, int n) {
    const int i = get_global_id(0);
    if (i < n) y[p[i]] = i;
  })");
  EXPECT_TRUE(lacks(tune("scatter.json").err, "fails at"));
  EXPECT_TRUE(exited(cltune({"best", "scatter", "--set", "n=1000"}), 0));

  edit("scatter.cl", "if (i < n) ", "");
  EXPECT_TRUE(contains(tune("scatter.json").err, "the winner is right at n=1024, but fails at n=1021: out_of_bounds"));
  EXPECT_TRUE(exited(cltune({"best", "scatter", "--set", "n=1024"}), 0));
  EXPECT_TRUE(refused(cltune({"best", "scatter", "--set", "n=1000"}), 1, "the only configuration failed on "));
}

TEST_F(SizeTrials, AFailureOnCutDataReachesAnExportThatLeavesItsTuningOut) {
  write("x_1024.bin", std::string(4096, 0));
  write("x_2048.bin", std::string(8192, 0));
  change(R"({"parameters": {"variant": ["unbounded"], "id": [0]}, "default": {"variant": "unbounded", "id": 0}})");
  edit("affine.json", R"j("uniform(0, 1)")j", R"({"raw": "x_{n}.bin"})");
  ASSERT_TRUE(exited(tune("affine.json", {"--set", "n=2048"}), 0));
  db::Connection(path("results.db"), db::Connection::Mode::write).run("DELETE FROM size_trials");
  ASSERT_TRUE(exited(tune(), 0));
  ASSERT_TRUE(exited(cltune({"export", "affine", "--format", "db", "--set", "n=2048", "-o", "shipped.db"}), 0));
  EXPECT_EQ(served("n=2048", "shipped.db"), "unbounded true");
  EXPECT_EQ(served("n=1000", "shipped.db"), "none");
}

}  // namespace
}  // namespace cltune::harness
