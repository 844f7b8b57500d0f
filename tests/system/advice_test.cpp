#include "db/sqlite.hpp"
#include "support.hpp"

namespace cltune::harness {
namespace {

// An objective stands in for the times, so that nothing here depends on a speed. It is least at WORK=16.
class Advised : public Sandbox {
 protected:
  void SetUp() override {
    Sandbox::SetUp();
    write("k.cl", R"(kernel void k(global int* y, int n) {
      local int staged[WORK];
      staged[0] = 3;
      barrier(CLK_LOCAL_MEM_FENCE);
      if (get_global_id(0) < n) y[get_global_id(0)] = staged[n < 0];
    })");
    write("k.json", R"-({"source": "k.cl", "problem": {"n": 64}, "parameters": {"WORK": [1, 2, 4]},
      "buffers": {"y": {"type": "int", "size": "n", "access": "out"}}, "check": {"buffer": "y", "expected": 3},
      "launch": {"kernel": "k", "global": ["n"], "local": [1], "args": ["y", {"int": "n"}]},
      "objective": "WORK + 256 / WORK + 0 * time_ms"})-");
  }
};

TEST_F(Advised, ARunAdvisesALongerListAndWidensItUntilTheGainEnds) {
  const Printed advice = tune("k.json").json()["advice"];
  ASSERT_EQ(advice.items().size(), 1U);
  EXPECT_EQ(advice[0]["kind"].text() + " " + advice[0]["parameter"].text(), "list_end WORK");
  EXPECT_TRUE(contains(cltune({"run", "k.json", "--cache", "warm"}).out, "Advice:\n  WORK=4 ends its list"));

  const std::string before = read("k.json");
  const Printed widened = tune("k.json", {"--widen"}).json();
  EXPECT_EQ(widened["widened"].text(), R"({"WORK":[1,2,4,8,16,32]})");
  EXPECT_EQ(widened["measured"].number(), 3);
  EXPECT_EQ(widened["reused"].number(), 3);
  EXPECT_EQ(widened["advice"].text(), "[]");
  EXPECT_EQ(cltune({"best", "k", "--json"}).json()["parameters"]["WORK"].text(), "16");
  EXPECT_EQ(read("k.json"), before);
  EXPECT_TRUE(contains(cltune({"run", "k.json", "--cache", "warm"}).err, "WORK=16 is stored with a better result"));
  EXPECT_TRUE(contains(cltune({"run", "k.json", "--cache", "warm", "--widen"}).out, R"("WORK": [1, 2, 4, 8, 16, 32])"));
}

TEST_F(Advised, AValueThatHasFailedIsNotAdvisedAgain) {
  edit("k.cl", "staged[0] = 3;", "staged[0] = WORK < 8 ? 3 : 4;");
  EXPECT_EQ(tune("k.json", {"--widen"}).json()["best"]["parameters"]["WORK"].text(), "4");
  EXPECT_EQ(tune("k.json").json()["advice"].text(), "[]");
}

TEST_F(Advised, WideningKeepsAnExpressionAndTheConstraintsAndNeedsACheck) {
  change(R"-({"parameters": {"WORK": "[n, 2 * n]"}, "constraints": ["WORK >= 32"]})-", "k.json");
  const Printed widened = tune("k.json", {"--widen"}).json();
  EXPECT_EQ(widened["widened"]["WORK"].text(), "[32] + [v for v in ([n, 2 * n]) if v != 32]");
  EXPECT_EQ(widened["best"]["parameters"]["WORK"].text(), "32");
  EXPECT_TRUE(refused(tune("k.json", {"--widen", "--set", "n=8..64"}), 2, "--widen takes single sizes"));
  change(R"({"check": {"buffer": "y", "kernel": "k"}})", "k.json");
  EXPECT_TRUE(refused(tune("k.json", {"--widen"}), 2, "give the space a default"));
  change(R"({"check": null})", "k.json");
  EXPECT_TRUE(refused(tune("k.json", {"--widen"}), 2, "every output needs a check"));
}

TEST_IN_EACH_LANGUAGE(Advised, ResourcesAreShownEverywhereAndSurviveAMerge) {
  change(R"({"parameters": {"WORK": [256]}})", "k.json");
  const Printed tried = trial("k.json").json()["resources"];
  EXPECT_GE(tried["local_bytes"].number(), 1024);
  EXPECT_EQ(tried.text().find("registers") != std::string::npos, target_ != Target::pocl) << tried.text();
  if (target_ != Target::pocl) {
    EXPECT_EQ(tried["occupancy_limit"].text(), "group_size");
  }
  EXPECT_EQ(tune("k.json").json()["best"]["resources"].text(), tried.text());
  ASSERT_TRUE(exited(cltune({"merge", "results.db", "--db", "merged.db"}), 0));
  EXPECT_EQ(cltune({"results", "k", "--json", "--db", "merged.db"}).json()[0]["resources"].text(), tried.text());
  const std::string csv = cltune({"export", "k", "--format", "csv", "-o", "-"}).out;
  EXPECT_TRUE(contains(csv, ",registers,spill_bytes,local_bytes,"));
  EXPECT_TRUE(contains(csv, "," + tried["local_bytes"].text() + ","));
  EXPECT_TRUE(contains(cltune({"try", "k.json", "--cache", "warm"}).out, " bytes of local memory"));
}

TEST_IN_EACH_LANGUAGE(Advised, TryWritesTheCodeAndReplacesNoFileUnasked) {
  ASSERT_TRUE(exited(trial("k.json", {"WORK=2", "--code", "k.out"}), 0));
  EXPECT_TRUE(contains(read("k.out"), target_ == Target::pocl ? "poclbin" : ".entry"));
  EXPECT_TRUE(refused(trial("k.json", {"WORK=2", "--code", "k.out"}), 2, "--force"));
  EXPECT_TRUE(exited(trial("k.json", {"WORK=2", "--code", "k.out", "--force"}), 0));
  EXPECT_TRUE(refused(trial("k.json", {"WORK=2", "--code", "k.cl", "--force"}), 2, "that file exists"));
}

TEST_F(Advised, TheCeilingsAreMeasuredOnceAndReachTheReport) {
  surroundings_.environment.erase("CLTUNE_CEILINGS");
  change(R"({"bytes": "4 * n", "flops": "n", "objective": null,
             "buffers": {"y": {"type": "int", "size": "n", "access": "out"},
                         "unused": {"type": "float", "size": 1, "access": "scratch"}}})",
         "k.json");
  const Printed ceiling = tune("k.json").json()["ceiling"];
  EXPECT_GT(ceiling["share"].number(), 0);
  EXPECT_EQ(count("SELECT count(*) FROM device_ceilings WHERE name IN ('copy_gb_per_s', 'float_gflop_per_s')"), 2);
  EXPECT_TRUE(contains(cltune({"report", "k", "-o", "-"}).out, R"("roof":{"GB/s":)"));
  ASSERT_TRUE(exited(cltune({"merge", "results.db", "--db", "merged.db"}), 0));
  EXPECT_TRUE(contains(cltune({"report", "k", "-o", "-", "--db", "merged.db"}).out, R"("roof":{"GB/s":)"));

  db::Connection(path("results.db"), db::Connection::Mode::write).run("UPDATE device_ceilings SET steady = 1");
  use_stub();
  ASSERT_TRUE(exited(tune("k.json", {"--set", "n=65"}), 0));
  EXPECT_TRUE(lacks(driver_calls(), "launch copy_all"));
  ASSERT_TRUE(exited(tune("k.json", {"--force"}), 0));
  EXPECT_TRUE(contains(driver_calls(), "launch copy_all"));
}

}  // namespace
}  // namespace cltune::harness
