#include "arrays/compare.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <complex>
#include <cstring>
#include <limits>
#include <type_traits>

#include "platform/parallel.hpp"
#include "platform/vectorised.hpp"

namespace cltune {
namespace {

constexpr std::size_t grain = std::size_t{1} << 18;

template <class Wide>
double distance(Wide a, Wide b) {
  if constexpr (std::is_integral_v<Wide>) {
    return static_cast<double>(static_cast<std::uint64_t>(std::max(a, b)) - static_cast<std::uint64_t>(std::min(a, b)));
  } else {
    return std::fabs(a - b);
  }
}

bool is_padding(std::size_t index, std::size_t width) { return width == 3 && index % 4 == 3; }

// How one scalar compares.
struct Difference {
  bool fails = false;
  double size = 0;
};

// Finds mismatches in parallel. `if_all_pass(begin, end)` is a fast check, which gives a piece's largest difference if
// it is sure that the whole piece passes. In the other pieces, `difference_at(index)` judges each scalar.
template <class IfAllPass, class DifferenceAt>
Mismatches collect(std::size_t size, std::size_t width, IfAllPass if_all_pass, DifferenceAt difference_at) {
  std::vector<Mismatches> pieces((size + grain - 1) / grain);
  parallel_for(size, grain, [&](std::size_t begin, std::size_t end) {
    if (const std::optional<double> largest = if_all_pass(begin, end)) {
      pieces[begin / grain].largest_difference = *largest;
      return;
    }
    Mismatches piece;
    for (std::size_t index = begin; index < end; ++index) {
      if (is_padding(index, width)) continue;
      const auto [fails, error] = difference_at(index);
      if (std::isfinite(error)) piece.largest_difference = std::max(piece.largest_difference, error);
      if (!fails) continue;
      if (piece.count++ < Mismatches::listed) piece.first.push_back(index);
      piece.total_error += error;
      if (std::isfinite(error)) piece.largest_error = std::max(piece.largest_error, error);
    }
    pieces[begin / grain] = std::move(piece);
  });
  Mismatches all;
  for (const auto& piece : pieces) {
    all.count += piece.count;
    all.total_error += piece.total_error;
    all.largest_error = std::max(all.largest_error, piece.largest_error);
    all.largest_difference = std::max(all.largest_difference, piece.largest_difference);
    for (const auto index : piece.first) {
      if (all.first.size() < Mismatches::listed) all.first.push_back(index);
    }
  }
  return all;
}

// For the fast checks of exact comparisons.
std::optional<double> zero_if(bool all_pass) { return all_pass ? std::optional(0.0) : std::nullopt; }

// Free of branches, so that it vectorises. False wherever either number is not finite.
template <class T>
[[gnu::always_inline]] inline bool within_tolerance(T actual, T expected, Tolerance tolerance) {
  const double error = distance(widened(actual), widened(expected));
  const double allowed = tolerance.atol + tolerance.rtol * std::fabs(static_cast<double>(widened(expected)));
  return static_cast<int>(error <= allowed) & static_cast<int>(error <= std::numeric_limits<double>::max());
}

// The largest difference, if all are within the tolerance.
template <class T>
std::optional<double> if_all_within_tolerance(const T* actual, const T* expected, std::size_t count,
                                              Tolerance tolerance) {
  if constexpr (std::is_integral_v<T>) {
    return zero_if(std::memcmp(actual, expected, count * sizeof(T)) == 0);
  } else if constexpr (std::is_same_v<T, float>) {
    // Float arithmetic is four times as fast as double here. The tolerances are tightened to cover its rounding, so
    // this never accepts a number that the exact check rejects.
    const auto rtol = static_cast<float>(std::min(tolerance.rtol, 1.0) * 0.999);
    const auto atol = static_cast<float>(std::min(tolerance.atol, 1e30) * 0.999);
    int close = 1;
    std::int32_t largest = 0;  // Positive floats are ordered as their bits are, and an integer maximum vectorises.
    for (std::size_t k = 0; k < count; ++k) {
      const float error = std::fabs(actual[k] - expected[k]);
      const int normal = static_cast<int>(error >= 1e-30F) & static_cast<int>(error <= 1e38F);
      close &=
          static_cast<int>(error == 0) | (normal & static_cast<int>(error <= atol + rtol * std::fabs(expected[k])));
      largest = std::max(largest, std::bit_cast<std::int32_t>(error));
    }
    return close != 0 ? std::optional<double>(std::bit_cast<float>(largest)) : std::nullopt;
  } else {
    bool close = true;
    double largest = 0;
    for (std::size_t k = 0; k < count; ++k) {
      close &= within_tolerance(actual[k], expected[k], tolerance);
      largest = std::max(largest, distance(widened(actual[k]), widened(expected[k])));
    }
    return close ? std::optional(largest) : std::nullopt;
  }
}

template <class T>
bool has_bits(T scalar, std::optional<std::uint64_t> bits) {
  std::uint64_t own = 0;
  std::memcpy(&own, &scalar, sizeof scalar);
  return own == bits;
}

// The one rule for a number. Each pointer is to a scalar, or to the two parts of a complex number.
template <class T>
Difference difference_of(const T* actual, const T* expected, Tolerance tolerance, std::optional<std::uint64_t> poison) {
  if constexpr (!std::is_integral_v<T>) {
    if (tolerance.is_complex) {
      const std::complex a(widened(actual[0]), widened(actual[1]));
      const std::complex b(widened(expected[0]), widened(expected[1]));
      const auto is_nan = [](std::complex<double> z) { return std::isnan(z.real()) || std::isnan(z.imag()); };
      const double error = std::abs(a - b);
      // The modulus of a finite number can overflow, while that of its half cannot.
      const double allowed = tolerance.atol + 2 * tolerance.rtol * std::abs(b / 2.0);
      return {!(a == b || (std::isfinite(error) && error <= allowed) ||
                (is_nan(a) && is_nan(b) && !has_bits(actual[0], poison) && !has_bits(actual[1], poison))),
              error};
    }
  }
  const auto a = widened(*actual);
  const auto b = widened(*expected);
  return {!(a == b || within_tolerance(*actual, *expected, tolerance) ||
            (std::isnan(a) && std::isnan(b) && !has_bits(*actual, poison))),
          distance(a, b)};
}

template <class Wide>
Wide combine(Wide a, Wide b, Reduction reduction) {
  if constexpr (std::is_floating_point_v<Wide>) {
    if (reduction == Reduction::sum || std::isnan(a) || std::isnan(b)) return a + b;
  } else if (reduction == Reduction::sum) {
    return static_cast<Wide>(static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b));
  }
  return reduction == Reduction::min ? std::min(a, b) : std::max(a, b);
}

}  // namespace

Tolerance default_tolerance(ScalarType type) {
  switch (type) {
    case ScalarType::f16: return {.rtol = 2e-3};
    case ScalarType::bf16: return {.rtol = 1.6e-2};
    case ScalarType::f32: return {.rtol = 1e-5};
    case ScalarType::f64: return {.rtol = 1e-12};
    default: return {};
  }
}

Mismatches compare(ArrayView actual, ArrayView expected, Tolerance tolerance, std::size_t width, std::uint64_t poison) {
  Mismatches wrong = visit_type(actual.type, [&]<class T>(T) {
    const auto* got = static_cast<const T*>(actual.data);
    const auto* wanted = static_cast<const T*>(expected.data);
    return collect(
        actual.size, width,
        [&](std::size_t begin, std::size_t end) {
          return tolerance.is_complex
                     ? std::nullopt
                     : vectorised<if_all_within_tolerance<T>>(got + begin, wanted + begin, end - begin, tolerance);
        },
        [&](std::size_t index) {
          const bool is_imaginary_part = tolerance.is_complex && index % 2 == 1;
          return is_imaginary_part ? Difference() : difference_of(got + index, wanted + index, tolerance, poison);
        });
  });
  if (tolerance.total_atol > 0 && wrong.total_error <= tolerance.total_atol)
    return {.largest_difference = wrong.largest_difference};
  return wrong;
}

bool number_passes(ScalarType type, const char* actual, const char* expected, Tolerance tolerance) {
  return visit_type(type, [&]<class T>(T) {
    std::array<T, 2> got{};
    std::array<T, 2> wanted{};
    std::memcpy(got.data(), actual, tolerance.is_complex ? sizeof got : sizeof(T));
    std::memcpy(wanted.data(), expected, tolerance.is_complex ? sizeof wanted : sizeof(T));
    return !difference_of(got.data(), wanted.data(), tolerance, std::nullopt).fails;
  });
}

Mismatches compare_bits(ArrayView actual, ArrayView expected, std::size_t width) {
  const std::size_t size = size_of(actual.type);
  const auto same = [&](std::size_t begin, std::size_t end) {
    return zero_if(std::memcmp(static_cast<const char*>(actual.data) + begin * size,
                               static_cast<const char*>(expected.data) + begin * size, (end - begin) * size) == 0);
  };
  return collect(actual.size, width, same, [&](std::size_t index) { return Difference{!same(index, index + 1)}; });
}

Mismatches find_pattern(ArrayView array, std::uint64_t pattern, bool wanted, std::size_t width) {
  return visit_type(array.type, [&]<class T>(T) {
    const auto found = [&](std::size_t index) {
      return (std::memcmp(static_cast<const char*>(array.data) + index * sizeof(T), &pattern, sizeof(T)) == 0) ==
             wanted;
    };
    const auto none = [&](std::size_t begin, std::size_t end) {
      int any = 0;
      for (std::size_t index = begin; index < end; ++index) any |= static_cast<int>(found(index));
      return zero_if(any == 0);
    };
    return collect(array.size, width, none, [&](std::size_t index) { return Difference{found(index)}; });
  });
}

ScalarType folded_type(ScalarType type) {
  if (is_floating(type)) return ScalarType::f64;
  return type == ScalarType::u64 ? type : ScalarType::i64;
}

std::uint64_t fold(ArrayView array, Reduction reduction, std::size_t width) {
  return visit_type(array.type, [&]<class T>(T zero) {
    using Wide = decltype(widened(zero));
    const auto* scalars = static_cast<const T*>(array.data);
    std::vector<Wide> pieces((array.size + grain - 1) / grain);
    parallel_for(array.size, grain, [&](std::size_t begin, std::size_t end) {
      Wide total = widened(scalars[begin]);
      for (std::size_t index = begin + 1; index < end; ++index) {
        if (!is_padding(index, width)) total = combine(total, widened(scalars[index]), reduction);
      }
      pieces[begin / grain] = total;
    });
    Wide total = pieces.front();
    for (std::size_t k = 1; k < pieces.size(); ++k) total = combine(total, pieces[k], reduction);
    return std::bit_cast<std::uint64_t>(total);
  });
}

std::uint64_t bits_at(ArrayView array, std::size_t index) {
  static_assert(std::endian::native == std::endian::little);
  const std::size_t size = size_of(array.type);
  std::uint64_t bits = 0;
  std::memcpy(&bits, static_cast<const char*>(array.data) + index * size, size);
  return bits;
}

std::string format_scalar(ArrayView array, std::size_t index) {
  return visit_type(array.type, [&]<class T>(T scalar) {
    std::memcpy(&scalar, static_cast<const T*>(array.data) + index, sizeof scalar);
    if (std::isnan(widened(scalar))) return std::string("nan");
    if constexpr (std::is_same_v<T, float>) return fmt::format("{}", scalar);
    return fmt::format("{}", widened(scalar));
  });
}

std::string format_complex(ArrayView array, std::size_t index) {
  const std::string imaginary = format_scalar(array, index + 1);
  return fmt::format("({}{}{}j)", format_scalar(array, index), imaginary.starts_with('-') ? "" : "+", imaginary);
}

std::uint64_t poison_pattern(ScalarType type, std::uint32_t salt) {
  const std::uint64_t low = (0xa5 + 37 * salt) & 0xffU;
  switch (type) {
    case ScalarType::f16: return 0x7d00 | low;
    case ScalarType::bf16: return 0x7f80 | (low % 63 + 1);
    case ScalarType::f32: return 0x7fa5a500 | low;
    case ScalarType::f64: return 0x7ff5a5a5a5a5a500 | low;
    default: return (0xa5a5a5a5a5a5a500 | low) & (~std::uint64_t{0} >> (64 - 8 * size_of(type)));
  }
}

}  // namespace cltune
