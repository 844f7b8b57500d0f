#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cltune {

/// OpenCL C's scalar types: char, uchar, short, ushort, int, uint, long, ulong, half, float, double.
enum class ScalarType : std::uint8_t { i8, u8, i16, u16, i32, u32, i64, u64, f16, f32, f64 };

/// An IEEE binary16 number, as stored.
struct Half {
  std::uint16_t bits;
};

/// The nearest half, ties to even.
Half to_half(double number);

/// The half's exact value.
float to_float(Half half);

/// Calls `visitor` with a zero of the C++ type that stores `type`.
template <class Visitor>
decltype(auto) visit_type(ScalarType type, Visitor&& visitor) {
  switch (type) {
    case ScalarType::i8: return visitor(std::int8_t{});  // NOLINT(bugprone-branch-clone): the types differ
    case ScalarType::u8: return visitor(std::uint8_t{});
    case ScalarType::i16: return visitor(std::int16_t{});
    case ScalarType::u16: return visitor(std::uint16_t{});
    case ScalarType::i32: return visitor(std::int32_t{});
    case ScalarType::u32: return visitor(std::uint32_t{});
    case ScalarType::i64: return visitor(std::int64_t{});
    case ScalarType::u64: return visitor(std::uint64_t{});
    case ScalarType::f16: return visitor(Half{});
    case ScalarType::f32: return visitor(float{});
    case ScalarType::f64: break;
  }
  return visitor(double{});
}

/// Bytes per scalar.
std::size_t size_of(ScalarType type);

/// Whether the type is half, float or double.
constexpr bool is_floating(ScalarType type) { return type >= ScalarType::f16; }

/// Whether the type is char, short, int or long.
constexpr bool is_signed_integer(ScalarType type) { return !is_floating(type) && static_cast<int>(type) % 2 == 0; }

/// The OpenCL C name, such as "uint".
std::string_view name_of(ScalarType type);

/// A scalar type, or a vector of 2, 3, 4, 8 or 16 of them.
struct ElementType {
  ScalarType scalar = ScalarType::f32;
  std::uint8_t width = 1;

  /// Scalars that one element occupies. A 3-vector is padded to four.
  std::size_t slots() const { return width == 3 ? 4 : width; }
  std::size_t bytes() const { return slots() * size_of(scalar); }
  bool operator==(const ElementType&) const = default;
};

/// The OpenCL C name, such as "float4".
std::string name_of(ElementType type);

/// The type with this OpenCL C name, if there is one.
std::optional<ElementType> parse_element_type(std::string_view name);

/// Every name that parse_element_type accepts.
const std::vector<std::string>& element_type_names();

/// Scalars in host memory that someone else owns.
struct ArrayView {
  ScalarType type = ScalarType::f32;
  const void* data = nullptr;
  std::size_t size = 0;
};

/// Like ArrayView, for writing.
struct MutableArrayView {
  ScalarType type = ScalarType::f32;
  void* data = nullptr;
  std::size_t size = 0;
};

}  // namespace cltune
