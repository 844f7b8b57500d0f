#include "capture/fitting_check.hpp"

#include "tests/fixtures.hpp"

namespace cltune::test {
namespace {

std::optional<capture::FittingCheck> check_for(const std::vector<float>& captured, const std::vector<float>& replayed,
                                               std::vector<float> before = {}) {
  before.resize(captured.size());
  const auto view = [](const std::vector<float>& values) {
    return ArrayView{ScalarType::f32, values.data(), values.size()};
  };
  const StructLayout layout = layout_of({ScalarType::f32});
  return capture::fitting_check(layout, capture::usual_check(layout, view(before), view(captured)), view(captured),
                                {shared_copy(view(captured)), shared_copy(view(replayed))});
}

TEST(FittingCheck, AnOutlierDoesNotWidenTheTolerance) {
  const std::vector<float> values{100, 200, 300, 1e30F, 0};
  const auto check = check_for(values, values).value();
  EXPECT_FALSE(check.is_widened || check.unordered);
  EXPECT_DOUBLE_EQ(check.tolerance.atol, 2e-3);
}

TEST(FittingCheck, NeitherDoesAMarkerThatFillsMostOfTheOutput) {
  std::vector<float> values(1000, 1e30F);
  values[7] = 200;
  EXPECT_DOUBLE_EQ(check_for(values, values).value().tolerance.atol, 2e-3);
}

TEST(FittingCheck, ASmallUpdateNarrowsItUntilTheOldContentsFail) {
  const std::vector<float> values{1.000005F, 2.00001F};
  const auto check = check_for(values, values, {1, 2}).value();
  EXPECT_TRUE(check.is_narrowed);
  EXPECT_LT(check.tolerance.rtol, 1e-6);
}

TEST(FittingCheck, RoundingWidensItAnotherOrderSortsAndAnythingElseHasNone) {
  EXPECT_DOUBLE_EQ(check_for({1, 2, 3}, {1, 2.0003F, 3}).value().tolerance.rtol, 1e-3);
  EXPECT_TRUE(check_for({1, 2, 3}, {3, 1, 2}).value().unordered);
  EXPECT_FALSE(check_for({1, 2, 3}, {1, 2.5, 3}));
}

}  // namespace
}  // namespace cltune::test
