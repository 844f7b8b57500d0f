#include <algorithm>
#include <cmath>
#include <set>

#include "helpers.hpp"

namespace cltune::array_expr {
namespace {

/// Whether the share of `numbers` below `bound` is within five standard errors of `expected`.
testing::AssertionResult share_below(const Doubles& numbers, double bound, double expected) {
  const auto size = static_cast<double>(numbers.size());
  const double share =
      static_cast<double>(std::count_if(numbers.begin(), numbers.end(), [&](double v) { return v < bound; })) / size;
  if (std::fabs(share - expected) <= 5 * std::sqrt(expected * (1 - expected) / size))
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << share << " are below " << bound << ", not " << expected;
}

TEST(Random, UniformFillsItsInterval) {
  const Doubles numbers = Scope().elements("uniform(-1, 3)", 100'000);
  for (const double bound : {-1.0, -0.9, 0.0, 1.0, 2.9, 3.0}) EXPECT_TRUE(share_below(numbers, bound, (bound + 1) / 4));
}

TEST(Random, NormalHasTheBellCurveIntoItsTails) {
  const Doubles numbers = Scope().elements("normal(10, 2)", 2'000'000);
  for (const double z : {-4.0, -3.0, -2.0, -1.0, -0.1, 0.0, 0.5, 1.5, 3.0, 3.7}) {
    EXPECT_TRUE(share_below(numbers, 10 + 2 * z, std::erfc(-z / std::sqrt(2.0)) / 2));
  }
}

TEST(Random, RandintIncludesBothEnds) {
  const Doubles numbers = Scope().elements("randint(-1, 2)", 1000);
  EXPECT_EQ(std::set(numbers.begin(), numbers.end()), (std::set<double>{-1, 0, 1, 2}));
  EXPECT_TRUE(share_below(Scope().elements("randint(0, 2**64 - 1)", 1000), 0x1p63, 0.5));
  EXPECT_EQ(Scope().error("randint(i, 3)", 10), "randint(a, b) needs a <= b at i = 4");
}

TEST(Random, ANumberDependsOnTheSeedAndTheIndexAlone) {
  Scope scope;
  const Doubles all = scope.elements("uniform(0, 1)", 100'000);
  const Doubles few = scope.elements("uniform(0, 1) if i % 100 // 70 else 0", 100);
  EXPECT_EQ(few[99], all[99]);
  EXPECT_EQ(std::stod(scope.number("uniform(0, 1)")), all[0]);
  EXPECT_EQ(std::set(all.begin(), all.end()).size(), all.size());
  scope.bindings().seed = 1;
  EXPECT_NE(scope.elements("uniform(0, 1)", 1)[0], all[0]);
}

TEST(Random, CallsAndPassesOfALoopAreIndependent) {
  EXPECT_TRUE(share_below(Scope().elements("uniform(0, 1) + uniform(0, 1)", 100'000), 0.5, 0.125));
  EXPECT_TRUE(share_below(Scope().elements("sum(uniform(0, 1) for k in range(2))", 100'000), 0.5, 0.125));
}

TEST(Random, AChainOfComparisonsDrawsItsMiddleOnce) {
  EXPECT_TRUE(share_below(Scope().elements("0.4 < uniform(0, 1) < 0.6", 100'000), 1, 0.8));
}

}  // namespace
}  // namespace cltune::array_expr
