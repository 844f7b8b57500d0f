#include "search/model/encoding.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <numeric>

#include "core/values.hpp"
#include "search/explorer.hpp"

namespace cltune {
namespace {

// Caches, warps and vector units have sizes that are powers of two, so such values start with this lead in score.
constexpr float power_of_two_lead = 0.4F;
constexpr float power_of_two_lead_of_a_group = 0.8F;

// On a GPU, LaunchFeatures says much of what a workgroup's sides do, and they seldom interact with the other
// parameters.
constexpr double weight_left_to_a_group = 0.5;

double expected_weight(FeatureKind kind) {
  switch (kind) {
    case FeatureKind::choice: return 0.09;
    case FeatureKind::size: return 0.38;
    case FeatureKind::product: return 0.09;
    case FeatureKind::identity: return 0.007;
    case FeatureKind::power_of_two:
    case FeatureKind::launch: break;
  }
  return 0.12;
}

bool is_power_of_two(const Value& value) {
  const auto* integer = std::get_if<std::int64_t>(&value);
  return integer != nullptr && *integer > 0 && std::has_single_bit(static_cast<std::uint64_t>(*integer));
}

template <class Function>
std::vector<float> tabulate(std::size_t count, Function function) {
  std::vector<float> table(count);
  for (std::size_t k = 0; k < count; ++k) table[k] = static_cast<float>(function(k));
  return table;
}

// Names such as block_size_x and block_size_y, or TILE_M and TILE_N.
bool are_sides_of_one_thing(const std::string& one, const std::string& other) {
  return one.size() == other.size() &&
         std::inner_product(one.begin(), one.end(), other.begin(), 0, std::plus(), std::not_equal_to()) == 1;
}

// Empty unless the values are three or more numbers, all positive.
std::vector<float> logarithms_of(const std::vector<Value>& list) {
  const auto is_positive = [](const Value& value) { return number_of(value) > 0; };
  if (!has_sizes(list) || !std::ranges::all_of(list, is_positive)) return {};
  return tabulate(list.size(), [&](std::size_t k) { return std::log(number_of(list[k]).value_or(1)); });
}

}  // namespace

bool has_sizes(const std::vector<Value>& list) {
  return list.size() > 2 && std::all_of(list.begin(), list.end(), number_of);
}

// By rank, 1 2 4 8 and 8 16 24 32 are both evenly spread. For positive numbers the rank
// is averaged with the logarithm, since going from 1 to 2 usually changes more than going from 31 to 32.
std::vector<float> sizes_of(const std::vector<Value>& list) {
  const std::vector<std::uint32_t> ranks = ranks_of(list);
  std::vector<double> numbers;
  numbers.reserve(list.size());
  for (const auto& value : list) numbers.push_back(number_of(value).value_or(0));
  const double least = *std::ranges::min_element(numbers);
  const double span = std::log(*std::ranges::max_element(numbers) / least);
  return tabulate(list.size(), [&](std::size_t k) {
    const double rank = ranks[k] / static_cast<double>(list.size() - 1);
    return least > 0 && std::isnormal(span) ? (rank + std::log(numbers[k] / least) / span) / 2 : rank;
  });
}

Encoding::Encoding(const std::vector<std::vector<Value>>& values, const std::vector<std::string>& names,
                   LaunchFeatures launch)
    : launch_(std::move(launch)) {
  for (std::size_t p = 0; p < values.size(); ++p) {
    const std::vector<Value>& list = values[p];
    const std::size_t count = list.size();
    if (count < 2) continue;
    const FeatureKind kind = has_sizes(list) ? FeatureKind::identity : FeatureKind::choice;
    add(kind, p, tabulate(count, [](std::size_t k) { return k; }));
    if (kind != FeatureKind::identity) continue;
    add(FeatureKind::size, p, sizes_of(list));
    const auto powers = static_cast<std::size_t>(std::ranges::count_if(list, is_power_of_two));
    if (powers > 1 && powers < count) {
      add(FeatureKind::power_of_two, p, tabulate(count, [&](std::size_t k) { return is_power_of_two(list[k]); }));
    }
  }
  add_products(values, names);
  if (features_.empty()) {
    kinds_.push_back(FeatureKind::choice);
    features_.emplace_back();
  }
  kinds_.insert(kinds_.end(), launch_.features().size(), FeatureKind::launch);
}

bool Encoding::is_of_the_group(std::size_t feature) const {
  return !features_[feature].empty() && launch_.sets_group_size(features_[feature].front().parameter);
}

std::vector<double> Encoding::weights() const {
  bool has_others = false;
  for (std::size_t k = 0; k < features_.size(); ++k) has_others |= !is_of_the_group(k);
  const double share = has_others ? weight_left_to_a_group : 1;
  std::vector<double> weights;
  for (std::size_t k = 0; k < features_.size(); ++k)
    weights.push_back(expected_weight(kinds_[k]) * (is_of_the_group(k) ? share : 1));
  for (const auto& feature : launch_.features()) weights.push_back(feature.weight);
  return weights;
}

float Encoding::lead(const float* features) const {
  float lead = 0;
  for (std::size_t k = 0; k < features_.size(); ++k, ++features) {
    if (kinds_[k] == FeatureKind::power_of_two)
      lead += (is_of_the_group(k) ? power_of_two_lead_of_a_group : power_of_two_lead) * (*features - 0.5F);
  }
  for (const auto& feature : launch_.features()) lead += feature.lead * (*features++ - 0.5F);
  return lead;
}

// A kernel's time often depends more on a work-group's or a tile's size than on its shape.
void Encoding::add_products(const std::vector<std::vector<Value>>& values, const std::vector<std::string>& names) {
  std::vector<std::vector<Term>> products;
  for (std::size_t p = 0; p < names.size(); ++p) {
    for (std::size_t q = p + 1; q < names.size(); ++q) {
      if (!are_sides_of_one_thing(names[p], names[q])) continue;
      std::vector<Term> sides{{p, logarithms_of(values[p])}, {q, logarithms_of(values[q])}};
      if (sides[0].table.empty() || sides[1].table.empty()) continue;
      float span = 0;
      for (const Term& side : sides) span += std::ranges::max(side.table) - std::ranges::min(side.table);
      if (!std::isnormal(span)) continue;
      // The feature's range is 2, which is about 1 for each side.
      for (Term& side : sides) std::ranges::for_each(side.table, [&](float& logarithm) { logarithm *= 2 / span; });
      products.push_back(std::move(sides));
      if (products.size() > names.size()) return;  // Names such as p0 to p9 say nothing.
    }
  }
  kinds_.insert(kinds_.end(), products.size(), FeatureKind::product);
  features_.insert(features_.end(), products.begin(), products.end());
}

void Encoding::add(FeatureKind kind, std::size_t parameter, std::vector<float> table) {
  kinds_.push_back(kind);
  features_.push_back({Term{parameter, std::move(table)}});
}

void Encoding::append(const ValueIndices& configuration, std::vector<float>& features) const {
  for (const auto& terms : features_) {
    float& feature = features.emplace_back();
    for (const Term& term : terms) feature += term.table[configuration[term.parameter]];
  }
  launch_.append(configuration, features);
}

}  // namespace cltune
