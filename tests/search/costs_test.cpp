#include "search/costs.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "search/recording.hpp"
#include "tests/fixtures.hpp"
#include "tuning/time_left.hpp"

namespace cltune::test {
namespace {

using Table = std::vector<NamedResult>;

// 1,000 rows. `unroll` makes builds slow, and has no effect on the time.
Table table_with_slow_builds() {
  Table rows;
  for (std::int64_t k = 0; k < 1000; ++k) {
    const std::int64_t a = k % 10;
    const std::int64_t b = k / 10 % 10;
    const std::int64_t unroll = k / 100;
    const double time_ms = 1 + 0.1 * static_cast<double>((a - 6) * (a - 6) + std::abs(b - 3));
    rows.push_back({{{"a", a}, {"b", b}, {"unroll", unroll}}, time_ms, 100 * std::pow(1.6, unroll)});
  }
  return rows;
}

struct Simulated {
  std::vector<Evaluation> trace;
  SearchEnd end;
};

Simulated simulate(const Table& rows, const char* kind, SearchLimits limits, Capacity capacity,
                   std::optional<std::chrono::duration<double>> time = {}, std::uint64_t seed = 1) {
  const Recording recording(rows, "table");
  const auto strategy = strategy_named(kind).make(recording, seed, {});
  ProposalQueue proposals(recording, strategy.get(), limits);
  auto trace = replay(recording, rows, proposals, capacity, time);
  return {std::move(trace), proposals.end()};
}

TEST(Costs, PredictBuildsThatWereNeverMadeAndChargeNothingForFinishedOnes) {
  std::vector<Value> ten;
  for (std::int64_t k = 0; k < 10; ++k) ten.emplace_back(k);
  Costs costs({ten, ten}, {true, false}, {.timed = true});
  costs.set_capacity(capacity_for(2));
  EXPECT_EQ(costs.expected_ms({{5, 5}}), 0);
  for (const std::uint32_t unroll : {0, 2, 4, 7, 9}) costs.learn({unroll, unroll}, {100 * std::pow(2, unroll), 1});
  EXPECT_NEAR(costs.expected_ms({{4, 8}}), 1, 0.01);
  const double unbuilt_ms = costs.expected_ms({{8, 0}});
  EXPECT_NEAR(unbuilt_ms, 100 * 256 / 2.0, 4000);
  EXPECT_NEAR(costs.expected_ms(std::vector<ValueIndices>{{8, 0}, {8, 1}}), unbuilt_ms + 1, 0.01);
  EXPECT_GT(costs.price({8, 0}), 2 * unbuilt_ms);
  EXPECT_NEAR(costs.price({9, 0}), costs.price({0, 0}), 0.01);
  Costs of_a_whole_run({ten, ten}, {true, false}, {});
  of_a_whole_run.set_capacity(capacity_for(2));
  for (const std::uint32_t unroll : {0, 2, 4, 7, 9})
    of_a_whole_run.learn({unroll, unroll}, {100 * std::pow(2, unroll), 1});
  EXPECT_NEAR(of_a_whole_run.price({8, 0}), unbuilt_ms, 2);
}

TEST(Costs, WithOnlyABudgetABuildThatWaitsIsFreeButAMeasuredProgramIsNot) {
  const std::vector<Value> four{0, 1, 2, 3};
  Costs costs({four, four}, {true, false}, {.budget = 5});
  costs.learn({0, 0}, {1000, 1});
  costs.learn_build({1, 0}, 1000, /*has_ended=*/true);
  costs.learn_build({2, 0}, 600, /*has_ended=*/false);
  EXPECT_EQ(costs.price({1, 3}), 1);
  EXPECT_GT(costs.price({2, 3}), 1);
  EXPECT_LT(costs.price({2, 3}), costs.price({3, 3}) / 2);
  EXPECT_NEAR(costs.price({0, 3}), costs.price({3, 3}), 0.01);
}

TEST(TimeLeft, FollowsTheCostsButKeepsWhatTheyLeaveOut) {
  using Seconds = TimeLeft::Seconds;
  EXPECT_DOUBLE_EQ(TimeLeft::next_pace(Seconds(30), Seconds(10), Seconds(1)).count(), 21);
  EXPECT_DOUBLE_EQ(TimeLeft::next_pace(Seconds(5), Seconds(10), Seconds(40)).count(), 20);
}

TEST(Costs, ASearchAvoidsSlowBuildsThatGainNothing) {
  const Table rows = table_with_slow_builds();
  const auto built_s = [&](const char* kind, bool timed) {
    return simulate(rows, kind, {40, timed}, {}).trace.back().built_s;
  };
  EXPECT_LT(built_s("model", true), built_s("random", true) / 1.5);
  EXPECT_LT(built_s("model", false), built_s("random", false) / 1.5);
}

TEST(SpareBuilders, ShortenASearchWithABudgetAndSpendNoneOfIt) {
  Table rows = table_with_slow_builds();
  for (auto& row : rows) row.build_ms = 1000;
  const auto total_s = [&](bool may_build_in_vain) {
    Capacity capacity = capacity_for(15);
    capacity.may_build_in_vain = may_build_in_vain;
    double sum_s = 0;
    for (std::uint64_t seed = 1; seed <= 5; ++seed) {
      const auto [trace, end] = simulate(rows, "model", {40}, capacity, {}, seed);
      EXPECT_EQ(trace.size(), 40U);
      EXPECT_EQ(end, SearchEnd::budget);
      sum_s += trace.back().at_s;
    }
    return sum_s;
  };
  EXPECT_LT(total_s(true), total_s(false) / 1.15);
}

TEST(SpareBuilders, NeverCostTheDefaultItsPlaceInTheBudget) {
  Table rows = table_with_slow_builds();
  rows.front().build_ms = 1e7;
  const Recording recording(rows, "table");
  for (const std::uint64_t budget : {1, 7, 30}) {
    const auto strategy = strategy_named("model").make(recording, 1, {});
    ProposalQueue proposals(recording, strategy.get(), {budget});
    proposals.start_with(recording.at(0));
    const auto trace = replay(recording, rows, proposals, capacity_for(15));
    EXPECT_EQ(trace.size(), budget);
    EXPECT_EQ(trace.back().row, 0U);
  }
}

TEST(PromisingFirst, MeetsTheOptimumEarlyAndStillMeasuresEverything) {
  Table rows = table_with_slow_builds();
  rows.resize(200);
  const auto trace = simulate(rows, "promising_first", {}, capacity_for(2)).trace;
  std::set<std::size_t> measured;
  for (const auto& evaluation : trace) measured.insert(evaluation.row);
  EXPECT_EQ(measured.size(), rows.size());
  EXPECT_EQ(trace.size(), rows.size());
  const auto is_optimum = [&](const Evaluation& one) { return rows[one.row].objective == 1; };
  EXPECT_TRUE(std::any_of(trace.begin(), trace.begin() + 30, is_optimum));
  // A quick build can overtake a slow one, so the lists' order shows among rows whose builds take the same time.
  std::map<Value, std::vector<Parameters>> by_unroll;
  for (const auto& evaluation : std::span(trace).subspan(120))
    by_unroll[rows[evaluation.row].parameters.at("unroll")].push_back(rows[evaluation.row].parameters);
  for (const auto& entry : by_unroll) EXPECT_TRUE(std::is_sorted(entry.second.begin(), entry.second.end()));
}

TEST(Costs, AWholeRunBeginsItsSlowBuildsFirstButATimedOneDoesNot) {
  Table rows;
  for (std::int64_t k = 0; k < 200; ++k)
    rows.push_back({{{"a", k / 10}, {"unroll", k % 10}}, 1, 100 * std::pow(1.6, k % 10)});
  double shared_s = 0;
  for (const auto& row : rows) shared_s += row.build_ms.value_or(0) / 1000 / 15;
  const auto whole = simulate(rows, "exhaustive", {}, capacity_for(15)).trace;
  EXPECT_EQ(whole.size(), rows.size());
  EXPECT_LT(whole.back().at_s, 1.03 * shared_s);
  EXPECT_GT(simulate(rows, "exhaustive", {.timed = true}, capacity_for(15)).trace.back().at_s, 1.1 * shared_s);
}

TEST(SimulatedClock, BuildersWorkSideBySideAndAQuickBuildOvertakesASlowOne) {
  const auto row = [](std::int64_t id, double build_ms) { return NamedResult{{{"id", id}}, 10, build_ms}; };
  const Table rows{row(0, 5000), row(1, 1000), row(2, 1000)};
  const auto [trace, end] = simulate(rows, "exhaustive", {}, capacity_for(2));
  ASSERT_EQ(trace.size(), 3U);
  EXPECT_EQ(end, SearchEnd::complete);
  EXPECT_EQ(trace[0].row, 1U);
  EXPECT_DOUBLE_EQ(trace[1].at_s, 2.03);
  EXPECT_DOUBLE_EQ(trace[1].built_s, 4.03);
  EXPECT_DOUBLE_EQ(trace[2].at_s, 5.03);
  const Simulated cut = simulate(rows, "exhaustive", {.timed = true}, capacity_for(2), std::chrono::seconds(2));
  EXPECT_EQ(cut.trace.size(), 2U);
  EXPECT_EQ(cut.end, SearchEnd::time);
  EXPECT_EQ(simulate(rows, "exhaustive", {2}, {}).end, SearchEnd::budget);
}

TEST(SimulatedClock, OutlastsATimeThatOverflowsIt) {
  const Table rows{{{{"id", std::int64_t{0}}}, 1e308}, {{{"id", std::int64_t{1}}}, 1.0}};
  EXPECT_EQ(simulate(rows, "exhaustive", {}, {}).trace.size(), 2U);
}

TEST(AutoStop, EndsASearchThatNoLongerGainsAndNoOther) {
  const auto results_when_each_gains = [](double gain) {
    Table rows;
    for (std::int64_t k = 0; k < 600; ++k) rows.push_back({{{"id", k}}, std::pow(1 - gain, k)});
    return simulate(rows, "exhaustive", {.auto_stop = true}, {});
  };
  EXPECT_EQ(results_when_each_gains(1e-5).trace.size(), ProposalQueue::least_patience + 1);
  EXPECT_EQ(results_when_each_gains(1e-5).end, SearchEnd::auto_stop);
  EXPECT_EQ(results_when_each_gains(1e-3).trace.size(), 600U);  // Small gains add up.
}

TEST(AutoStop, WaitsLongerForAFirstCorrectResultButNotForEver) {
  Table rows;
  for (std::int64_t k = 0; k < 1500; ++k) rows.push_back({{{"id", k}}});
  const auto results = [&] { return simulate(rows, "exhaustive", {.auto_stop = true}, {}).trace.size(); };
  EXPECT_EQ(results(), ProposalQueue::patience_without_a_best);
  rows[299].objective = 1;
  EXPECT_EQ(results(), 300 + 300 / 2);
}

}  // namespace
}  // namespace cltune::test
