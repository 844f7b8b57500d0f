#include "support.hpp"

namespace cltune::harness {
namespace {

// A launch with few passes takes about 40 ms on two cores. One with many takes sixty times as long.
class LongLaunches : public Sandbox {
 protected:
  void SetUp() override {
    Sandbox::SetUp();
    surroundings_.environment["POCL_MAX_PTHREAD_COUNT"] = "2";
    write("k.cl", R"(kernel void k(global int* y, int count) {
      volatile uint x = 1;
      for (int k = 0; k < count; ++k) x = x * x + 2;
      y[get_global_id(0)] = x & 1;
    })");
    write("k.json", R"({"source": "k.cl", "parameters": {"passes": [8000, 480000]},
      "buffers": {"y": {"type": "int", "size": 4096, "access": "out"}}, "check": {"buffer": "y", "expected": 1},
      "launch": {"kernel": "k", "global": [4096], "local": [4], "args": ["y", {"int": "passes"}]}})");
  }
};

TEST_F(LongLaunches, AHopelessOneIsDismissedByAPartAndIsNeitherExportedNorPreferredInAMerge) {
  ASSERT_TRUE(exited(tune("k.json", {"--whole-launches", "--db", "whole.db"}), 0));
  const Printed run = tune("k.json", {"--strategy", "exhaustive"}).json();
  EXPECT_EQ(run["counts"].text(), R"({"ok":1,"too_slow":1})");
  EXPECT_TRUE(contains(results_by("passes", "k").at("480000")["detail"].text(), "by a part of its grid"));
  EXPECT_EQ(cltune({"export", "k", "--format", "t4", "-o", "-"}).json()["results"].items().size(), 1U);
  EXPECT_EQ(tune("k.json").json()["measured"].number(), 0);
  ASSERT_TRUE(exited(cltune({"merge", "whole.db"}), 0));
  EXPECT_EQ(results_by("passes", "k").at("480000")["status"].text(), "ok");
}

}  // namespace
}  // namespace cltune::harness
