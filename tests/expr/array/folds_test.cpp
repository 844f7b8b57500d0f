#include <cmath>
#include <thread>

#include "helpers.hpp"

namespace cltune::array_expr {
namespace {

using testing::IsSubstring;

TEST(Folds, AWholeArrayFoldsToOneNumber) {
  Scope scope = counting(300'000);
  EXPECT_EQ(scope.number("sum(x)"), "44999850000.0");
  EXPECT_EQ(scope.number("sum(abs(v - 1) for v in x)"), "44999550002.0");
  EXPECT_EQ(scope.number("sum(x[k] * x[n - 1 - k] for k in range(n))"), "4499955000100000.0");
  EXPECT_EQ(scope.number("max(x) - min(v for v in x if v > 70000)"), "229998.0");
  EXPECT_EQ(scope.number("len([v for v in x if v % 3 == 0])"), "100000");
  EXPECT_EQ(scope.number("all(v >= 0 for v in x) and 299999 in x"), "True");
  EXPECT_EQ(scope.number("prod(v for v in x if 0 < v < 6)"), "120.0");
}

TEST(Folds, ALongSumStaysAccurate) {
  // Added from left to right, these would be wrong from the eleventh digit on.
  Scope scope = Scope().with("x", ScalarType::f64, Doubles(3'000'000, 0.1));
  EXPECT_NEAR(std::stod(scope.number("sum(x)")), 300'000, 1e-9);
}

TEST(Folds, AnInfiniteSumIsNotNan) { EXPECT_EQ(counting(5000).number("sum(1 / v for v in x)"), "inf"); }

TEST(Folds, MinAndMaxPassOverNan) {
  EXPECT_EQ(Scope().with("x", ScalarType::f64, Doubles{NAN, 2, NAN, 1}).number("max(x) + min(x)"), "3.0");
}

TEST(Folds, ASeriesTooLongForTheScalarEvaluatorIsSummed) {
  EXPECT_EQ(Scope().number("1 + sum(k % 4 for k in range(2 * 10**7))"), "30000001");
}

// If each element ran its own loop, these expressions would exceed the limit on work.
TEST(Folds, WhatIsTheSameForEveryElementIsComputedOnce) {
  const std::size_t n = 5'000'000;
  Scope scope = counting(n);
  EXPECT_EQ(scope.elements("x[i] / max(x)", n).back(), 1);
  EXPECT_EQ(scope.elements("sum(x[k] for k in range(i + 1))", n),
            tabulate<double>(n, [](std::size_t k) { return k * (k + 1) / 2; }));
}

TEST(Folds, ARunningTotalRaisesOnlyWhereItIsReached) {
  EXPECT_EQ(counting(100).elements("sum(x[k] for k in range(2 * i)) if i <= 50 else -1", 100)[50], 4950);
  EXPECT_EQ(counting(100).error("sum(x[k] for k in range(2 * i))", 100),
            "index 100 is out of range for 'x' (100 elements) at i = 51");
}

template <class T>
void expect_matrix_product(std::size_t n, ScalarType type) {
  const auto a = tabulate<T>(n * n, [](std::size_t k) { return k * k % 11; });
  const auto b = tabulate<T>(n * n, [](std::size_t k) { return k * 7 % 13; });
  const std::size_t size = std::min<std::size_t>(n * n, 40'000);
  const Doubles expected = tabulate<double>(size, [&](std::size_t i) {
    T sum = 0;
    for (std::size_t k = 0; k < n; ++k) sum += a[i / n * n + k] * b[k * n + i % n];
    return sum;
  });
  Scope scope = Scope().with("n", n).with("a", type, a).with("b", type, b);
  EXPECT_EQ(scope.elements("sum(a[i // n * n + k] * b[k * n + i % n] for k in range(n))", size), expected) << n;
  scope.with("t", type, scope.elements<T>("b[i % n * n + i // n]", n * n, type));
  EXPECT_EQ(scope.elements("sum(t[i % n * n + k] * a[i // n * n + k] for k in range(n))", size), expected) << n;
}

TEST(Folds, AMatrixProductIsRightAtEverySizeAndLayout) {
  for (const std::size_t n : {1, 7, 64, 131, 203}) expect_matrix_product<float>(n, ScalarType::f32);
  expect_matrix_product<double>(150, ScalarType::f64);
  expect_matrix_product<std::int32_t>(150, ScalarType::i32);
}

TEST(Folds, ClausesNest) {
  EXPECT_EQ(counting(4).elements("sum(x[b] for a in range(i + 1) if a != 1 for b in range(a, n))", 4),
            (Doubles{6, 6, 11, 14}));
  EXPECT_EQ(counting(4).elements("sum(d[1] * x[i + d[0]] for d in [(0, 1), (1, 10)])", 3), (Doubles{10, 21, 32}));
  EXPECT_EQ(counting(4).elements("max(w for w in [v - i for v in x])", 2), (Doubles{3, 2}));
}

TEST(Folds, TheExtremeOfNothingRaises) {
  EXPECT_EQ(counting(4).error("max(v for v in x if v > i)", 4), "max() of an empty list at i = 3");
  EXPECT_EQ(counting(4).error("min(v for v in x if v < 0)", 4), "min() of an empty list");
}

TEST(Folds, AnyDoesNotLookPastItsAnswer) {
  Scope scope = counting(100'000);
  EXPECT_EQ(scope.number("any(x[k] == n - 2 for k in range(10 * n))"), "True");
  EXPECT_THROW(scope.number("any(x[k] < 0 for k in range(10 * n))"), expr::Error);
  EXPECT_EQ(scope.elements("all(x[k] < i for k in range(10 * n))", 5000), Doubles(5000, 0));
}

TEST(Folds, ASortedArrayCanBeIndexed) {
  const std::size_t n = 200'003;
  EXPECT_EQ(counting(n).elements("sorted(x[k * 7919 % n] for k in range(n))[i]", n), counting(n).elements("i", n));
  EXPECT_PRED_FORMAT2(IsSubstring, "the same for every element", counting(3).error("sorted(v * i for v in x)[0]", 3));
  EXPECT_PRED_FORMAT2(IsSubstring, "too long to be sorted",
                      counting(3).error("sorted(x[0] for k in range(10**12))[0]", 3));
}

TEST(Folds, HopelessWorkIsRefused) {
  for (const char* text : {"sum(x[0] * k for k in range(10**15))", "sum(x[0] * i * k for k in range(10**8))",
                           "sum(i * a * b for a in range(10**4) for b in range(10**4))",
                           "sum(x[0] * a * b for a in range(10**8) for b in range(a))",
                           "sum(i * k for k in range(i * 1000))", "sum(k for k in range(10**15))"}) {
    EXPECT_PRED_FORMAT2(IsSubstring, "too much work", counting(1).error(text, 1'000'000)) << text;
  }
}

TEST(Folds, TooManyLoopsAreRefused) {
  std::string text = "0";
  for (int k = 0; k < 64; ++k) text += " + sum(x)";
  EXPECT_PRED_FORMAT2(IsSubstring, "too many loops", counting(3).error(text, 1));
}

TEST(Folds, AStopRequestEndsALongLoop) {
  for (const char* text : {"sum(x[0] * k for k in range(10**12))", "sum(i ^ k for k in range(10**8))"}) {
    std::atomic<bool> flag{false};
    Scope scope = counting(1);
    scope.bindings().stop = Stop(&flag);
    const std::jthread stopper([&] {
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
      flag = true;
    });
    EXPECT_THROW(scope.elements(text, 50'000), Interrupted) << text;
  }
}

}  // namespace
}  // namespace cltune::array_expr
