#include "../drifting_speed.hpp"
#include "support.hpp"

namespace cltune::harness {
namespace {

// The faults are described in driver_stub.cpp.
class Unsteady : public Sandbox {
 protected:
  Ran tune_drifting(const std::string& kind, int seed) {
    change(R"j({"parameters": {"variant": ["right"], "id": "range(24)"}})j");
    use_stub("drift_" + kind);
    surroundings_.environment["STUB_SEED"] = std::to_string(seed);
    return tune("affine.json", {"--db", kind + ".db"});
  }
};

TEST_F(Unsteady, TheTrueBestWinsAndTheRunSaysWhetherItWasDisturbed) {
  // With these seeds, the device changes its speed often enough within so short a run.
  for (const auto& [kind, seed] :
       std::map<std::string, int>{{"steady", 5}, {"slow_start", 10}, {"steps", 15}, {"wave", 20}, {"stalls", 27}}) {
    const Printed summary = tune_drifting(kind, seed).json();
    EXPECT_EQ(summary["best"]["parameters"]["id"].number(), test::DriftingSpeed::best_of(seed)) << kind;
    EXPECT_EQ(summary["steadiness"]["steady"].text(), kind == "steady" ? "true" : "false") << kind;
  }
}

TEST_F(Unsteady, ARerunAMergeAndTheReportStillSaySo) {
  ASSERT_TRUE(exited(tune_drifting("steps", 1), 0));
  ASSERT_TRUE(exited(cltune({"merge", "steps.db"}), 0));
  EXPECT_TRUE(contains(cltune({"run", "affine.json", "--cache", "warm"}).out, "DISTURBED"));
  EXPECT_TRUE(contains(cltune({"report", "affine", "-o", "-"}).out, "DISTURBED"));
  double before_ms = 0;
  for (const auto& row : cltune({"results", "affine", "--json"}).json().items()) {
    EXPECT_GE(row["time_ms"].number(), before_ms);
    before_ms = row["time_ms"].number();
  }
}

TEST_F(Unsteady, AThrottledCardIsNamedWithItsClock) {
  use_stub("nvidia");
  surroundings_.environment["STUB_HOT_READINGS"] = "1000000";
  const Printed hot = tune().json()["steadiness"];
  EXPECT_EQ(hot["throttling"].text(), "temperature");
  EXPECT_EQ(hot["clock_mhz"].text(), "[900,900]");
  EXPECT_EQ(hot["steady"].text(), "false");
  surroundings_.environment["STUB_HOT_READINGS"] = "0";
  const Printed cool = tune("affine.json", {"--force"}).json()["steadiness"];
  EXPECT_EQ(cool["throttling"].text(), "");
  EXPECT_EQ(cool["clock_mhz"].text(), "[1800,1800]");
}

TEST_F(Unsteady, ADriverWhoseClockStandsStillIsTimedByTheHostAndSaysSo) {
  for (const std::string fault : {"frozen_clock", "constant_clock"}) {
    use_stub(fault);
    const Printed summary = tune("affine.json", {"--force"}).json();
    EXPECT_EQ(summary["steadiness"]["timer"].text(), "host") << fault;
    EXPECT_GT(summary["best"]["time_ms"].number(), 0.001) << fault;
    EXPECT_TRUE(contains(cltune({"try", "affine.json", "--best"}).out, "HOST CLOCK")) << fault;
  }
}

TEST_F(Unsteady, AFirstLaunchThatIncludesCompilingDismissesNothing) {
  use_variants({"right", "marked"});
  use_stub("slow_first");
  EXPECT_EQ(tune().json()["best"]["parameters"]["variant"].text(), "marked");
}

TEST_F(Unsteady, TheTimeOutHoldsWhereAStatusQueryBlocks) {
  use_variants({"endless"});
  use_stub("blocking_query");
  EXPECT_TRUE(
      contains(trial("affine.json", {"--timeout", "1"}).json()["detail"].text(), "one launch took more than 1 s"));
}

}  // namespace
}  // namespace cltune::harness
