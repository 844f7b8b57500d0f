#include <filesystem>

#include "support.hpp"

namespace cltune::harness {
namespace {

// The faults are described in driver_stub.cpp.
class Driver : public Sandbox {
 protected:
  // A run that other processes disturb measures more, so a test that counts launches needs one that they did not.
  Printed tune_undisturbed(const std::string& fault) {
    use_stub(fault + " calm_host");
    return tune().json();
  }
};

TEST_F(Driver, ALostContextIsRebuiltAndLaterVariantsAreNotBlamed) {
  change(R"({"parameters": {"id": [0, 1, 2, 3]}, "variables": {"variant": "'marked' if id == 1 else 'right'"}})");
  use_stub("lost_context");
  EXPECT_EQ(tune().json()["counts"].text(), R"({"ok":3,"crashed":1})");
  const Printed culprit = results_by("id").at("1");
  EXPECT_TRUE(contains(culprit["detail"].text(), "the device faulted"));
  EXPECT_EQ(culprit["code"].number(), -36);
}

TEST_F(Driver, AContextLostToAnEarlierConfigurationBlamesNobody) {
  use_variants({"marked", "right"});
  use_stub("late_loss");
  EXPECT_EQ(tune().json()["counts"].text(), R"({"ok":2})");
  EXPECT_GT(occurrences(driver_calls(), "compile"), 1U) << "the worker was never replaced";
}

TEST_F(Driver, AWorkerThatDiesOfAnEarlierConfigurationBlamesNobody) {
  use_variants({"marked", "right"});
  use_stub("late_crash");
  EXPECT_EQ(tune().json()["counts"].text(), R"({"ok":2})");
  EXPECT_GT(occurrences(driver_calls(), "compile"), 1U) << "the worker was never replaced";
}

TEST_F(Driver, ARefusedLaunchIsUnfitAndCostsNoWorker) {
  use_variants({"marked", "right"});
  use_stub("refusal");
  EXPECT_EQ(tune().json()["counts"].text(), R"({"ok":1,"unfit":1})");
  EXPECT_EQ(occurrences(driver_calls(), "compile"), 1U);
  EXPECT_TRUE(contains(results_by("variant").at("marked")["detail"].text(), "CL_OUT_OF_RESOURCES (-5)"));
}

TEST_F(Driver, AnEndBeforeItsStartDoesNotWin) {
  use_variants({"marked", "right"});
  use_stub("reverse_clock");
  const Printed summary = tune().json();
  EXPECT_EQ(summary["counts"].text(), R"({"ok":1,"launch_failed":1})");
  EXPECT_EQ(summary["best"]["parameters"]["variant"].text(), "right");
}

TEST_F(Driver, AHopelessVariantIsLaunchedTwiceOnACpu) {
  use_variants({"right", "marked"});
  EXPECT_EQ(tune_undisturbed("slow_mark")["best"]["parameters"]["variant"].text(), "right");
  EXPECT_EQ(occurrences(driver_calls(), "launch marked"), 2U);
  EXPECT_DOUBLE_EQ(results_by("variant").at("marked")["time_ms"].number(), 100);
}

TEST_F(Driver, AHopelessVariantIsLaunchedOnceOnAGpuWhoseFirstLaunchesWereHonest) {
  change(R"j({"parameters": {"id": "range(4)"}, "variables": {"variant": "'marked' if id == 3 else 'right'"}})j");
  EXPECT_EQ(tune_undisturbed("gpu slow_mark")["counts"].text(), R"({"ok":4})");
  EXPECT_EQ(occurrences(driver_calls(), "launch marked"), 1U);
}

TEST_F(Driver, TimesRatesTiesAndTheSpeedUpComeFromItsClock) {
  change(
      R"({"parameters": {"variant": ["right", "marked"], "id": [0, 1]}, "default": {"variant": "marked", "id": 0}})");
  use_stub("slow_mark");
  const Printed best = tune().json()["best"];
  EXPECT_DOUBLE_EQ(best["time_ms"].number(), 1);
  EXPECT_DOUBLE_EQ(best["interval_ms"][1].number(), 1.01);
  EXPECT_DOUBLE_EQ(best["gb_per_s"].number(), 0.008);
  EXPECT_DOUBLE_EQ(best["speed_up"].number(), 100);
  EXPECT_EQ(best["ties"].size(), 1U);
  EXPECT_TRUE(contains(cltune({"run", "affine.json", "--cache", "warm"}).out, "100.00x speed-up over the default"));
}

TEST_F(Driver, ConfigurationsWithEqualMacrosShareABuild) {
  change(R"-({"parameters": {"variant": ["right"], "id": "range(6)"}, "defines": {"HALF": "id // 3"}})-");
  use_stub();
  EXPECT_EQ(tune().json()["counts"].text(), R"({"ok":6})");
  EXPECT_EQ(occurrences(driver_calls(), "build "), 2U);
}

TEST_F(Driver, AGpuComparesLargeBuffersItselfAndTheHostChecksTheFinalists) {
  change(
      R"-({"problem": {"n": 100000}, "constraints": ["n == 100000"], "parameters": {"variant": ["right"], "id": "range(30)"}})-");
  EXPECT_EQ(tune_undisturbed("gpu slow_mark")["counts"].text(), R"({"ok":30})");
  // Once for each configuration's first launch, once for its last screening sample, once for each reading of the
  // control, and for every sample of the finals.
  const std::int64_t in_finals = count("SELECT count(*) FROM samples WHERE stage = 'finals'");
  const auto in_screening = static_cast<std::int64_t>(occurrences(driver_calls(), "launch compare")) - in_finals;
  EXPECT_TRUE(in_screening > 60 && in_screening <= 71) << in_screening;
  EXPECT_EQ(occurrences(driver_calls(), "map"), count("SELECT count(*) FROM finalists"));  // Of y. A checksum covers x.
}

TEST_F(Driver, AGpusWorkerGoesOnAfterAWrongResultOrAChangedInput) {
  change(R"({"problem": {"n": 100000}, "parameters": {"FAULT": [6, 2, 0, 4]}})", "faults.json");
  use_stub("gpu");
  EXPECT_EQ(tune("faults.json").json()["counts"].text(), R"({"ok":1,"wrong_result":2,"input_modified":1})");
  EXPECT_EQ(results_by("FAULT", "faults").at("0")["status"].text(), "ok");
}

}  // namespace
}  // namespace cltune::harness
