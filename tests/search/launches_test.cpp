#include <algorithm>
#include <cmath>
#include <set>

#include "search/model/resource_model.hpp"
#include "search/recording.hpp"
#include "space/constraints/enumeration.hpp"
#include "tests/fixtures.hpp"
#include "tuning/planned_launches.hpp"

namespace cltune::test {
namespace {

// 600 rows, in which `group` is 8 to 240 and has no effect on the time, and `tile` counts only if `stage` is 1.
class LaunchedSearch : public ::testing::Test {
 protected:
  static std::vector<NamedResult> make_rows() {
    std::vector<NamedResult> rows;
    for (std::int64_t k = 0; k < 600; ++k) {
      const std::int64_t stage = k / 300;
      const std::int64_t tile = k / 30 % 10;
      rows.push_back({{{"group", 8 * (k % 30 + 1)}, {"stage", stage}, {"tile", tile}},
                      1 + 0.1 * static_cast<double>(stage * (tile + 1)),
                      200});
    }
    return rows;
  }

  static double group_of(const ValueIndices& configuration) { return 8.0 * (configuration[0] + 1); }

  static LaunchKeys keys_of(const ValueIndices& configuration) {
    const std::string build = "tile " + std::to_string(configuration[1] * (configuration[2] + 1));
    return {build, build + " group " + std::to_string(configuration[0])};
  }

  std::vector<Evaluation> search(const Launches& launches, SearchLimits limits, std::uint64_t seed = 1) const {
    const auto strategy = strategy_named("model").make(recording_, seed, {}, launches);
    ProposalQueue proposals(recording_, strategy.get(), limits, {}, launches);
    return replay(recording_, rows_, proposals, capacity_for(3));
  }

  ValueIndices configuration_of(const Evaluation& evaluation) const {
    const auto row = static_cast<std::uint32_t>(evaluation.row);
    return {row % 30, row / 300, row / 30 % 10};
  }

  std::vector<NamedResult> rows_ = make_rows();
  Recording recording_{rows_, "table"};
};

TEST_F(LaunchedSearch, BeginsWithWholeWarpsOnlyOnAGpu) {
  const auto whole_warps = [&](double warp) {
    const Launches launches{.shape_of =
                                [](const ValueIndices& one) {
                                  return LaunchShape{group_of(one), group_of(one), 1e6};
                                },
                            .warp = warp};
    int count = 0;
    for (std::uint64_t seed = 0; seed < 5; ++seed) {
      for (const auto& one : search(launches, {6}, seed)) count += std::fmod(group_of(configuration_of(one)), 32) == 0;
    }
    return count;
  };
  EXPECT_EQ(whole_warps(32), 30);
  EXPECT_LT(whole_warps(0), 26);
}

TEST_F(LaunchedSearch, StillFindsAnOptimumThatBreaksEveryRuleOfThumb) {
  for (std::size_t k = 0; k < rows_.size(); ++k)
    *rows_[k].objective += std::abs(std::log(8.0 * static_cast<double>(k % 30 + 1) / 24));
  const Launches launches{.shape_of =
                              [](const ValueIndices& one) {
                                return LaunchShape{group_of(one), group_of(one), 1e6};
                              },
                          .warp = 32};
  for (std::uint64_t seed = 0; seed < 3; ++seed) {
    const auto is_best = [&](const Evaluation& one) { return rows_[one.row].objective == 1; };
    EXPECT_TRUE(std::ranges::any_of(search(launches, {50}, seed), is_best));
  }
}

TEST_F(LaunchedSearch, SpendsNoBudgetOnLaunchesThatCannotFit) {
  const Launches launches{.shape_of = [](const ValueIndices& one) { return LaunchShape{.fits = group_of(one) <= 64}; }};
  for (const auto& one : search(launches, {30})) EXPECT_LE(group_of(configuration_of(one)), 64);
}

TEST_F(LaunchedSearch, SkipsTwinsUntilNothingElseIsLeft) {
  const auto distinct = [&](const std::vector<Evaluation>& trace) {
    std::set<std::string> keys;
    for (const auto& one : trace) keys.insert(keys_of(configuration_of(one)).twin);
    return keys.size();
  };
  EXPECT_LT(distinct(search({}, {30})), 30U);
  const auto trace = search({.keys_of = keys_of}, {30});
  EXPECT_EQ(distinct(trace), 30U);
  EXPECT_LE(trace.back().built_s, 11 * 0.2 + 1e-9);

  const auto all = search({.keys_of = keys_of}, {.timed = true});
  std::set<std::size_t> rows;
  for (const auto& one : all) rows.insert(one.row);
  EXPECT_EQ(all.size(), rows_.size());
  EXPECT_EQ(rows.size(), rows_.size());
}

TEST_F(LaunchedSearch, GoesOnBesideAnOutlyingBuildAndStillTakesItsResult) {
  const auto strategy = strategy_named("model").make(recording_, 1, {});
  ProposalQueue proposals(recording_, strategy.get(), {.timed = true});
  const std::vector<ValueIndices> batch = proposals.top_up(capacity_for(4));
  const std::string slow = proposals.keys_of(batch[0]).build;
  for (std::size_t k = 1; k < 4; ++k) proposals.hear({proposals.keys_of(batch[k]).build, 1000, /*has_ended=*/true});
  EXPECT_FALSE(proposals.hear({slow, 1500}));
  EXPECT_TRUE(proposals.top_up(capacity_for(4)).empty());
  EXPECT_TRUE(proposals.hear({slow, 2500}));
  EXPECT_EQ(proposals.top_up(capacity_for(4)).size(), 1U);
  EXPECT_FALSE(proposals.hear({slow, 9000}));
  EXPECT_EQ(proposals.answered(), 0U);
  proposals.answer(batch[0], 1, Cost{9500, 1});
  EXPECT_TRUE(proposals.has_a_best());
  EXPECT_TRUE(proposals.top_up(capacity_for(4)).empty());
}

TEST_F(LaunchedSearch, ABudgetDoesNotWaitForBuildsThatNeverEnd) {
  for (std::size_t k = 0; k < rows_.size(); k += 41) rows_[k].build_ms = 1e7;
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    const auto trace = search({}, {30}, seed);
    EXPECT_EQ(trace.size(), 30U);
    EXPECT_LT(trace.back().at_s, 60);
  }
  EXPECT_EQ(search({}, {.timed = true}).size(), rows_.size());
}

TEST(ResourceModel, GivesTheDriversFiguresAndPredictsTheRest) {
  const std::vector<Value> eight{1, 2, 4, 8, 16, 32, 64, 128};
  ResourceModel model({eight, eight});
  const auto numbers_of = [&](const ValueIndices& configuration) {
    std::array<float, ResourceModel::figures> numbers{};
    model.describe(configuration, numbers);
    return numbers;
  };
  for (std::uint32_t k = 0; k < 8; ++k) model.learn({k, 3 * k % 8}, {.registers = 16 + 30 * k, .spill_bytes = 0});
  EXPECT_EQ(numbers_of({7, 0})[0], 0);
  ASSERT_TRUE(model.update());
  EXPECT_GT(numbers_of({7, 0})[0], numbers_of({3, 0})[0] + 0.5);
  EXPECT_GT(numbers_of({3, 0})[0], numbers_of({0, 1})[0] + 0.5);
  EXPECT_EQ(numbers_of({7, 0})[1], 0);
  model.learn({7, 0}, {.registers = 16});
  EXPECT_EQ(numbers_of({7, 0}), numbers_of({0, 0}));
}

TEST(PlannedLaunches, DescribeTheLargestKernelThatIsLaunched) {
  const Project project;
  const Space space = project.load_bare(R"("parameters": {"x": [0, 48, 2048], "y": [2], "big": [0, 1]},
    "variables": {"rows": "96 // x"},
    "launch": [{"kernel": "scale", "groups": [10, "rows + 1"], "local": ["x", "y"], "args": [{"local": "4 * x"}]},
               {"repeat": 3, "steps": [{"kernel": "scale", "if": "big", "global": [4096], "local": [64], "args": []}]}])");
  const Domain domain(Scope(space, space.problem, gpu()));
  const Enumeration enumeration(domain);
  const Launches launches = planned_launches(space, space.problem, gpu(), enumeration, nullptr);
  const auto shape_of = [&](const std::string& values) {
    return launches.shape_of(must(domain.find(parameters(values))));
  };
  const LaunchShape small = shape_of(R"("x": 48, "y": 2, "big": 0)");
  EXPECT_EQ(std::tuple(small.group_size, small.group_width, small.items, small.local_bytes, small.fits),
            std::tuple(96, 48, 2880, 192, true));
  EXPECT_EQ(shape_of(R"("x": 48, "y": 2, "big": 1)").group_size, 64);
  EXPECT_FALSE(shape_of(R"("x": 2048, "y": 2, "big": 0)").fits);
  EXPECT_EQ(shape_of(R"("x": 0, "y": 2, "big": 0)").items, 0);
  EXPECT_EQ(launches.warp, 32);
  EXPECT_EQ(planned_launches(space, space.problem, cpu(), enumeration, nullptr).warp, 0);
}

}  // namespace
}  // namespace cltune::test
