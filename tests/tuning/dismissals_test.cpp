#include "tests/tuning/scripted_tuning.hpp"

namespace cltune::test {
namespace {

TEST_F(Tuning, ADismissalIsNoRejectionAndStandsWhileTheBestIsAheadOfItsPart) {
  script_.time_ms = [](std::int64_t v) { return std::vector{2.0, 60.0, 50.0, 6000.0}.at(v); };
  script_.estimates_ms = {{2, 50}, {3, 6000}};
  const RunReport report = tune(4);
  EXPECT_EQ(report.counts.at(Status::too_slow), 2U);
  EXPECT_TRUE(report.rejections.empty());
  EXPECT_EQ(tune(4).measured, 0U);
  EXPECT_EQ(winner(tune(4, R"("constraints": ["v > 0"])")), 2);
  EXPECT_EQ(script_.screenings, Variants({2}));
}

TEST_F(Tuning, WholeLaunchesMeasureWhatAnEarlierRunDismissed) {
  script_.time_ms = [](std::int64_t v) { return std::vector{10.0, 11.0, 500.0}.at(v); };
  script_.estimates_ms = {{2, 500}};
  ASSERT_EQ(tune(3).counts.at(Status::too_slow), 1U);
  EXPECT_EQ(tune(3, "", {.whole_launches = true}).counts, (std::map<Status, std::size_t>{{Status::ok, 3}}));
  EXPECT_EQ(script_.screenings, Variants({2}));
}

TEST_F(Tuning, NoEstimateHidesTheWinnerHoweverFarOffItIs) {
  script_.time_ms = [](std::int64_t v) { return std::vector{100.0, 90.0, 500.0}.at(v); };
  script_.estimates_ms = {{1, 50000}, {2, 500}};
  const RunReport report = tune(3);
  EXPECT_EQ(winner(report), 1);
  EXPECT_EQ(report.counts.at(Status::too_slow), 1U);
}

TEST_F(Tuning, APartThatOutlastsTheBestOnlyBecauseTheDeviceSlowedDownProvesNothing) {
  // The device becomes four times slower as the third screening, which is the proof, begins.
  script_.time_ms = [&](std::int64_t v) {
    return std::vector{100.0, 50.0}.at(v) * (script_.screenings.size() > 2 ? 4 : 1);
  };
  script_.estimates_ms = {{1, 500}};
  EXPECT_EQ(winner(tune(2)), 1);
}

TEST_F(Tuning, ABurstOfOtherWorkLeavesNoMadeUpTimeThatHidesTheWinner) {
  // The last is the best, and does all its work in its first part.
  const std::vector times_ms{130.0, 125.0, 240.0, 245.0, 250.0, 255.0, 65.0};
  script_.estimates_ms = {{1, 131}, {2, 240}, {3, 245}, {4, 250}, {5, 255}, {6, 520}};
  int seen_bursts = 0;
  for (int first = 4; first < 30; ++first) {
    for (const int length : {4, 7, 12, 20}) {
      int launches = 0;
      int slowed_controls = 0;
      script_.time_ms = [&](std::int64_t v) {
        const bool is_slowed = ++launches >= first && launches < first + length;
        slowed_controls += is_slowed && v == 0 && script_.finals.empty() ? 1 : 0;
        return times_ms.at(v) * (is_slowed ? 4 : 1);
      };
      const std::string name = R"("name": "burst_)" + std::to_string(100 * first + length) + '"';
      const RunReport report = tune(7, name);
      if (slowed_controls < 2) continue;  // Nothing tells such a burst from a stall.
      ++seen_bursts;
      EXPECT_EQ(winner(report), 6) << name;
    }
  }
  EXPECT_GT(seen_bursts, 50);
}

}  // namespace
}  // namespace cltune::test
