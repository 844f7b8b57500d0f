#include "arrays/element.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

namespace cltune {
namespace {

constexpr std::array<std::string_view, 12> scalar_names{"char", "uchar", "short", "ushort", "int",    "uint",
                                                        "long", "ulong", "half",  "float",  "double", "bfloat16"};
constexpr std::array<std::uint8_t, 6> widths{1, 2, 3, 4, 8, 16};

ElementType nth_type(std::size_t index) {
  return {static_cast<ScalarType>(index / widths.size()), widths[index % widths.size()]};
}

}  // namespace

Half to_half(double number) {
  const int sign = std::signbit(number) ? 0x8000 : 0;
  const auto half = [&](int magnitude) { return Half{static_cast<std::uint16_t>(sign | magnitude)}; };
  const double size = std::fabs(number);
  if (std::isnan(number)) return half(0x7e00);
  if (size >= 65520) return half(0x7c00);
  // Count in units of the last place. A significand that rounds up to 2048 carries into the exponent by itself.
  const int exponent = size < 0x1p-14 ? -14 : std::ilogb(size);
  return half(((exponent + 14) << 10) + static_cast<int>(std::nearbyint(std::ldexp(size, 10 - exponent))));
}

float to_float(Half half) {
  const std::uint32_t exponent = (half.bits >> 10) & 31U;
  const std::uint32_t fraction = half.bits & 1023U;
  const std::uint32_t float_bits = (exponent == 31 ? 255 : exponent + 112) << 23 | fraction << 13;
  const float size = exponent == 0 ? static_cast<float>(fraction) * 0x1p-24F : std::bit_cast<float>(float_bits);
  return (half.bits & 0x8000) != 0 ? -size : size;
}

// Rounding to a float first would round twice.
Bfloat16 to_bfloat16(double number) {
  const int sign = std::signbit(number) ? 0x8000 : 0;
  const auto with_sign = [&](int magnitude) { return Bfloat16{static_cast<std::uint16_t>(sign | magnitude)}; };
  const double size = std::fabs(number);
  if (std::isnan(number)) return with_sign(0x7fc0);
  if (size >= 0x1p128) return with_sign(0x7f80);
  const int exponent = size < 0x1p-126 ? -126 : std::ilogb(size);
  return with_sign(((exponent + 126) << 7) + static_cast<int>(std::nearbyint(std::ldexp(size, 7 - exponent))));
}

std::size_t size_of(ScalarType type) {
  return visit_type(type, [](auto zero) { return sizeof zero; });
}

std::string_view name_of(ScalarType type) { return scalar_names[static_cast<std::size_t>(type)]; }

std::string name_of(ElementType type) {
  return std::string(name_of(type.scalar)) + (type.width > 1 ? std::to_string(type.width) : "");
}

const std::vector<std::string>& element_type_names() {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> all;
    for (std::size_t k = 0; k < scalar_names.size() * widths.size(); ++k) all.push_back(name_of(nth_type(k)));
    return all;
  }();
  return names;
}

std::optional<ElementType> parse_element_type(std::string_view name) {
  const auto& names = element_type_names();
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) return std::nullopt;
  return nth_type(static_cast<std::size_t>(found - names.begin()));
}

}  // namespace cltune
