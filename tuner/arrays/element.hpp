#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace cltune {

/// OpenCL C's scalar types: char, uchar, short, ushort, int, uint, long, ulong, half, float, double. And
/// bfloat16, which an OpenCL kernel takes as a ushort.
enum class ScalarType : std::uint8_t { i8, u8, i16, u16, i32, u32, i64, u64, f16, f32, f64, bf16 };

/// An IEEE binary16 number, as stored.
struct Half {
  std::uint16_t bits;
};

/// The nearest half, ties to even.
Half to_half(double number);

/// The half's exact value.
float to_float(Half half);

/// The upper half of a float's bits.
struct Bfloat16 {
  std::uint16_t bits;
};

/// The nearest bfloat16, ties to even.
Bfloat16 to_bfloat16(double number);

inline float to_float(Bfloat16 number) { return std::bit_cast<float>(std::uint32_t{number.bits} << 16); }

/// A stored scalar's exact value as a double, a std::int64_t or, for ulong, a std::uint64_t.
template <class Stored>
[[gnu::always_inline]] inline auto widened(Stored scalar) {
  if constexpr (std::is_class_v<Stored>) {
    return static_cast<double>(to_float(scalar));
  } else if constexpr (std::is_floating_point_v<Stored>) {
    return static_cast<double>(scalar);
  } else if constexpr (std::is_same_v<Stored, std::uint64_t>) {
    return scalar;
  } else {
    return static_cast<std::int64_t>(scalar);
  }
}

/// `number` converted to a stored scalar type, as a C cast would convert it.
template <class Stored, class Number>
[[gnu::always_inline]] inline Stored narrowed(Number number) {
  if constexpr (std::is_same_v<Stored, Half>) {
    return to_half(static_cast<double>(number));
  } else if constexpr (std::is_same_v<Stored, Bfloat16>) {
    return to_bfloat16(static_cast<double>(number));
  } else {
    return static_cast<Stored>(number);
  }
}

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
    case ScalarType::bf16: return visitor(Bfloat16{});
    case ScalarType::f32: return visitor(float{});
    case ScalarType::f64: break;
  }
  return visitor(double{});
}

/// Bytes per scalar.
std::size_t size_of(ScalarType type);

/// Whether the type is half, bfloat16, float or double.
constexpr bool is_floating(ScalarType type) { return type >= ScalarType::f16; }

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

  operator ArrayView() const { return {type, data, size}; }
};

}  // namespace cltune
