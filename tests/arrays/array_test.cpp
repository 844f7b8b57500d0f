#include <bit>
#include <cmath>
#include <limits>

#include "arrays/compare.hpp"
#include "arrays/shared_array.hpp"
#include "support/random.hpp"
#include "tests/fixtures.hpp"

namespace cltune::test {
namespace {

using Indices = std::vector<std::uint64_t>;

constexpr float inf = std::numeric_limits<float>::infinity();
constexpr float nan = std::numeric_limits<float>::quiet_NaN();
constexpr std::uint32_t poison = 0x7fc12345;
constexpr std::size_t several_pieces = 600'000;

template <class T>
ArrayView view(ScalarType type, const std::vector<T>& scalars) {
  return {type, scalars.data(), scalars.size()};
}

template <class T>
Mismatches differ(ScalarType type, const std::vector<T>& actual, const std::vector<T>& expected, Tolerance tolerance,
                  std::size_t width = 1) {
  return compare(view(type, actual), view(type, expected), tolerance, width, poison);
}

Indices wrong_floats(const std::vector<float>& actual, const std::vector<float>& expected, Tolerance tolerance = {}) {
  return differ(ScalarType::f32, actual, expected, tolerance).first;
}

double fold_floats(const std::vector<float>& scalars, Reduction reduction, std::size_t width = 1) {
  return std::bit_cast<double>(fold(view(ScalarType::f32, scalars), reduction, width));
}

TEST(Half, EveryNumberSurvivesTheRoundTrip) {
  for (std::uint32_t bits = 0; bits <= 0xffff; ++bits) {
    const float number = to_float(Half{static_cast<std::uint16_t>(bits)});
    ASSERT_EQ(std::isnan(number), (bits & 0x7fff) > 0x7c00) << bits;
    ASSERT_TRUE(std::isnan(number) ? std::isnan(to_float(to_half(number))) : to_half(number).bits == bits) << bits;
  }
}

TEST(Half, RoundsToTheNearestWithTiesToEven) {
  for (std::uint16_t bits = 0; bits < 0x7bff; ++bits) {
    const double middle = (double{to_float(Half{bits})} + to_float(Half{static_cast<std::uint16_t>(bits + 1)})) / 2;
    ASSERT_EQ(to_half(middle).bits, bits + bits % 2);
    ASSERT_EQ(to_half(std::nextafter(middle, 0)).bits, bits);
    ASSERT_EQ(to_half(std::nextafter(middle, 1e6)).bits, bits + 1);
  }
}

TEST(Half, SpansTheRangeOfBinary16) {
  EXPECT_EQ(to_float(Half{0x3c00}), 1);
  EXPECT_EQ(to_float(Half{0x0001}), 0x1p-24F);
  EXPECT_EQ(to_float(to_half(65519)), 65504);
  EXPECT_EQ(to_float(to_half(-65520)), -inf);
}

TEST(ElementType, EveryNameReadsBack) {
  EXPECT_EQ(element_type_names().size(), 72U);
  for (const auto& name : element_type_names()) EXPECT_EQ(name_of(must(parse_element_type(name))), name);
  for (const char* name : {"float1", "float5", "bool", "size_t", ""}) EXPECT_FALSE(parse_element_type(name)) << name;
}

TEST(ElementType, AThreeVectorIsPaddedToFour) {
  EXPECT_EQ(must(parse_element_type("float3")).bytes(), 16U);
  EXPECT_EQ(must(parse_element_type("half8")).bytes(), 16U);
  EXPECT_EQ(must(parse_element_type("ulong16")).bytes(), 128U);
}

TEST(Compare, TheToleranceIsInclusiveAndScalesWithTheExpectedValue) {
  EXPECT_EQ(wrong_floats({11, 5, 11.5F, 4.5F}, {8, 8, 8, 8}, {.rtol = 0.25, .atol = 1}), Indices({2, 3}));
  EXPECT_EQ(wrong_floats({0, 1}, {1, 0}, {.rtol = 1}), Indices({1}));
}

TEST(Compare, AnInfinityPassesOnlyAgainstItself) {
  EXPECT_EQ(wrong_floats({inf, -inf, 1, inf}, {inf, inf, inf, 1}, {1e300, 1e300}), Indices({1, 2, 3}));
}

TEST(Compare, ANanPassesOnlyAgainstANan) {
  EXPECT_EQ(wrong_floats({nan, nan, 1}, {-nan, 1, nan}, {1e300, 1e300}), Indices({1, 2}));
}

TEST(Compare, PoisonNeverPassesForAnExpectedNan) {
  const auto unwritten = std::bit_cast<float>(poison);
  EXPECT_EQ(wrong_floats({unwritten, unwritten, nan}, {nan, unwritten, unwritten}), Indices({0, 1}));
}

TEST(Compare, TheSignOfZeroCountsOnlyBitForBit) {
  const std::vector<float> actual{-0.0F, nan};
  const std::vector<float> expected{0.0F, nan};
  EXPECT_EQ(wrong_floats(actual, expected), Indices());
  EXPECT_EQ(compare_bits(view(ScalarType::f32, actual), view(ScalarType::f32, expected), 1).first, Indices({0}));
}

TEST(Compare, TellsNeighbouring64BitIntegersApart) {
  using Limits = std::numeric_limits<std::int64_t>;
  const auto exact = default_tolerance(ScalarType::i64);
  const std::vector<std::int64_t> actual{Limits::max(), Limits::min(), 7};
  EXPECT_EQ(differ(ScalarType::i64, actual, {Limits::max() - 1, Limits::max(), 7}, exact).first, Indices({0, 1}));
  EXPECT_EQ(differ<std::uint64_t>(ScalarType::u64, {~0ULL, 0, 5}, {~0ULL - 1, ~0ULL, 3}, {.atol = 1}).first,
            Indices({1, 2}));
}

TEST(Compare, HalvesAreComparedByValue) {
  EXPECT_EQ(differ<Half>(ScalarType::f16, {to_half(1.001), to_half(1.01)}, {to_half(1), to_half(1)},
                         default_tolerance(ScalarType::f16))
                .first,
            Indices({1}));
}

TEST(Compare, SkipsThePaddingOfThreeVectorsOnly) {
  const std::vector<int> actual{1, 2, 3, 99, 5, 6, 0, 99};
  const std::vector<int> expected{1, 2, 3, 4, 5, 6, 7, 8};
  EXPECT_EQ(differ(ScalarType::i32, actual, expected, {}, 3).first, Indices({6}));
  EXPECT_EQ(differ(ScalarType::i32, actual, expected, {}, 4).first, Indices({3, 6, 7}));
}

TEST(Compare, CountsEveryMismatchAndListsTheFirstSixteen) {
  const std::vector<float> expected(several_pieces, 1);
  std::vector<float> actual = expected;
  Indices first;
  for (std::size_t k = 29'999; k < actual.size(); k += 30'000) {
    actual[k] = first.empty() ? inf : 4;
    if (first.size() < 16) first.push_back(k);
  }
  const Mismatches found = differ(ScalarType::f32, actual, expected, {});
  EXPECT_EQ(found.count, 20U);
  EXPECT_EQ(found.first, first);
  EXPECT_EQ(found.largest_error, 3);
}

// Compares one number at a time, so that no other mismatch can hide a fast path that accepts too much.
TEST(Compare, AgreesWithTheFormulaAtTheEdgeOfTheTolerance) {
  Random random(7);
  int passes = 0;
  for (int trial = 0; trial < 20000; ++trial) {
    const auto expected = std::bit_cast<float>(static_cast<std::uint32_t>(random.bits()));
    if (!std::isfinite(expected)) continue;
    const Tolerance tolerance{std::pow(10, 1 - 9 * random.fraction()),
                              trial % 2 * std::pow(10, 35 - 80 * random.fraction())};
    const double allowed = tolerance.atol + tolerance.rtol * std::fabs(expected);
    const double nearness = std::pow(10, -7 * random.fraction()) * (random.fraction() - 0.5);
    const double aim = expected + allowed * (1 + nearness) * (random.below(2) == 0 ? 1 : -1);
    if (std::fabs(aim) > std::numeric_limits<float>::max()) continue;
    const auto actual = static_cast<float>(aim);
    const bool close = std::fabs(double{actual} - expected) <= allowed;
    ASSERT_EQ(wrong_floats({actual}, {expected}, tolerance).empty(), close) << "trial " << trial;
    passes += close ? 1 : 0;
  }
  EXPECT_NEAR(passes, 10000, 4000);
}

TEST(FindPattern, FindsTheScalarsThatHaveItOrLackIt) {
  const std::vector<std::uint16_t> scalars{0xabcd, 1, 0xabcd, 0xabcd};
  EXPECT_EQ(find_pattern(view(ScalarType::u16, scalars), 0xabcd, true, 1).first, Indices({0, 2, 3}));
  EXPECT_EQ(find_pattern(view(ScalarType::u16, scalars), 0xabcd, true, 3).first, Indices({0, 2}));
  EXPECT_EQ(find_pattern(view(ScalarType::u16, scalars), 0xabcd, false, 1).first, Indices({1}));
}

TEST(Fold, AddsFloatsInDouble) { EXPECT_EQ(fold_floats({0x1p24F, 1, 1, 1}, Reduction::sum), 0x1p24 + 3); }

TEST(Fold, ANanAnywhereMakesEveryReductionNan) {
  for (const auto reduction : {Reduction::sum, Reduction::min, Reduction::max}) {
    EXPECT_TRUE(std::isnan(fold_floats({nan, 1, 2}, reduction)));
    EXPECT_TRUE(std::isnan(fold_floats({1, nan, 2}, reduction)));
  }
}

TEST(Fold, SkipsThePaddingOfThreeVectors) {
  EXPECT_EQ(fold_floats({1, 2, 3, nan, 4, 5, 6, nan}, Reduction::sum, 3), 21);
}

TEST(Fold, KeepsUlongsUnsigned) {
  const std::vector<std::uint64_t> scalars{~0ULL, 1};
  EXPECT_EQ(fold(view(ScalarType::u64, scalars), Reduction::max, 1), ~0ULL);
  EXPECT_EQ(fold(view(ScalarType::u64, scalars), Reduction::min, 1), 1U);
}

TEST(Fold, AgreesWithAPlainLoopOverManyIntegers) {
  Random random(3);
  std::vector<std::int32_t> scalars(several_pieces + 1);
  std::int64_t sum = 0;
  std::int32_t least = 0;
  std::int32_t most = 0;
  for (auto& scalar : scalars) {
    scalar = static_cast<std::int32_t>(random.bits());
    sum += scalar;
    least = std::min(least, scalar);
    most = std::max(most, scalar);
  }
  const ArrayView array = view(ScalarType::i32, scalars);
  EXPECT_EQ(static_cast<std::int64_t>(fold(array, Reduction::sum, 1)), sum);
  EXPECT_EQ(static_cast<std::int64_t>(fold(array, Reduction::min, 1)), least);
  EXPECT_EQ(static_cast<std::int64_t>(fold(array, Reduction::max, 1)), most);
}

TEST(FormatScalar, ShowsTheDigitsThatTellNeighboursApart) {
  const std::vector<float> floats{0.1F, std::nextafter(0.1F, 1.0F), -nan};
  EXPECT_EQ(format_scalar(view(ScalarType::f32, floats), 0), "0.1");
  EXPECT_EQ(format_scalar(view(ScalarType::f32, floats), 1), "0.10000001");
  EXPECT_EQ(format_scalar(view(ScalarType::f32, floats), 2), "nan");
  EXPECT_EQ(format_scalar(view(ScalarType::i8, std::vector<std::int8_t>{-65}), 0), "-65");
}

TEST(SharedArray, ASizeThatNoHostCanHoldIsRefused) {
  EXPECT_TRUE(refuses([] { SharedArray(ScalarType::f32, std::size_t{1} << 60).bytes(); }, "cannot allocate 4 EiB"));
}

}  // namespace
}  // namespace cltune::test
