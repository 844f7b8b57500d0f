#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "arrays/element.hpp"

namespace cltune {

/// A number passes where abs(actual - expected) <= atol + rtol * abs(expected).
struct Tolerance {
  double rtol = 0;
  double atol = 0;
  double total_atol = 0;  ///< The others pass too if their errors add up to no more than this.
};

/// Exact for integers, and a few roundings for the others.
Tolerance default_tolerance(ScalarType type);

/// The scalars of an array that fail a comparison.
struct Mismatches {
  static constexpr std::size_t listed = 16;

  std::uint64_t count = 0;
  std::vector<std::uint64_t> first;  ///< The lowest indices, `listed` at most.
  double largest_error = 0;          ///< Of abs(actual - expected), where that is finite.
};

/// Compares two arrays of one type and size on all cores. An infinity passes only against itself. A NaN passes only
/// against a NaN, and never if its bits are `poison`. With `width` 3, every fourth scalar is padding and is skipped.
Mismatches compare(ArrayView actual, ArrayView expected, Tolerance tolerance, std::size_t width, std::uint64_t poison);

/// Like compare, but bit for bit.
Mismatches compare_bits(ArrayView actual, ArrayView expected, std::size_t width);

/// The scalars whose bits are `pattern`, or with `wanted` false, those whose bits are not.
Mismatches find_pattern(ArrayView array, std::uint64_t pattern, bool wanted, std::size_t width);

enum class Reduction : std::uint8_t { sum, min, max };

/// The 64-bit type in which scalars of `type` are folded: long, ulong or double.
ScalarType folded_type(ScalarType type);

/// Folds a non-empty array into the bits of one scalar of its folded_type. Any NaN makes the result NaN.
std::uint64_t fold(ArrayView array, Reduction reduction, std::size_t width);

/// One scalar's bits, in the low end.
std::uint64_t bits_at(ArrayView array, std::size_t index);

/// One scalar, with as many digits as tell it from its neighbours.
std::string format_scalar(ArrayView array, std::size_t index);

/// A value that a correct kernel is unlikely to write: a signalling NaN for floats, so that reading it spoils a result
/// and even `x += 0` changes it. Different salts give different values.
std::uint64_t poison_pattern(ScalarType type, std::uint32_t salt);

}  // namespace cltune
