#include "tuning/portfolio.hpp"

#include <algorithm>
#include <set>

#include "tests/fixtures.hpp"

namespace cltune::test {
namespace {

TEST(Portfolio, StartsWithTheAllRounderAndThenCoversWhatThatMisses) {
  const std::vector<Losses> problems{{{width(1), 1}, {width(2), 1.1}, {width(3), 1.01}, {width(4), 3}},
                                     {{width(1), 3}, {width(2), 1.5}, {width(3), 3}, {width(4), 1}}};
  EXPECT_EQ(choose_portfolio(problems, 3), (std::vector{width(2), width(4), width(1)}));
  EXPECT_EQ(choose_portfolio(problems, 8).size(), 4U);
}

TEST(Portfolio, ThePoolTakesEachProblemsBestInTurnAndAnotherKindBeforeANearRepeat) {
  const Losses small{{width(1), 1}, {width(3), 1.01}, {width(2), 1.02}};
  const Losses large{{width(1), 1}, {width(8), 2}, {width(4), 3}};
  EXPECT_EQ(leaders_in_turn({small, large}, 4), (std::vector{width(1), width(8), width(3), width(4)}));
  EXPECT_EQ(leaders_in_turn({small, large}, 9).size(), 5U);
  const auto kind_of = [](const Parameters& parameters) { return parameters == width(2) ? "even" : "odd"; };
  EXPECT_EQ(leaders_in_turn({favouring_variety(small, kind_of)}, 2), (std::vector{width(1), width(2)}));
}

TEST(Portfolio, TheNextSearchGoesBetweenProblemsThatShareNoGoodConfiguration) {
  std::vector<Problem> candidates{{{"n", 30}}, {{"n", 120}}, {{"n", 300}}};
  const Losses narrow{{width(1), 1}, {width(8), 1.3}};
  const Losses wide{{width(1), 1.3}, {width(8), 1}};
  const auto next = [&](const Losses& middle) {
    return least_like(candidates, {{{{"n", 10}}, narrow}, {{{"n", 100}}, middle}, {{{"n", 1000}}, wide}})->at("n");
  };
  EXPECT_EQ(next(narrow), 300);
  EXPECT_EQ(next(wide), 30);
}

TEST(Portfolio, SizesStayInTheirRangesAndLeaveNoWideGap) {
  const SizeRanges ranges{{"h", {0, 3}}, {"w", {100, 100'000}}};
  std::set<std::int64_t> widths;
  for (std::size_t position = 0; position < 20; ++position) {
    const Problem problem = problem_in(ranges, {{"radius", 2}}, position, 5);
    EXPECT_TRUE(problem.at("h") >= 0 && problem.at("h") <= 3 && problem.at("radius") == 2);
    widths.insert(problem.at("w"));
  }
  EXPECT_EQ(*widths.begin(), 100);
  EXPECT_EQ(*widths.rbegin(), 100'000);
  EXPECT_EQ(std::adjacent_find(widths.begin(), widths.end(), [](auto a, auto b) { return 2 * b > 5 * a; }),
            widths.end());
}

}  // namespace
}  // namespace cltune::test
