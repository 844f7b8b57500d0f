#include "tests/drifting_speed.hpp"
#include "tests/tuning/scripted_tuning.hpp"

namespace cltune::test {
namespace {

double own_ms(std::int64_t v) { return 10 + static_cast<double>(v); }

TEST_F(Tuning, ASteadyDeviceGetsFewControlsAndNoSecondLook) {
  const RunReport report = tune(100);
  EXPECT_TRUE(report.steadiness.steady);
  EXPECT_EQ(report.steadiness.measured_again, 0U);
  EXPECT_GT(script_.controls.size(), 3U);
  EXPECT_LT(script_.controls.size(), 34U);
}

TEST_F(Tuning, TwoHiccupsInARowCorrectNothing) {
  script_.time_ms = [&, hiccups = 0](std::int64_t v) mutable {
    return own_ms(v) * (v == 0 && !script_.controls.empty() && hiccups++ < 2 ? 1.2 : 1);
  };
  EXPECT_EQ(tune(40).steadiness.swing, 1);
  EXPECT_EQ(store_.column("SELECT count(*) FROM results WHERE time_ms != round(time_ms)"), Strings{"0"});
}

TEST_F(Tuning, HiccupsInTheControlsOwnScreeningAreNoChangeOfSpeed) {
  script_.time_ms = [launches = 0](std::int64_t v) mutable {
    return own_ms(v) * (++launches <= 7 && launches != 2 ? 1.2 : 1);
  };
  EXPECT_TRUE(tune(40).steadiness.steady);
}

TEST_F(Tuning, TheTrueBestWinsUnderEveryKindOfDriftAndNoLoserIsShownAhead) {
  std::uint64_t seed = 0;
  for (const std::string kind : {"slow_start", "steps", "wave", "stalls"}) {
    for (int trial = 0; trial < 4; ++trial) {
      DriftingSpeed device(kind, ++seed);
      script_.time_ms = [&](std::int64_t v) { return device.launch_ms(static_cast<int>(v)); };
      device_ = gpu("Acme " + std::to_string(seed));
      const RunReport report = tune(24, "", {.seed = seed});
      EXPECT_EQ(winner(report), DriftingSpeed::best_of(seed)) << kind << " " << seed;
      // A run may end before the device has changed for long.
      EXPECT_TRUE(!report.steadiness.steady || device.changed_launches() < 10) << kind << " " << seed;
      const auto faster = [](const Timing& a, const Timing& b) { return a.time_ms < b.time_ms; };
      EXPECT_TRUE(std::is_sorted(report.ranking.begin(), report.ranking.end(), faster));
    }
  }
}

TEST_F(Tuning, WhatASlowStartDismissedIsMeasuredAgain) {
  script_.time_ms = [&](std::int64_t v) { return (v == 3 ? 5 : own_ms(v)) * (script_.screenings.size() <= 4 ? 5 : 1); };
  const RunReport report = tune(20);
  EXPECT_EQ(winner(report), 3);
  EXPECT_DOUBLE_EQ(report.steadiness.swing, 5);
  EXPECT_EQ(
      store_.column("SELECT DISTINCT round(time_ms / (10 + json_extract(parameters, '$.v')), 6) FROM current_results "
                    "WHERE json_extract(parameters, '$.v') > 10"),
      Strings({"1.0"}));
}

TEST_F(Tuning, ResultsFromAHotRunAreComparedFairlyWithLaterOnes) {
  script_.time_ms = [](std::int64_t v) { return 3 * own_ms(v); };
  script_.interrupt_after = 10;
  tune(20);
  script_.interrupt_after.reset();
  script_.time_ms = own_ms;
  const RunReport report = tune(20);
  EXPECT_EQ(winner(report), 0);
  EXPECT_EQ(variant(report.ranking.at(1).parameters), 1);
  EXPECT_TRUE(report.steadiness.steady);
}

TEST_F(Tuning, RepeatsOfAResumedRunSettleOnStoredFinalsOnAnUnsteadyDevice) {
  const auto true_ms = [](std::int64_t v) { return 14 - 0.1 * static_cast<double>(v); };
  script_.time_ms = [&](std::int64_t v) { return true_ms(v) / 2; };
  script_.interrupt_after = 20;
  tune(40);
  script_.interrupt_after.reset();
  script_.time_ms = [&, launches = 0](std::int64_t v) mutable { return true_ms(v) * (++launches % 11 == 0 ? 4 : 1); };
  EXPECT_EQ(winner(tune(40)), 39);
  const RunReport first_repeat = tune(40);
  EXPECT_EQ(winner(first_repeat), 39);
  ASSERT_FALSE(first_repeat.steadiness.steady);
  EXPECT_EQ(winner(tune(40)), 39);
  EXPECT_EQ(script_.finals, Variants());
}

TEST_F(Tuning, AControlThatFailsIsStoredAsFailedAndReplaced) {
  script_.crashes_as_control = {0};
  const RunReport report = tune(30);
  EXPECT_EQ(winner(report), 1);
  EXPECT_EQ(report.counts.at(Status::crashed), 1U);
  EXPECT_NE(script_.controls.back(), 0);
}

TEST_F(Tuning, TwoStallsOfTheDefaultDoNotMakeUpASpeedUp) {
  int stalls = 2;
  script_.time_ms = [&](std::int64_t v) { return v == 0 ? 1.0 : !script_.finals.empty() && stalls-- > 0 ? 27 : 3; };
  EXPECT_DOUBLE_EQ(must(tune(2, R"("default": {"v": 1})").default_timing).time_ms, 3);
}

TEST_F(Tuning, TheIntervalCoversTheSpeedsThatTheRunSaw) {
  script_.time_ms = [&](std::int64_t v) { return own_ms(v) * (script_.finals.empty() ? 1 : 2); };
  const Timing best = tune(12).ranking.at(0);
  EXPECT_DOUBLE_EQ(best.time_ms, 20);
  EXPECT_LE(best.low_ms, 10);
}

}  // namespace
}  // namespace cltune::test
