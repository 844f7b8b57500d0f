#include <cmath>
#include <functional>
#include <numeric>

#include "measure/race.hpp"
#include "measure/screening.hpp"
#include "support/random.hpp"
#include "tests/fixtures.hpp"

namespace cltune::test {
namespace {

using namespace std::chrono_literals;
using Places = std::vector<std::size_t>;

Estimate summary_of_one_to(std::size_t count) {
  std::vector<double> samples(count);
  std::iota(samples.rbegin(), samples.rend(), 1);
  return estimate_median(samples);
}

TEST(Estimate, TheMedianIgnoresAnOutlier) {
  EXPECT_EQ(estimate_median({5}).median, 5);
  EXPECT_EQ(estimate_median({1000, 1, 2}).median, 2);
  EXPECT_EQ(estimate_median({1000, 1, 2, 3}).median, 2.5);
}

TEST(Estimate, TheIntervalHasTheRanksOfTheSignTest) {
  for (const auto& [count, rank] : std::map<std::size_t, double>{{1, 1}, {5, 1}, {8, 1}, {9, 2}, {15, 4}, {100, 40}}) {
    const Estimate summary = summary_of_one_to(count);
    EXPECT_EQ(summary.low, rank) << count;
    EXPECT_EQ(summary.high, static_cast<double>(count) + 1 - rank) << count;
  }
}

TEST(Estimate, TheIntervalStaysSoundForThousandsOfSamples) {
  EXPECT_NEAR(summary_of_one_to(10000).low, 5000 - 1.96 * 50, 1);
}

TEST(Estimate, TheIntervalHoldsTheTrueMedianOfSkewedTimes19TimesIn20) {
  Random random(5);
  const double median = std::log(2.0);
  for (const std::size_t count : {6, 15, 40}) {
    int held = 0;
    for (int trial = 0; trial < 2000; ++trial) {
      std::vector<double> samples(count);
      for (double& sample : samples) sample = -std::log(1 - random.fraction());
      const Estimate summary = estimate_median(samples);
      held += summary.low <= median && median <= summary.high ? 1 : 0;
    }
    EXPECT_GE(held, 1900) << count;
    EXPECT_LE(held, 1970) << count;
  }
}

TEST(Estimate, IntervalsThatTouchAreTied) {
  EXPECT_TRUE(tied({2, 1, 3}, {4, 3, 5}));
  EXPECT_FALSE(tied({2, 1, 3}, {4, 3.1, 5}));
  EXPECT_FALSE(tied({4, 3.1, 5}, {2, 1, 3}));
}

// How many samples screening takes of a configuration whose samples are `time_ms` and up to `spread` more.
std::size_t samples_taken(double time_ms, std::optional<double> best_ms, double spread = 0.1) {
  std::vector<double> samples;
  while (!screened(samples, best_ms)) samples.push_back(time_ms * (1 + (samples.size() % 2 == 0 ? 0 : spread)));
  return samples.size();
}

TEST(Screening, OnlyAFarSlowerFirstLaunchIsHopeless) {
  EXPECT_TRUE(hopeless(100, 1));
  EXPECT_FALSE(hopeless(3, 1));
  EXPECT_FALSE(hopeless(100, std::nullopt));
}

TEST(Screening, ATinyKernelIsForgivenItsWarmUp) { EXPECT_FALSE(hopeless(0.08, 0.005)); }

TEST(Screening, TheFurtherBehindTheFewerSamples) {
  EXPECT_EQ(samples_taken(100, 1), 1U);
  EXPECT_EQ(samples_taken(3, 1), 2U);
  EXPECT_EQ(samples_taken(1.5, 1), 3U);
  EXPECT_EQ(samples_taken(1.1, 1), 7U);
  EXPECT_EQ(samples_taken(100, std::nullopt), 7U);
}

TEST(Screening, ALongLaunchThatAgreesWithTheVerifyingOneNeedsOneSample) {
  EXPECT_TRUE(screened({30}, 29, 30.1));
  EXPECT_FALSE(screened({30}, 29, 31));
  EXPECT_FALSE(screened({3}, 2.9, 3.01));
}

TEST(Screening, SpikesDoNotRuleOutAContender) { EXPECT_FALSE(screened({1, 50, 50}, 1)); }

TEST(Screening, AQuickFirstLaunchShowsThatASlowSampleWasAStall) {
  EXPECT_TRUE(screened({50}, 1, 50));
  EXPECT_FALSE(screened({50}, 1, 1));
}

TEST(Screening, FirstLaunchesAreTrustedOnlyWhileNoneHasIncludedCompiling) {
  FirstLaunches launches;
  EXPECT_FALSE(launches.are_trusted());
  for (int k = 0; k < 3; ++k) launches.add(2.6, 2.4);
  EXPECT_TRUE(launches.are_trusted());
  launches.add(682, 2.4);
  EXPECT_FALSE(launches.are_trusted());
}

TEST(Screening, WarmingTakesAFewLaunchesAndAtMostAMillisecond) {
  EXPECT_EQ(warming_launches(0), 6U);
  EXPECT_EQ(warming_launches(0.4), 2U);
  EXPECT_EQ(warming_launches(3), 0U);
}

TEST(Screening, SteadyOrSlowKernelsNeedFewSamples) {
  EXPECT_EQ(samples_taken(1, 1, 0.001), 3U);
  EXPECT_EQ(samples_taken(3000, 3000), 1U);
}

// `time_ms(finalist, round)` scripts the samples, and each round is said to take `round_time`.
Race run(std::size_t finalists, const std::function<double(std::size_t, int)>& time_ms,
         std::chrono::duration<double> round_time = 1ms, Race::Rules rules = {}) {
  Race race(finalists, rules);
  for (int round = 0; !race.running().empty(); race.end_round(++round * round_time)) {
    for (const std::size_t k : race.running()) race.add(k, time_ms(k, round));
  }
  return race;
}

TEST(Race, DropsFinalistsAsSoonAsTheyAreClearlyBehind) {
  const Race race = run(3, [](std::size_t k, int) { return std::vector{100.0, 1.0, 1.2}.at(k); });
  EXPECT_EQ(race.ranking(), Places({1, 2, 0}));
  EXPECT_EQ(race.rounds_of(0), 2U);
  EXPECT_EQ(race.rounds_of(2), 6U);
  EXPECT_EQ(race.rounds_of(1), 15U);
}

TEST(Race, EqualSteadyFinalistsEndEarlyAndKeepTheirOrder) {
  const Race race = run(3, [](std::size_t, int) { return 1.0; });
  EXPECT_EQ(race.ranking(), Places({0, 1, 2}));
  EXPECT_EQ(race.rounds_of(2), 15U);
}

TEST(Race, APreferredFinalistWinsUnlessItIsShownToBeBehind) {
  Random random(3);
  const auto wins_of_40 = [&](double factor) {
    int wins = 0;
    for (int trial = 0; trial < 40; ++trial) {
      Race race =
          run(8, [&](std::size_t k, int) { return (k == 5 ? factor : 1) * (1 + 0.1 * random.fraction()); }, 1ms, {5});
      race.prefer(5);
      wins += static_cast<int>(race.ranking().front() == 5);
    }
    return wins;
  };
  EXPECT_GE(wins_of_40(1), 36);
  EXPECT_EQ(wins_of_40(1.05), 0);
}

TEST(Race, EqualNoisyFinalistsEndAtTheLimitOfRounds) {
  EXPECT_EQ(run(2, [](std::size_t k, int round) { return 1.0 + (round + static_cast<int>(k)) % 2; }).rounds_of(1),
            100U);
}

TEST(Race, SlowKernelsStillGetEnoughRoundsForAnInterval) {
  EXPECT_EQ(run(
                2, [](std::size_t, int) { return 3000.0; }, 6s)
                .rounds_of(1),
            6U);
}

TEST(Race, FindsAFivePercentLeadUnderNoiseAndSpikes) {
  Random random(9);
  for (int trial = 0; trial < 20; ++trial) {
    const Race race = run(4, [&](std::size_t k, int) {
      return (k == 2 ? 1 : 1.05) * (1 + 0.1 * random.fraction()) * (random.below(10) == 0 ? 5 : 1);
    });
    EXPECT_EQ(race.ranking().front(), 2U) << trial;
  }
}

TEST(Race, AFinalistThatDroppedOutDoesNotWinWhenTheMachineSlowsDownAfterwards) {
  const Race race = run(2, [](std::size_t k, int round) { return (k == 0 ? 1.2 : 1) * (round < 6 ? 1 : 2); });
  EXPECT_EQ(race.ranking(), Places({1, 0}));
}

}  // namespace
}  // namespace cltune::test
