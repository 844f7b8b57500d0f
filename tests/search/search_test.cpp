#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <set>

#include "search/model/failure_model.hpp"
#include "search/model/gaussian_process.hpp"
#include "search/model/scores.hpp"
#include "search/recording.hpp"
#include "tests/fixtures.hpp"
#include "tuning/priors.hpp"

namespace cltune::test {
namespace {

using Rows = std::vector<NamedResult>;
using Landscape = std::function<std::optional<double>(int, int, int, int)>;

// 4,096 rows over four parameters of eight values.
Rows table_of(const Landscape& time_ms) {
  Rows rows;
  for (int k = 0; k < 4096; ++k) {
    const int a = k % 8;
    const int b = k / 8 % 8;
    const int c = k / 64 % 8;
    const int d = k / 512;
    rows.push_back(
        {{{"a", std::int64_t{1} << a}, {"b", std::int64_t{b}}, {"c", c * 0.25}, {"d", "word" + std::to_string(d)}},
         time_ms(a, b, c, d)});
  }
  return rows;
}

// Fastest, at 1 ms, where a = 5, b = 2, c = 6 and d = 3.
std::optional<double> bowl(int a, int b, int c, int d) {
  return 1 + 0.1 * (a - 5) * (a - 5) + 0.05 * (a + b - 7) * (a + b - 7) + 0.2 * std::abs(c - 6) +
         (d == 3 ? 0 : 0.1 + 0.02 * d);
}

struct Search {
  std::string kind = "model";
  std::uint64_t budget = 60;
  std::vector<Rows> priors;

  std::vector<std::size_t> trace(const Rows& rows, std::uint64_t seed) const {
    const Recording recording(rows, "table");
    std::vector<Prior> fitted;
    fitted.reserve(priors.size());
    for (const auto& prior : priors) fitted.push_back(must(make_prior(recording.names(), recording.values(), prior)));
    const auto strategy = strategy_named(kind).make(recording, seed, fitted);
    ProposalQueue proposals(recording, strategy.get(), {budget});
    std::vector<std::size_t> evaluated;
    for (const auto& evaluation : replay(recording, rows, proposals, {16})) evaluated.push_back(evaluation.row);
    return evaluated;
  }

  // The best time, as a mean over some seeds.
  double best_ms(const Rows& rows) const {
    constexpr int seeds = 4;
    double mean = 0;
    for (int seed = 0; seed < seeds; ++seed) {
      double best = 1e9;
      for (const std::size_t k : trace(rows, seed)) best = std::min(best, rows[k].objective.value_or(1e9));
      mean += best / seeds;
    }
    return mean;
  }
};

TEST(Learning, TheModelAndEvolutionFindWhatRandomSearchMisses) {
  const Rows rows = table_of(bowl);
  EXPECT_GT(Search{"random"}.best_ms(rows), 1.15);
  EXPECT_LT(Search{}.best_ms(rows), 1.05);
  EXPECT_LT((Search{"evolutionary", 300}.best_ms(rows)), 1.02);
}

TEST(Learning, TheFirstChoicesFavourPowersOfTwoAndDifferBetweenSeeds) {
  Rows rows;
  for (std::int64_t k = 0; k < 576; ++k) rows.push_back({{{"width", k % 24 + 1}, {"depth", k / 24 + 1}}, 1.0});
  std::set<std::size_t> chosen;
  int powers = 0;
  for (int seed = 0; seed < 10; ++seed) {
    for (const std::size_t row : Search{"model", 6}.trace(rows, seed)) {
      chosen.insert(row);
      powers += std::has_single_bit(row % 24 + 1) ? 1 : 0;
    }
  }
  EXPECT_GT(powers, 30) << "uniform draws would give 12 of the 60";
  EXPECT_GT(chosen.size(), 25U);
}

TEST(Model, SearchesASetInWhichNoParameterVaries) {
  const Rows rows{{{{"width", std::int64_t{4}}, {"kind", "tiled"}}, 1.0}};
  EXPECT_EQ(Search{}.trace(rows, 0), std::vector<std::size_t>{0});
}

TEST(Learning, TheModelKeepsAwayFromWhereConfigurationsFail) {
  const Rows rows = table_of([](int a, int b, int c, int d) { return b >= 4 ? std::nullopt : bowl(a, b, c, d); });
  const auto trace = Search{.budget = 100}.trace(rows, 0);
  EXPECT_LT(std::count_if(trace.begin(), trace.end(), [&](std::size_t k) { return !rows[k].objective; }), 25);
}

TEST(Learning, AnOptimumJustWithinAResourcesLimitIsFound) {
  const Rows rows = table_of([](int a, int b, int c, int d) { return a + c > 11 ? std::nullopt : bowl(a, b, c, d); });
  EXPECT_LT(Search{}.best_ms(rows), 1.05);
}

TEST(FailureModel, LearnsALimitOnAProductAndOneBadValue) {
  std::vector<Value> sizes;
  for (std::int64_t size = 1; size <= 512; size *= 2) sizes.emplace_back(size);
  FailureModel model({sizes, sizes, {"x", "y", "z"}});
  const auto fails = [](const ValueIndices& one) { return one[0] + one[1] > 11 || one[2] == 1; };
  Random random(0);
  const auto draw = [&] {
    const auto below = [&](std::uint64_t count) { return static_cast<std::uint32_t>(random.below(count)); };
    return ValueIndices{below(10), below(10), below(3)};
  };
  model.learn({0, 0, 0}, false);
  model.update();
  EXPECT_EQ(model.chance_of_success({9, 9, 1}), 1);
  for (int k = 0; k < 80; ++k) {
    const ValueIndices one = draw();
    model.learn(one, fails(one));
  }
  model.update();
  int right = 0;
  for (int k = 0; k < 200; ++k) {
    const ValueIndices one = draw();
    right += (model.chance_of_success(one) < 0.5F) == fails(one) ? 1 : 0;
  }
  EXPECT_GT(right, 170);
}

TEST(Learning, FailuresAtRandomDoNotDrownWhatTheSuccessesSay) {
  Random random(0);
  const Rows rows =
      table_of([&](int a, int b, int c, int d) { return random.below(10) < 7 ? std::nullopt : bowl(a, b, c, d); });
  EXPECT_LT(Search{.budget = 100}.best_ms(rows), (Search{"random", 100}.best_ms(rows)) - 0.05);
}

TEST(Priors, SurviveAChangeOfOneParametersValues) {
  const Rows rows{{parameters(R"("a": 3, "w": "old")"), 1.0}, {parameters(R"("a": 30, "w": "older")"), 2.0}};
  const Prior prior = must(make_prior({"a", "w"}, {{std::int64_t{16}, std::int64_t{4}}, {"x", "y"}}, rows));
  EXPECT_EQ(prior.known, std::vector({true, false}));
  EXPECT_EQ(prior.rows.at(0).configuration, ValueIndices({1, 0}));
  EXPECT_EQ(prior.rows.at(1).configuration, ValueIndices({0, 0}));
  const Rows level{{rows[0].parameters, 1.0}, {rows[1].parameters, 1.0}};
  EXPECT_FALSE(make_prior({"a"}, {{std::int64_t{3}, std::int64_t{30}}}, level));
}

TEST(Learning, ASearchOutlastsFailuresAloneEqualTimesAndItsOwnMemory) {
  for (const char* kind : {"model", "evolutionary"}) {
    for (const std::optional<double> time_ms : {std::optional<double>(), std::optional(1.0)}) {
      const auto trace = Search{kind, 400}.trace(table_of([&](int, int, int, int) { return time_ms; }), 0);
      EXPECT_EQ(std::set(trace.begin(), trace.end()).size(), 400U);
    }
  }
}

TEST(Learning, AGoodPriorHelpsAtOnceAndAMisleadingOneFades) {
  const Rows rows = table_of(bowl);
  const Rows similar = table_of([](int a, int b, int c, int d) { return 30 * must(bowl(a, b, c + 1, d)); });
  const Rows opposite = table_of([](int a, int b, int c, int d) { return 1 / must(bowl(a, b, c, d)); });
  // The similar table's own optimum takes 1.2 ms here.
  EXPECT_GT(Search{.budget = 4}.best_ms(rows), 1.5);
  EXPECT_LT((Search{.budget = 4, .priors = {similar}}.best_ms(rows)), 1.25);
  EXPECT_LT((Search{.budget = 80, .priors = {opposite}}.best_ms(rows)), 1.05);
}

TEST(Learning, APriorOfAFewRowsWithoutOneParameterStillHelps) {
  Rows few;
  Random random(1);
  for (auto& row : table_of([](int a, int b, int c, int) { return bowl(a, b, c, 3); })) {
    row.parameters.erase("d");
    if (random.below(50) == 0) few.push_back(row);
  }
  EXPECT_LT((Search{.budget = 12, .priors = {few}}.best_ms(table_of(bowl))), 1.2);
}

TEST(Replay, TheOrderOfRowsAndTheUnitOfTimeChangeNothing) {
  const Rows rows = table_of(bowl);
  Rows other = table_of([](int a, int b, int c, int d) { return 1024 * must(bowl(a, b, c, d)); });
  Random(3).shuffle(other);
  const auto first = Search{}.trace(rows, 5);
  const auto second = Search{}.trace(other, 5);
  for (std::size_t k = 0; k < first.size(); ++k) ASSERT_EQ(rows[first[k]].parameters, other[second[k]].parameters);
}

TEST(Replay, TheTimeOfARowThatWasNotAskedForChangesNothing) {
  Rows rows = table_of(bowl);
  const auto trace = Search{}.trace(rows, 1);
  for (std::size_t k = 0; k < rows.size(); ++k) {
    if (std::count(trace.begin(), trace.end(), k) == 0) rows[k].objective = 1e-3;
  }
  EXPECT_EQ(Search{}.trace(rows, 1), trace);
}

TEST(ProposalQueue, AsksAsFarAheadAsTheStrategyTheWorkersAndTheBudgetAllow) {
  const Recording recording(table_of(bowl), "table");
  const auto first_batch = [&](const std::string& kind, SearchLimits limits, std::size_t width,
                               std::size_t devices = 1) {
    const auto strategy = strategy_named(kind).make(recording, 0, {});
    return ProposalQueue(recording, strategy.get(), limits).top_up({width, devices, width - devices}).size();
  };
  EXPECT_EQ(first_batch("model", {}, 1), 1U);
  EXPECT_EQ(first_batch("model", {100}, 20), 6U);
  EXPECT_EQ(first_batch("model", {100}, 16, 16), 16U);
  EXPECT_EQ(first_batch("model", {}, 20), 20U);
  EXPECT_EQ(first_batch("model", {.timed = true}, 20), 20U);
  EXPECT_EQ(first_batch("random", {}, 1), 256U);
  EXPECT_EQ(first_batch("random", {.budget = 9}, 20), 9U);
}

TEST(Scores, RiseWithSpeed) {
  const std::vector<double> scores = scores_of({2.0, 1.0, 1e9, 2.0});
  EXPECT_GT(scores[1], scores[0]);
  EXPECT_EQ(scores[0], scores[3]);
  EXPECT_GT(scores[0], scores[2]);
}

TEST(Scores, ExpectedImprovementIsPositiveAndFallsWithTheMean) {
  EXPECT_NEAR(expected_improvement(0, 1, 0), 0.39894, 1e-4);
  for (int k = 0; k < 100; ++k) {
    const float mean = -0.25F * static_cast<float>(k);
    EXPECT_GT(expected_improvement(mean, 1, 0), expected_improvement(mean - 0.25F, 1, 0)) << mean;
  }
}

TEST(GaussianProcess, PredictsTheSameWhetherPointsAreWatchedBeforeOrAfterTheObservations) {
  const Covariance covariance = Covariance::initial({0.28, 0.08}, 1);
  const std::vector<float> observed{0, 0, 1, 0.5F, 1, -1, 1, 2, 0};
  const std::vector<float> watched{0.5F, 1, -1, 0.2F, 0, 2};
  const std::vector<std::size_t> slots{0, 1};
  const std::vector<std::optional<double>> targets{-1.0, 1.0, std::nullopt};
  GaussianProcess before(covariance, {}, 3, 2);
  before.watch(slots, watched);
  for (std::size_t k = 0; k < 3; ++k) before.observe(std::span(observed).subspan(3 * k, 3));
  before.set_targets(targets);
  GaussianProcess after(covariance, observed, 3, 2);
  after.set_targets(targets);
  after.watch(slots, watched);
  for (const std::size_t k : slots) {
    EXPECT_NEAR(before.means()[k], after.means()[k], 1e-4);
    EXPECT_NEAR(before.means()[k], after.predict(watched)[k], 1e-4);
    EXPECT_NEAR(before.variances()[k], after.variances()[k], 1e-4);
  }
  EXPECT_NEAR(before.means()[0], 1, 0.1);
  EXPECT_LT(before.variances()[0], 0.05);
}

TEST(GaussianProcess, FittingFindsTheFeatureThatMatters) {
  const Covariance expected = Covariance::initial({0.28, 0.28}, 0);
  Random random(0);
  std::vector<float> points;
  std::vector<double> targets;
  for (int k = 0; k < 40; ++k) {
    points.insert(points.end(), {static_cast<float>(random.fraction()), static_cast<float>(random.fraction())});
    targets.push_back(std::sin(8 * points.back()));
  }
  Covariance fitted = expected;
  fitted.fit(points, targets, expected, 20);
  EXPECT_GT(fitted.logarithms[1], fitted.logarithms[0] + 2);
}

TEST(StoredPriors, AreTheNearestThreeUnderTheSpacesNameAcrossRevisions) {
  const Project project;
  Store store;
  const auto tune = [&](const Space& space, const DeviceInfo& device, std::int64_t n, const Outcome& outcome) {
    StoredRun writer = store.begin_run(space, device, {{"n", n}});
    writer.record(parameters(R"("WIDTH": 2, "local_size": 64)"), outcome, true);
    writer.record(parameters(R"("WIDTH": 16, "local_size": 64)"), timed(0.1), true);  // No longer in the space.
    return writer;
  };
  tune(project.load(R"("name": "another")"), gpu(), 1000, timed(1));
  tune(project.load(), cpu(), 1000, timed(1));
  tune(project.load(), gpu("Acme G2"), 1000, timed(1));
  tune(project.load(), gpu(), 1001, failed(Status::crashed));
  tune(project.load(), gpu(), 2000, timed(1));
  tune(project.load(R"("options": ["-cl-mad-enable"])"), gpu(), 1000, timed(1));
  const Space space = project.load();
  const StoredRun writer = tune(space, gpu(), 1000, timed(1));
  const Domain domain(Scope(space, space.problem, gpu()));
  Strings origins;
  for (const auto& [origin, prior] : stored_priors(domain, writer, false)) {
    origins.push_back(origin);
    EXPECT_EQ(prior.rows.size(), 1U);
  }
  EXPECT_EQ(origins,
            Strings({"on Acme G1 at n=2000", "on Acme G1 at n=1000, of another revision", "on Acme G2 at n=1000"}));
  EXPECT_EQ(stored_priors(domain, writer, true).front().description, "on Acme G1 at n=1000");

  StoredRun thorough = store.begin_run(space, gpu(), {{"n", 1000000}});
  for (const std::int64_t width : {1, 2, 4}) {
    thorough.record({{"WIDTH", width}, {"local_size", std::int64_t{32}}}, timed(static_cast<double>(width)), true);
  }
  EXPECT_EQ(stored_priors(domain, writer, false).front().description, "on Acme G1 at n=1000000");
}

}  // namespace
}  // namespace cltune::test
