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
    const Printed best = cltune({"best", "affine", "--set", size, "--db", database, "--json"}).json();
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
  EXPECT_EQ(served("n=1000"), "unbounded false");
  EXPECT_TRUE(contains(cltune({"best", "affine", "--set", "n=1000"}).err, "failed at n=1021"));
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
  EXPECT_EQ(served("n=2048"), "whole_groups false");
  change(R"({"constraints": ["n % 64 == 0"]})");
  EXPECT_TRUE(lacks(tune().err, "warning"));
  EXPECT_EQ(count(R"(SELECT count(*) FROM size_trials WHERE problem = '{"n":832}' AND failure IS NULL)"), 1);
  EXPECT_EQ(served("n=2048"), "whole_groups true");
}

TEST_F(SizeTrials, ARunnerUpThatServesWhereTheWinnerIsRuledOutIsTriedToo) {
  edit("affine.cl", "VARIANT(marked)", "VARIANT(spare)");
  edit("affine.cl", "VARIANT(unbounded)", "VARIANT(marked)");
  use_variants({"right", "marked"});
  change(R"({"constraints": ["variant != 'right' or n % 64 == 0"]})");
  EXPECT_TRUE(contains(tune().err, "variant=marked is right at n=1024, but fails at n=1021"));
  EXPECT_EQ(served("n=2048"), "right true");
  EXPECT_EQ(served("n=1000"), "marked false");
}

TEST_F(SizeTrials, AnotherValueOfASmallSizeIsUnverified) {
  use_variants({"right"});
  change(R"({"problem": {"n": 1024, "rows": 8}})");
  ASSERT_TRUE(exited(tune(), 0));
  EXPECT_EQ(served("n=1000"), "right true");
  EXPECT_EQ(served("rows=10"), "right false");
}

TEST_F(SizeTrials, AreNotMadeWhereTheSpaceNamesItsOwnSizesOrItsDataIsFixed) {
  use_variants({"whole_groups"});
  change(R"({"check_at": [{"n": 64}]})");
  EXPECT_TRUE(lacks(tune().err, "warning"));
  change(R"({"check_at": null, "check": [{"buffer": "y", "command": ["cp", "{x}", "{y}"], "atol": 2}]})");
  EXPECT_TRUE(contains(tune().err, "list an awkward one in `check_at`"));
  EXPECT_EQ(count("SELECT count(*) FROM size_trials"), 0);
}

}  // namespace
}  // namespace cltune::harness
