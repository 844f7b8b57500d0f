#include "support.hpp"

namespace cltune::harness {
namespace {

// By the stub's clock, a whole launch takes a tenth of a second for each unit of `id`.
class LongLaunches : public Sandbox {
 protected:
  void SetUp() override {
    Sandbox::SetUp();
    change(R"({"problem": {"n": 1048576}, "parameters": {"variant": ["right"], "id": [2, 100, 3, 1]}})");
    edit("affine.cl", "volatile ", "");  // No grid is cut whose workgroups might communicate.
    use_stub("by_grid");
  }

  Printed tune_in_order(Words flags = {}) const {
    flags.insert(flags.end(), {"--strategy", "exhaustive"});
    return tune("affine.json", flags).json();
  }
};

TEST_F(LongLaunches, AHopelessOneIsDismissedByAPartAndIsNeitherAFailureNorExported) {
  const Printed run = tune_in_order();
  EXPECT_EQ(run["counts"].text(), R"({"ok":3,"too_slow":1})");
  EXPECT_EQ(run["best"]["parameters"]["id"].number(), 1);
  EXPECT_EQ(run["failures"].size(), 0U);
  EXPECT_TRUE(contains(results_by("id").at("100")["detail"].text(), "the whole takes about 10486 ms"));
  EXPECT_EQ(cltune({"export", "affine", "--format", "t4", "-o", "-"}).json()["results"].items().size(), 3U);
  EXPECT_EQ(tune_in_order()["measured"].number(), 0);
}

TEST_F(LongLaunches, ALoopIsDismissedByItsFirstPasses) {
  use_stub("by_passes");
  change(R"({"problem": {"n": 1024}, "parameters": {"variant": ["right"], "id": [200, 10000, 100]},
    "launch": {"repeat": 128, "steps": {"kernel": "right", "global": ["n"], "local": [64],
                                        "args": ["x", "y", {"uint": "n"}, {"int": "id"}]}}})");
  const Printed run = cltune({"run", "affine.json", "--strategy", "exhaustive", "--json"}).json();
  EXPECT_EQ(run["counts"].text(), R"({"ok":2,"too_slow":1})");
  EXPECT_NEAR(run["best"]["time_ms"].number(), 128 * 100, 1000);
}

TEST_F(LongLaunches, ALoopWhoseFirstPassIsEmptyCanBeRehearsed) {
  change(
      R"({"problem": {"n": 64}, "parameters": {"variant": ["right"], "id": [1, 2, 3, 4, 5, 6, 7, 8], "size": [32, 64]},
    "launch": {"repeat": 2, "index": "k", "steps": {"if": "k > 0", "kernel": "right", "global": ["n"], "local": ["size"],
                                                    "args": ["x", "y", {"uint": "n"}, {"int": "id"}]}}})");
  EXPECT_EQ(tune_in_order()["counts"].text(), R"({"ok":16})");
}

// `whole_groups` is wrong at n=1000, which makes it a suspect at every other size.
TEST_F(LongLaunches, ASuspectSetsNoTimeToBeat) {
  change(R"({"parameters": {"variant": ["whole_groups", "right"], "id": [1, 20, 10]},
    "constraints": ["id > 1 if variant == 'right' else id == 1"]})");
  ASSERT_TRUE(exited(tune("affine.json", {"--set", "n=1000"}), 0));
  EXPECT_EQ(tune_in_order()["best"]["parameters"]["id"].number(), 10);
}

TEST_F(LongLaunches, AnEstimateNeverReplacesAWholeLaunch) {
  EXPECT_EQ(tune_in_order({"--whole-launches", "--db", "whole.db"})["counts"].text(), R"({"ok":4})");
  EXPECT_EQ(tune_in_order()["counts"]["too_slow"].number(), 1);
  ASSERT_TRUE(exited(cltune({"merge", "whole.db"}), 0));
  EXPECT_EQ(results_by("id").at("100")["status"].text(), "ok");
  EXPECT_EQ(tune_in_order({"--force"})["counts"].text(), R"({"ok":4})");
}

}  // namespace
}  // namespace cltune::harness
