#include "tuning/loop.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "measure/screening.hpp"
#include "space/constraints/enumeration.hpp"
#include "support/stop.hpp"
#include "tests/runners/simulated_runner.hpp"

namespace cltune::test {
namespace {

using namespace std::chrono_literals;

// A configuration is known by the value of its one parameter, v.
using Variants = std::vector<std::int64_t>;

std::int64_t variant(const Parameters& parameters) { return std::get<std::int64_t>(parameters.at("v")); }

// A scripted device, which logs the jobs that it is given.
class Script {
 public:
  std::function<double(std::int64_t)> time_ms = [](std::int64_t v) { return 10 + static_cast<double>(v); };
  std::map<std::int64_t, double> screening_ms;  // Lucky or unlucky times, which the finals do not confirm.
  std::map<std::int64_t, Status> fails;
  std::set<std::int64_t> meets_a_full_disk;
  std::set<std::int64_t> crashes_in_finals;
  std::set<std::pair<std::int64_t, std::int64_t>> wrong_at;  // Pairs (v, n) that fail only in `verify`.
  std::optional<std::size_t> interrupt_after;                // Counts a run's screenings and finals' samples.
  bool newest_first = false;

  Variants screenings;
  Variants finals;
  std::map<std::int64_t, std::size_t> screening_samples;
  std::set<std::pair<std::int64_t, std::int64_t>> verified;

  void begin_run() {
    screenings.clear();
    finals.clear();
  }

  // The space passes v + 1 and n as the launch's two global sizes.
  RunnerAnswer answer(const Job& job) {
    const auto& global = job.plan.chunks.front().steps.front().global;
    const auto v = static_cast<std::int64_t>(global[0]) - 1;
    if (job.task == Task::verify) {
      const auto place = verified.emplace(v, global[1]).first;
      return wrong_at.contains(*place) ? failed(Status::wrong_result, "y differs") : timed(1);
    }
    check_interruption();
    if (job.task == Task::sample)
      return crashes_in_finals.contains(finals.emplace_back(v)) ? failed(Status::crashed) : timed(time_ms(v));
    screenings.push_back(v);
    if (meets_a_full_disk.contains(v)) return EnvironmentFault{"the disk is full"};
    if (fails.contains(v)) return failed(fails[v]);
    std::vector<double> samples;
    while (!screened(samples, job.best_ms)) samples.push_back(screening_ms.contains(v) ? screening_ms[v] : time_ms(v));
    screening_samples[v] = samples.size();
    return Outcome{Metrics{{time_metric, samples}}};
  }

 private:
  void check_interruption() const {
    if (interrupt_after == screenings.size() + finals.size()) throw Interrupted{};
  }
};

class Tuning : public ::testing::Test {
 protected:
  // Tunes v over range(count) at n = 1000, in that order.
  Report tune(int count, const std::string& patch = "", TuningSettings settings = {}) {
    const Space space =
        project_.load_bare(R"("problem": {"n": 1000}, "launch": {"global": ["v + 1", "n"], "local": [1, 1]},
        "parameters": {"v": "range()" +
                           std::to_string(count) + ")\"}," + patch);
    const Domain domain(Scope(space, space.problem, device_));
    const Enumeration enumeration(domain);
    Strings warnings;
    settings.default_configuration = domain.default_configuration(warnings);
    db::RunWriter writer = store_.begin_run(space, device_, space.problem, cache_, settings.timeout_s);
    script_.begin_run();
    SimulatedClock clock;
    SimulatedRunner runner(clock, 2, device_);
    runner.newest_first = script_.newest_first;
    runner.answer = [this](const Job& job) { return script_.answer(job); };
    TimeSheet sheet;
    Scheduler scheduler(space, space.problem, {&runner}, sheet, {.pass_time = [&] { clock.advance(); }});
    return run_tuning_loop(domain, enumeration, *strategy_named("exhaustive").make(enumeration, 0, {}), scheduler,
                           writer, sheet, settings);
  }

  static std::int64_t winner(const Report& report) { return variant(report.ranking.at(0).parameters); }

  Strings stored_winners() {
    return store_.column("SELECT json_extract(parameters, '$.v') FROM winners ORDER BY cache, driver");
  }

  bool raced(std::int64_t v) const { return std::count(script_.finals.begin(), script_.finals.end(), v) > 0; }

  Project project_;
  Store store_;
  Script script_;
  DeviceInfo device_ = gpu();
  CacheMode cache_ = CacheMode::cold;
};

TEST_F(Tuning, MeasuresEverythingOnceAndStoresTheFastest) {
  script_.time_ms = [](std::int64_t v) { return v == 270 ? 2 : 10; };
  const Report report = tune(300, R"("bytes": 8e6, "flops": 1e6)");
  EXPECT_EQ(script_.screenings.size(), 300U);
  EXPECT_EQ(report.measured, 300U);
  EXPECT_EQ(winner(report), 270);
  EXPECT_EQ(report.ranking[0].time_ms, 2);
  EXPECT_DOUBLE_EQ(must(report.ranking[0].gb_per_s), 4);
  EXPECT_DOUBLE_EQ(must(report.ranking[0].gflop_per_s), 0.5);
  EXPECT_EQ(stored_winners(), Strings({"270"}));
}

TEST_F(Tuning, AListFromSlowToFastDoesNotMakeEveryConfigurationALeader) {
  script_.time_ms = [](std::int64_t v) { return std::pow(2.0, 100 - static_cast<double>(v)); };
  EXPECT_EQ(winner(tune(100)), 99);
  EXPECT_EQ(std::set(script_.screenings.begin(), script_.screenings.end()).size(), 100U);
  const auto sampled_once = [](const auto& entry) { return entry.second == 1; };
  EXPECT_GE(std::count_if(script_.screening_samples.begin(), script_.screening_samples.end(), sampled_once), 40);
}

TEST_F(Tuning, ARunThatMayBeCutShortKeepsTheOrderOfTheLists) {
  tune(100, "", {.budget = 5});
  EXPECT_EQ(script_.screenings, Variants({0, 1, 2, 3, 4}));
  tune(100, "", {.time = std::chrono::hours(1), .force = true});
  EXPECT_TRUE(std::is_sorted(script_.screenings.begin(), script_.screenings.end()));
}

TEST_F(Tuning, GoesOnPastEveryKindOfFailure) {
  for (int k = 1; k <= 8; ++k) script_.fails[k - 1] = static_cast<Status>(k);
  const Report report = tune(9);
  EXPECT_EQ(winner(report), 8);
  EXPECT_EQ(report.counts.size(), 9U);
  EXPECT_EQ(report.rejections.size(), 8U);
}

TEST_F(Tuning, HasNoWinnerIfNothingIsCorrectOrValid) {
  script_.fails = {{0, Status::build_failed}, {1, Status::build_failed}};
  EXPECT_TRUE(tune(2, R"("default": {"v": 0})").ranking.empty());
  EXPECT_TRUE(tune(2, R"("constraints": ["v > 5"])").counts.empty());
  EXPECT_EQ(stored_winners(), Strings());
}

TEST_F(Tuning, ASecondRunMeasuresNothingAndNamesTheSameWinner) {
  script_.screening_ms[3] = 9;
  const Report first = tune(12, R"("default": {"v": 11})");
  const Report second = tune(12, R"("default": {"v": 11})");
  EXPECT_EQ(script_.screenings.size() + script_.finals.size(), 0U);
  EXPECT_EQ(second.measured, 0U);
  EXPECT_EQ(second.reused, 12U);
  EXPECT_EQ(winner(second), winner(first));
  EXPECT_EQ(second.ranking.size(), first.ranking.size());
}

TEST_F(Tuning, ResumeSkipsAConfigurationThatCrashed) {
  script_.fails[1] = Status::crashed;
  script_.interrupt_after = 3;
  tune(6);
  script_.interrupt_after.reset();
  const Report report = tune(6);
  EXPECT_EQ(script_.screenings, Variants({3, 4, 5}));
  EXPECT_EQ(report.reused, 3U);
  EXPECT_EQ(report.counts.at(Status::crashed), 1U);
}

TEST_F(Tuning, AFaultOfTheMachineIsReportedButNeverStored) {
  script_.meets_a_full_disk = {0};
  Strings warnings;
  const Report report = tune(3, "", {.on_warning = [&](const std::string& text) { warnings.push_back(text); }});
  EXPECT_EQ(winner(report), 1);
  EXPECT_TRUE(holds(warnings.at(0), "v=0 is left for a later run"));
  EXPECT_EQ(store_.column("SELECT count(*) FROM results"), Strings({"2"}));
  script_.meets_a_full_disk.clear();
  EXPECT_EQ(winner(tune(3)), 0);
  EXPECT_EQ(script_.screenings, Variants({0}));
}

TEST_F(Tuning, ARunThatTheMachineLetsMeasureNothingFailsWithTheCause) {
  script_.meets_a_full_disk = {0, 1};
  EXPECT_TRUE(refuses<DeviceError>([&] { tune(2); }, "the disk is full"));
}

TEST_F(Tuning, ATimeOutIsTriedAgainOnlyWithALongerLimit) {
  script_.fails[0] = Status::timed_out;
  tune(2, "", {.timeout_s = 2});
  script_.fails.clear();
  EXPECT_EQ(winner(tune(2, "", {.timeout_s = 2})), 1);
  EXPECT_EQ(winner(tune(2, "", {.timeout_s = 5})), 0);
  EXPECT_EQ(script_.screenings, Variants({0}));
}

TEST_F(Tuning, AnAddedValueIsMeasuredAloneAndAnEditedKernelAfresh) {
  tune(2);
  tune(3);
  EXPECT_EQ(script_.screenings, Variants({2}));
  project_.write("scale.cl", "edited");
  EXPECT_EQ(tune(3).measured, 3U);
  EXPECT_EQ(store_.column("SELECT count(*) FROM results"), Strings({"6"}));
}

TEST_F(Tuning, AWinnerThatLeftTheSpaceGivesWay) {
  tune(3);
  const Report report = tune(3, R"("constraints": ["v > 0"])");
  EXPECT_EQ(report.reused, 2U);
  EXPECT_EQ(winner(report), 1);
  EXPECT_EQ(stored_winners(), Strings({"1"}));
}

TEST_F(Tuning, TheBudgetCountsOnlyNewMeasurements) {
  tune(10, "", {.budget = 3});
  const Report report = tune(10, "", {.budget = 2});
  EXPECT_EQ(script_.screenings, Variants({3, 4}));
  EXPECT_EQ(report.reused, 3U);
}

TEST_F(Tuning, ForceMeasuresAgainAndKeepsTheOldRowsAsHistory) {
  script_.fails[0] = Status::crashed;
  tune(3);
  script_.fails.clear();
  const Report report = tune(3, "", {.force = true});
  EXPECT_EQ(report.measured, 3U);
  EXPECT_EQ(report.reused, 0U);
  EXPECT_EQ(stored_winners(), Strings({"0"}));
  EXPECT_EQ(store_.column("SELECT count(*) FROM results WHERE superseded"), Strings({"3"}));
}

TEST_F(Tuning, ABudgetedRunIsNeverWorseThanTheDefault) {
  script_.time_ms = [](std::int64_t v) { return v == 77 ? 1 : 17; };
  script_.screening_ms[77] = 50;
  const Report report = tune(100, R"("default": {"v": 77})", {.budget = 10});
  EXPECT_EQ(script_.screenings, Variants({77, 0, 1, 2, 3, 4, 5, 6, 7, 8}));
  EXPECT_EQ(winner(report), 77);
  EXPECT_EQ(must(report.default_timing).time_ms, 1);
}

TEST_F(Tuning, WithNoTimeAtAllOneConfigurationIsStillMeasured) {
  EXPECT_EQ(winner(tune(5, "", {.time = 0s})), 0);
  EXPECT_EQ(script_.screenings, Variants({0}));
}

TEST_F(Tuning, WithNoTimeAtAllTheDefaultIsMeasuredEvenIfItComesLast) {
  script_.newest_first = true;
  EXPECT_EQ(must(tune(5, R"("default": {"v": 2})", {.time = 0s}).default_timing).time_ms, 12);
}

TEST_F(Tuning, AHundredTimesSlowerVariantGetsOneSample) {
  script_.time_ms = [](std::int64_t v) { return v == 1 ? 100 : 1 + static_cast<double>(v); };
  EXPECT_EQ(winner(tune(3)), 0);
  EXPECT_EQ(script_.screening_samples.at(1), 1U);
  EXPECT_FALSE(raced(1));
}

TEST_F(Tuning, TheWinnerComesFromTheFinalsAlone) {
  script_.screening_ms[2] = 9;
  const Report report = tune(3);
  EXPECT_EQ(winner(report), 0);
  EXPECT_EQ(report.ranking.at(2).time_ms, 12);
}

TEST_F(Tuning, FinalistsAreTimedInShuffledRounds) {
  script_.time_ms = [](std::int64_t) { return 1; };
  tune(4);
  ASSERT_GE(script_.finals.size(), 24U);
  std::set<Variants> orders;
  for (auto round = script_.finals.begin(); round != script_.finals.begin() + 24; round += 4) {
    EXPECT_EQ(std::set(round, round + 4).size(), 4U);
    orders.emplace(round, round + 4);
  }
  EXPECT_GT(orders.size(), 2U);
}

TEST_F(Tuning, FinalistsThatCannotBeToldApartAreTies) {
  script_.time_ms = [](std::int64_t v) { return v < 2 ? 10 : 12; };
  const Report report = tune(3);
  ASSERT_EQ(report.ranking.size(), 3U);
  EXPECT_FALSE(report.ranking[0].tied);
  EXPECT_TRUE(report.ranking[1].tied);
  EXPECT_FALSE(report.ranking[2].tied);
}

TEST_F(Tuning, AFinalistThatFailsIsRecordedAndMakesWay) {
  script_.time_ms = [](std::int64_t v) { return 1 + 10 * static_cast<double>(v); };
  script_.crashes_in_finals = {0};
  script_.wrong_at = {{1, 1000}};
  const Report report = tune(3);
  EXPECT_EQ(winner(report), 2);
  EXPECT_EQ(report.measured, 3U);
  EXPECT_EQ(store_.column("SELECT status FROM current_results ORDER BY parameters"),
            Strings({"crashed", "wrong_result", "ok"}));
}

TEST_F(Tuning, AVariantThatIsWrongAtAnotherSizeNeitherWinsNorSetsThePace) {
  script_.time_ms = [](std::int64_t v) { return v == 0 ? 0.01 : 10 + static_cast<double>(v); };
  script_.wrong_at = {{0, 1021}, {2, 1}};
  const Report report = tune(4, R"("check_at": [{"n": 1}, {"n": 1021}])");
  EXPECT_EQ(winner(report), 1);
  EXPECT_GT(script_.screening_samples.at(1), 1U);
  ASSERT_EQ(report.rejections.size(), 2U);
  EXPECT_EQ(report.rejections[0].detail, "at n=1021: y differs");
  EXPECT_EQ(report.rejections[1].detail, "at n=1: y differs");
}

TEST_F(Tuning, AVariantIsNotCheckedWhereItsConstraintsRuleItOut) {
  tune(2, R"("check_at": [{"n": 7}], "constraints": ["v == 1 or n % 8 == 0"])");
  EXPECT_FALSE(script_.verified.contains({0, 7}));
  EXPECT_TRUE(script_.verified.contains({1, 7}));
}

TEST_F(Tuning, AnInterruptionAnywhereLeavesTheBestSoFarThatIsRightAtOtherSizes) {
  script_.wrong_at = {{0, 1}};
  for (const std::size_t after : {3, 8}) {
    script_.interrupt_after = after;
    const Report report = tune(6, R"("check_at": [{"n": 1}])", {.force = true});
    EXPECT_TRUE(report.interrupted);
    EXPECT_EQ(winner(report), 1);
  }
  EXPECT_EQ(store_.column("SELECT count(*) FROM runs WHERE interrupted AND ended_at IS NOT NULL"), Strings({"2"}));
  script_.interrupt_after.reset();
  EXPECT_EQ(tune(6, R"("check_at": [{"n": 1}])").measured, 0U);
  EXPECT_EQ(stored_winners(), Strings({"1"}));
}

TEST_F(Tuning, ProgressIsReportedOnlyOnceAResultIsStored) {
  script_.fails[0] = Status::crashed;
  std::vector<Progress> seen;
  const auto watch = [&](const Progress& progress) {
    db::Connection other(store_.file(), db::Connection::Mode::read);
    EXPECT_EQ(must(other.run("SELECT count(*) FROM results")), static_cast<std::int64_t>(progress.measured));
    seen.push_back(progress);
  };
  tune(10, "", {.budget = 3, .on_progress = watch});
  ASSERT_EQ(seen.size(), 3U);
  EXPECT_FALSE(seen[0].best);
  EXPECT_EQ(must(seen[2].planned), 3U);
  EXPECT_EQ(variant(must(seen[2].best)), 1);
}

TEST_F(Tuning, ResultsThatWaitForACommitAreStoredAndReportedEvenIfTheRunIsCutShort) {
  script_.interrupt_after = 5;
  std::vector<std::int64_t> stored;
  const auto watch = [&](const Progress&) {
    stored.push_back(
        must(db::Connection(store_.file(), db::Connection::Mode::read).run("SELECT count(*) FROM results")));
  };
  EXPECT_EQ(tune(10, "", {.on_progress = watch, .commit_interval = 1000000h}).measured, 5U);
  EXPECT_EQ(stored, std::vector<std::int64_t>(5, 5));
}

TEST_F(Tuning, TenTuningsUnderNoiseEachPickWithinTheStatedErrorOfTheBest) {
  const auto true_ms = [](std::int64_t v) { return 1 + 0.02 * static_cast<double>((v * 7 + 5) % 40); };
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    Random random(seed);
    script_.time_ms = [&](std::int64_t v) {
      return true_ms(v) * (0.95 + 0.1 * random.fraction()) * (random.below(8) == 0 ? 2 : 1);
    };
    device_ = gpu("Acme " + std::to_string(seed));
    const Timing best = tune(40, "", {.seed = seed}).ranking.at(0);
    EXPECT_LE(true_ms(variant(best.parameters)) - 1, best.high_ms - best.low_ms) << "seed " << seed;
  }
}

TEST_F(Tuning, AQuickRunDisplacesAThoroughOneOnlyByBeatingItHeadToHead) {
  tune(20);
  script_.screening_ms[20] = 1;
  EXPECT_EQ(winner(tune(21, "", {.budget = 1})), 0);
  EXPECT_TRUE(raced(0) && raced(20));
  EXPECT_EQ(stored_winners(), Strings({"0"}));

  script_.time_ms = [](std::int64_t v) { return v == 21 ? 1.2 : 10; };
  tune(22, "", {.budget = 1});
  EXPECT_TRUE(raced(0));
  EXPECT_EQ(stored_winners(), Strings({"21"}));
}

TEST_F(Tuning, AnInterruptedRunLeavesTheStoredWinner) {
  tune(2);
  script_.screening_ms[2] = 1;
  script_.interrupt_after = 1;
  tune(4);
  EXPECT_EQ(stored_winners(), Strings({"0"}));
}

TEST_F(Tuning, AfterADriverChangeItStartsFromTheOldTopFew) {
  script_.time_ms = [](std::int64_t v) { return 100 - static_cast<double>(v); };
  tune(50);
  device_ = gpu("Acme G1", "2.0");
  EXPECT_EQ(tune(50, "", {.budget = 5}).reused, 0U);
  EXPECT_EQ(script_.screenings, Variants({49, 48, 47, 46, 0}));
  device_ = gpu("Acme G2");
  tune(50, "", {.budget = 2});
  EXPECT_EQ(script_.screenings, Variants({0, 1}));
}

TEST_F(Tuning, ColdAndWarmResultsAreNeverRankedTogether) {
  tune(2);
  cache_ = CacheMode::warm;
  script_.time_ms = [](std::int64_t v) { return 2 - static_cast<double>(v); };
  EXPECT_EQ(tune(2).measured, 2U);
  cache_ = CacheMode::cold;
  EXPECT_EQ(tune(2).ranking.at(0).time_ms, 10);
  EXPECT_EQ(stored_winners(), Strings({"0", "1"}));
}

}  // namespace
}  // namespace cltune::test
