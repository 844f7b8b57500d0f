#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

namespace stand_in {

/// What a register holds. The bits above a value's width are arbitrary, so every reader drops them.
using Word = std::uint64_t;

enum class Rounding { nearest, to_zero, down, up };

inline double whole_number(double value, Rounding rounding) {
  switch (rounding) {
    case Rounding::to_zero: return std::trunc(value);
    case Rounding::down: return std::floor(value);
    case Rounding::up: return std::ceil(value);
    default: return std::nearbyint(value);
  }
}

/// One of PTX's types. Floats of every width are computed as doubles and then rounded, so a double itself is always
/// rounded to the nearest.
struct Type {
  int bits = 32;
  bool is_signed = false;
  int fraction_bits = 0;  ///< 0 for an integer.
  int lanes = 1;          ///< 2 for a pair of 16-bit floats in one register.

  bool is_float() const { return fraction_bits > 0; }
  Word bytes() const { return bits / 8; }
  Word low_bits(Word word) const { return word << (64 - bits) >> (64 - bits); }
  Word extended(Word word) const {
    return is_signed ? static_cast<std::int64_t>(word << (64 - bits)) >> (64 - bits) : low_bits(word);
  }
  bool is_less(Word a, Word b) const {
    return is_signed ? static_cast<std::int64_t>(extended(a)) < static_cast<std::int64_t>(extended(b))
                     : low_bits(a) < low_bits(b);
  }

  double number(Word word) const {
    if (bits == 32) return std::bit_cast<float>(static_cast<std::uint32_t>(word));
    if (bits == 64) return std::bit_cast<double>(word);
    const Word magnitude = word & 0x7fff;
    const int exponent = std::max(static_cast<int>(magnitude >> fraction_bits), 1);
    const auto significand = static_cast<double>(magnitude - (static_cast<Word>(exponent - 1) << fraction_bits));
    const double value = magnitude > infinity()    ? NAN
                         : magnitude == infinity() ? INFINITY
                                                   : std::ldexp(significand, exponent - bias() - fraction_bits);
    return (word & 0x8000) != 0 ? -value : value;
  }

  Word word(double value, Rounding rounding = Rounding::nearest) const {
    if (bits == 64) return std::bit_cast<Word>(value);
    if (bits == 32 && rounding == Rounding::nearest) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
    const Word sign = static_cast<Word>(std::signbit(value)) << (bits - 1);
    if (std::isnan(value)) return low_bits(~Word{0}) >> 1;
    if (std::isinf(value)) return sign | infinity();
    const int exponent = std::max(std::ilogb(value), 1 - bias());
    const double significand = std::abs(whole_number(std::ldexp(value, fraction_bits - exponent), rounding));
    const bool may_overflow = rounding == Rounding::nearest || rounding == (sign != 0 ? Rounding::down : Rounding::up);
    return sign | std::min((static_cast<Word>(exponent + bias() - 1) << fraction_bits) + static_cast<Word>(significand),
                           infinity() - (may_overflow ? 0 : 1));
  }

  int bias() const { return (1 << (bits - fraction_bits - 2)) - 1; }
  Word infinity() const { return static_cast<Word>(2 * bias() + 1) << fraction_bits; }
};

inline constexpr Type half{16, false, 10};
inline constexpr Type single{32, false, 23};

}  // namespace stand_in
