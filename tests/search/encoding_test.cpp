#include "search/model/encoding.hpp"

#include <algorithm>

#include "tests/fixtures.hpp"

namespace cltune::test {
namespace {

const std::vector<Value> doublings{std::int64_t{1}, std::int64_t{2}, std::int64_t{4}};

auto products_among(const Strings& names, const std::vector<Value>& list = doublings) {
  return std::ranges::count(Encoding({names.size(), list}, names).kinds(), FeatureKind::product);
}

TEST(Encoding, ShapesOfOneSizeShareAProduct) {
  const Encoding encoding({doublings, doublings}, {"group_x", "group_y"});
  ASSERT_EQ(encoding.kinds().back(), FeatureKind::product);
  const auto product = [&](const ValueIndices& configuration) {
    std::vector<float> features;
    encoding.append(configuration, features);
    return features.back();
  };
  EXPECT_FLOAT_EQ(product({0, 2}), product({1, 1}));
  EXPECT_GT(product({1, 2}), product({1, 1}));
}

TEST(Encoding, OnlyAFewPairsOfPositiveSizesWithLikeNamesHaveProducts) {
  EXPECT_EQ(products_among({"TILE_M", "TILE_N", "TILE_K", "UNROLL"}), 3);
  EXPECT_EQ(products_among({"p0", "p1", "p2", "p3"}), 0);
  EXPECT_EQ(products_among({"pad_x", "pad_y"}, {std::int64_t{0}, std::int64_t{1}, std::int64_t{2}}), 0);
}

}  // namespace
}  // namespace cltune::test
