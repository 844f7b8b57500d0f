#include "db/deletion.hpp"
#include "tests/lookup/stored_results.hpp"

namespace cltune::test {
namespace {

TEST_F(Lookup, BetweenSizesTheTimeIsPredictedFromBothSides) {
  tuned(gpu(), 1000, {{1, 1.0}, {2, 1.05}, {4, 3}});
  tuned(gpu(), 100000, {{4, 100}, {2, 105}, {1, 300}});
  EXPECT_EQ(best(gpu(), 4000), "2 nearest_size");
  EXPECT_EQ(best(gpu(), 1001), "1 nearest_size");
}

TEST_F(Lookup, AConfigurationThatNeedsOneMoreRoundOfWorkgroupsYields) {
  DeviceInfo device = gpu();
  device.limits.compute_units = 10;
  space_ = project_.load(R"j("launch": {"global": ["ceil_div(n, WIDTH)"]})j");
  // WIDTH=4 fills the device once with each 2,560 elements, and WIDTH=1 with each 640.
  tuned(device, 2560, {{4, 1.0}, {1, 1.1}});
  tuned(device, 5120, {{4, 2.0}, {1, 2.2}});
  EXPECT_EQ(best(device, 2600), "1 nearest_size");
  EXPECT_EQ(best(device, 5000), "4 nearest_size");
}

TEST_F(Lookup, AConfigurationThatWasMeasuredAllAroundBeatsASlightlyBetterOneSeenOnce) {
  tuned(gpu(), 1000, {{1, 1.0}, {2, 1.1}});
  tuned(gpu(), 4000, {{4, 4.0}, {2, 4.4}});
  EXPECT_EQ(best(gpu(), 2000), "2 nearest_size");
  EXPECT_EQ(best(gpu(), 1004), "1 nearest_size");
}

TEST_F(Lookup, OneLuckyTimeNearbyDoesNotOutweighAllTheOthers) {
  for (const int n : {920, 960, 1080, 1120}) tuned(gpu(), n, {{1, 1.0}, {2, 1.05}});
  tuned(gpu(), 1016, {{2, 1.0}, {1, 1.02}});
  EXPECT_EQ(best(gpu(), 1020), "1 nearest_size");
}

TEST_F(Lookup, AnOddSizeFollowsOddSizesAndARoundOneRoundSizes) {
  for (const int n : {1000, 1100, 1200}) {
    tuned(gpu(), n, {{4, 1.0}, {1, 1.2}});
    tuned(gpu(), n + 51, {{1, 1.2}, {4, 1.4}});
  }
  EXPECT_EQ(best(gpu(), 1101), "1 nearest_size");
  EXPECT_EQ(best(gpu(), 1152), "4 nearest_size");
}

TEST_F(Lookup, ASizeWithPartTilesFollowsOthersThatHaveThem) {
  for (const int n : {960, 1024, 1088}) {
    tuned(gpu(), n, {{4, 1.0}, {1, 1.2}});
    tuned(gpu(), n + 36, {{1, 1.2}, {4, 1.4}});
  }
  EXPECT_EQ(best(gpu(), 1028), "1 nearest_size");
  EXPECT_EQ(best(gpu(), 1152), "4 nearest_size");
}

TEST_F(Lookup, EachTierYieldsToTheOneAboveIt) {
  space_ = project_.load(std::string(with_default) + R"(, "parameters": {"WIDTH": [1, 2, 4, 8, 16]})");
  tuned(gpu(), 1000, {});
  EXPECT_EQ(best(gpu(), 1000), "1 default");
  tuned(gpu("Acme G2"), 1000, {{2, 1}});
  EXPECT_EQ(best(gpu(), 1000), "2 similar_device");
  tuned(gpu(), 5000, {{4, 2}});
  EXPECT_EQ(best(gpu(), 1000), "4 nearest_size");
  tuned(gpu("Acme G1", "0.9"), 1000, {{8, 3}});
  EXPECT_EQ(best(gpu(), 1000), "8 other_driver");
  tuned(gpu(), 1000, {{16, 4}});
  EXPECT_EQ(best(gpu(), 1000), "16 exact");
}

TEST_F(Lookup, AmongOtherDriversTheLatestCounts) {
  tuned(gpu("Acme G1", "9.0"), 1000, {{1, 1}});
  tuned(gpu("Acme G1", "10.0"), 1000, {{2, 5}});
  EXPECT_EQ(best(gpu("Acme G1", "11.0"), 1000), "2 other_driver");
  EXPECT_EQ(best(gpu("Acme G1", "9.0"), 1000), "1 exact");
}

TEST_F(Lookup, TheNearestSizeIsNearestByRatio) {
  tuned(gpu(), 1000, {{1, 1}});
  tuned(gpu(), 1'000'000, {{4, 1}});
  EXPECT_EQ(best(gpu(), 10'000), "1 nearest_size");
  EXPECT_EQ(best(gpu(), 100'000), "4 nearest_size");
}

TEST_F(Lookup, TheNearestSizeIsNearestByShape) {
  space_ = project_.load(R"("problem": {"m": 1})");
  tuned(gpu(), {{"m", 64}, {"n", 4096}}, {{1, 1}});
  tuned(gpu(), {{"m", 4096}, {"n", 64}}, {{2, 1}});
  EXPECT_EQ(best(gpu(), {{"m", 60}, {"n", 4000}}), "1 nearest_size");
  EXPECT_EQ(best(gpu(), {{"m", 4000}, {"n", 60}}), "2 nearest_size");
}

TEST_F(Lookup, ARunnerUpServesWhereTheWinnerBreaksAConstraint) {
  space_ = project_.load(R"("constraints": ["n % WIDTH == 0"])");
  tuned(gpu(), 1024, {{4, 1}, {2, 2}});
  EXPECT_EQ(best(gpu(), 1000), "4 nearest_size");
  EXPECT_EQ(best(gpu(), 1002), "2 nearest_size");
  EXPECT_EQ(best(gpu(), 1001), "none");
  tuned(gpu(), 7, {{1, 1}});
  EXPECT_EQ(best(gpu(), 1001), "1 nearest_size");
}

TEST_F(Lookup, ARunnerUpServesWhereTheWinnerExceedsTheDevice) {
  space_ = project_.load(R"("launch": {"args": [{"local": "WIDTH * n"}]})");
  tuned(gpu(), 1000, {{4, 1}, {2, 2}});
  EXPECT_EQ(best(gpu(), 20'000), "2 nearest_size");
  DeviceInfo small = gpu("Acme Mini");
  small.limits.local_mem_size = 2000;
  EXPECT_EQ(best(small, 1000), "2 similar_device");
  small.limits.max_work_group_size = 32;
  EXPECT_EQ(best(small, 1000), "none");
}

TEST_F(Lookup, ASizeThatAnArgumentCannotHoldHasNoWinner) {
  space_ = project_.load(R"("launch": {"args": [{"ushort": "n"}]})");
  tuned(gpu(), 1000, {{4, 1}});
  EXPECT_EQ(best(gpu(), 65'536), "none");
}

TEST_F(Lookup, AValueThatLeftTheSpaceIsNotOffered) {
  tuned(gpu(), 1000, {{4, 1}, {2, 2}});
  store_.begin_run(project_.load(R"("parameters": {"WIDTH": [1, 2]})"), gpu(), {{"n", 1000}});
  EXPECT_EQ(best(gpu(), 1000), "2 exact");
}

TEST_F(Lookup, AVariantThatWasWrongAnywhereServesOnlyWhereItWasRightAndThereLast) {
  tuned(gpu(), 1024, {{4, 1}, {2, 2}});
  failed_at(gpu("Bolt B1"), 77, 4, Status::wrong_result);
  EXPECT_EQ(best(gpu(), 1024), "2 exact");
  EXPECT_EQ(best(gpu(), 1000), "2 nearest_size");
  EXPECT_EQ(best(gpu("Acme G2"), 1024), "2 similar_device");
  failed_at(gpu(), 1024, 2, Status::launch_failed);
  EXPECT_EQ(best(gpu(), 1024), "4 exact");
  EXPECT_FALSE(winner("Acme G1", {{"n", 1024}}).verified());
}

TEST_F(Lookup, WhatFailedAtThisVeryProblemIsNotOfferedFromAnother) {
  tuned(gpu(), 1024, {{4, 1}, {2, 2}});
  failed_at(gpu(), 1000, 4, Status::timed_out);
  EXPECT_EQ(best(gpu(), 1000), "2 nearest_size");
  EXPECT_EQ(best(gpu(), 999), "4 nearest_size");
}

TEST_F(Lookup, AHangCountsAtLargerProblemsUntilTheConfigurationPassesThere) {
  tuned(gpu(), 1024, {{4, 1}, {2, 2}});
  failed_at(gpu(), 2000, 4, Status::timed_out);
  EXPECT_EQ(best(gpu(), 5000), "2 nearest_size");
  EXPECT_EQ(best(gpu("Acme G2"), 1024), "4 similar_device");
  tuned(gpu(), 2000, {{4, 2}, {2, 4}});
  EXPECT_EQ(best(gpu(), 5000), "4 nearest_size");
}

TEST_F(Lookup, PassesVouchOnlyForMultiplesOfWhatTheirSizesShare) {
  const auto passed_at = [&](std::int64_t n) {
    store_.begin_run(space_, gpu(), {{"n", n}}).record(width(4), timed(1));
  };
  passed_at(1024);
  EXPECT_EQ(best(gpu(), 2048), "none");
  passed_at(1536);
  EXPECT_EQ(best(gpu(), 2048), "4 nearest_size");
  EXPECT_EQ(best(gpu(), 2000), "none");
  passed_at(999);
  EXPECT_EQ(best(gpu(), 2000), "4 nearest_size");
}

TEST_F(Lookup, AnUntriedDefaultIsRefusedOnceEverythingThatWasTriedIsWrong) {
  space_ = project_.load(with_default);
  failed_at(gpu(), 1000, 4, Status::build_failed);
  EXPECT_EQ(best(gpu(), 500), "1 default");
  failed_at(gpu(), 1000, 2, Status::wrong_result);
  EXPECT_EQ(best(gpu(), 1000), "none");
  EXPECT_EQ(best(gpu(), 500), "none");
}

TEST_F(Lookup, OnlyAChangedCheckClearsAWrongValueAndNothingClearsAnOverrun) {
  failed_at(gpu(), 1000, 4, Status::wrong_result);
  failed_at(gpu(), 1000, 2, Status::out_of_bounds);
  const auto pass_with = [&](const std::string& patch) {
    space_ = project_.load(patch);
    tuned(gpu(), 1000, {{2, 1}, {4, 1.1}, {1, 1.2}});
    return best(gpu(), 1000);
  };
  EXPECT_EQ(pass_with(R"("buffers": {"x": {"fill": 3}})"), "1 exact");
  EXPECT_EQ(pass_with(R"("check": [{"buffer": "y", "expected": "2 * x[i]", "rtol": 0.1}])"), "4 exact");
  EXPECT_EQ(pass_with(""), "1 exact");
}

TEST_F(Lookup, ANewExpectedFileCorrectsTheCheckOnlyIfTheInputsAreTheSame) {
  const auto use_files = [&](const std::string& x, const std::string& y) {
    project_.write("x.bin", x);
    project_.write("y.bin", y);
    space_ =
        project_.load(R"("buffers": {"x": {"fill": {"raw": "x.bin"}}}, "check": [{"buffer": "y", "raw": "y.bin"}])");
  };
  use_files("1", "2");
  failed_at(gpu(), 1000, 4, Status::wrong_result);
  use_files("3", "6");
  tuned(gpu(), 1000, {{4, 1}, {2, 1.1}});
  EXPECT_EQ(best(gpu(), 1000), "2 exact");
  use_files("1", "corrected");
  tuned(gpu(), 1000, {{4, 1}, {2, 1.1}});
  EXPECT_EQ(best(gpu(), 1000), "4 exact");
}

TEST_F(Lookup, AProblemIsCoveredNearATunedOneAndInsideATunedRange) {
  for (const std::int64_t n : {1000, 4000}) tuned(gpu(), n, {{4, 1}});
  const auto is_covered = [&](const DeviceInfo& device, std::int64_t n) {
    return must(look_up(store_.reader(), find_revisions(store_.reader(), "scale"), {device, true, {{"n", n}}}))
        .is_covered;
  };
  EXPECT_TRUE(is_covered(gpu(), 1030));
  EXPECT_FALSE(is_covered(gpu(), 2000));
  db::record_range(store_.connection(), space_, gpu(), CacheMode::cold, {{"n", 1000}}, {{"n", 4000}});
  EXPECT_TRUE(is_covered(gpu(), 2000));
  EXPECT_FALSE(is_covered(gpu(), 5000));
  EXPECT_FALSE(is_covered(gpu("Acme G1", "2.0"), 2000));
}

TEST_F(Lookup, TheDefaultIsNotOfferedWhereItIsInvalidOrOnceItWasWrong) {
  space_ = project_.load(std::string(with_default) + R"(, "constraints": ["n > 10"])");
  tuned(gpu(), 1000, {});
  EXPECT_EQ(best(gpu(), 5), "none");
  failed_at(gpu(), 1000, 1, Status::out_of_bounds);
  EXPECT_EQ(best(gpu(), 2000), "none");
}

TEST_F(Lookup, AnInterruptedRunServesItsFastestVerifiedResult) {
  StoredRun run = store_.begin_run(space_, gpu(), {{"n", 1000}});
  run.record(width(1), timed(3), true);
  run.record(width(2), timed(2), true);
  run.record(width(4), timed(1), false);
  EXPECT_EQ(best(gpu(), 1000), "2 exact");
}

TEST_F(Lookup, AnUnknownDeviceGetsWhatDoesWellEverywhere) {
  tuned(gpu("Acme G2"), 1000, {{1, 1}, {2, 1.1}, {4, 5}});
  tuned(gpu("Bolt B1"), 1000, {{4, 100}, {2, 110}, {1, 500}});
  EXPECT_EQ(best(gpu("Core X"), 1000), "2 similar_device");
  EXPECT_EQ(winner("Core X").get<int>("WIDTH"), 2);
}

TEST_F(Lookup, ADeviceOfTheSameVendorIsTheMostSimilar) {
  tuned(gpu("Acme G2"), 1000, {{1, 1}, {4, 1.1}});
  tuned(gpu("Bolt B1"), 1000, {{4, 1}, {1, 9}});
  EXPECT_EQ(best(gpu("Acme G3"), 1000), "1 similar_device");
}

TEST_F(Lookup, ADeviceOfAnotherTypeYieldsToADefaultThatHasPassedToo) {
  tuned(cpu(), 1000, {{4, 1}});
  EXPECT_EQ(best(gpu(), 1000), "4 similar_device");
  StoredRun run = store_.begin_run(project_.load(with_default), cpu(), {{"n", 1000}});
  EXPECT_EQ(best(gpu(), 1000), "4 similar_device");
  run.record(width(1), timed(2));
  EXPECT_EQ(best(gpu(), 1000), "1 default");
}

TEST_F(Lookup, ColdComesBeforeWarmUnlessAModeIsAskedFor) {
  tuned(gpu(), 1000, {{4, 1}}, CacheMode::warm);
  EXPECT_EQ(best(gpu(), 1000), "4 exact");
  EXPECT_EQ(best(gpu(), 1000, CacheMode::cold), "none");
  tuned(gpu(), 1000, {{2, 9}});
  EXPECT_EQ(best(gpu(), 1000), "2 exact");
  EXPECT_EQ(best(gpu(), 2000, CacheMode::warm), "4 nearest_size");
}

TEST_F(Lookup, ResultsOfAKernelBeforeItsEditAreNotOffered) {
  tuned(gpu(), 1000, {{4, 1}});
  project_.write("scale.cl", std::string(scale_kernel) + "int edited;");
  space_ = project_.load();
  tuned(gpu(), 5, {{2, 1}});
  EXPECT_EQ(best(gpu(), 1000), "2 nearest_size");
}

TEST_F(Lookup, AnEditWithNoCorrectResultDoesNotHideTheWinnersBeforeIt) {
  tuned(gpu(), 1000, {{4, 1}});
  project_.write("scale.cl", std::string(scale_kernel) + "oops");
  space_ = project_.load();
  failed_at(gpu(), 1000, 4, Status::build_failed);
  EXPECT_EQ(best(gpu(), 1000), "4 exact");
  EXPECT_FALSE(winner().matches_source(space_.source));
  for (const auto& tuning : db::deletable_tunings(store_.connection(), "scale")) EXPECT_TRUE(tuning.current);
  tuned(gpu(), 1000, {{2, 1}});
  EXPECT_EQ(best(gpu(), 1000), "2 exact");
}

TEST_F(Lookup, ASlowFinalistDoesNotComeBeforeAFasterResult) {
  space_ = project_.load(R"("constraints": ["n % WIDTH == 0"])");
  tuned(gpu(), 1000, {{4, 1}, {1, 9}});
  StoredRun run = store_.begin_run(space_, gpu(), {{"n", 1000}});
  run.record(width(2), timed(3));
  run.record_trial(width(2), Status::ok, {{"n", 998}});
  EXPECT_EQ(best(gpu(), 1002), "2 nearest_size");
}

TEST_F(Lookup, AnUnknownKeyInTheLaunchIsAnErrorRatherThanAWrongLaunch) {
  tuned(gpu(), 1000, {{2, 1}});
  store_.connection().run_script("UPDATE spaces SET definition = json_set(definition, '$.launch.unheard_of', 1)");
  EXPECT_TRUE(refuses<DatabaseError>([&] { winner(); }, "unheard_of"));
}

}  // namespace
}  // namespace cltune::test
