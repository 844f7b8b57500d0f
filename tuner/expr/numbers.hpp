#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "expr/value.hpp"

// Python's arithmetic on plain numbers, where it differs from that of C++.
namespace cltune::expr {

/// A quotient that is rounded down, and its remainder, which has the divisor's sign.
template <class T>
struct Division {
  T quotient;
  T remainder;
};

/// Python's divmod. `b` must be neither 0 nor -1, the two divisors for which the processor may trap.
template <class T>
constexpr Division<T> divide_down(T a, T b) {
  const T quotient = a / b;
  const T remainder = a % b;
  if (remainder != 0 && (remainder < 0) != (b < 0)) return {quotient - 1, remainder + b};
  return {quotient, remainder};
}

/// Whether the number is in the range of a long.
constexpr bool fits_long(Integer number) { return number == static_cast<std::int64_t>(number); }

/// Throws the Error for a result that Integer cannot hold.
[[noreturn]] void integer_overflow();

/// Python's +, - and *. All functions on Integer throw Error if the result does not fit, or where Python raises.
inline Integer checked_add(Integer a, Integer b) {
  if (__builtin_add_overflow(a, b, &a)) integer_overflow();
  return a;
}
inline Integer checked_subtract(Integer a, Integer b) {
  if (__builtin_sub_overflow(a, b, &a)) integer_overflow();
  return a;
}
Integer checked_multiply(Integer a, Integer b);

/// Python's // and %.
Integer floor_divide(Integer a, Integer b);
Integer modulo(Integer a, Integer b);

/// a / b, rounded once even where a double cannot hold the operands.
double true_divide(Integer a, Integer b);

/// base ** exponent, for an exponent that is not negative.
Integer integer_power(Integer base, Integer exponent);

/// Python's << and >>.
Integer shift_left(Integer a, Integer count);
Integer shift_right(Integer a, Integer count);

/// math.gcd(a, b).
Integer gcd(Integer a, Integer b);

/// int(number).
Integer truncate(double number);

/// Python's divmod for floats, except that a zero divisor gives what IEEE 754 says.
Division<double> divide_floats(double a, double b);

/// round(number, digits), for a whole number of digits. Infinite where Python reports an overflow.
double round_to_digits(double number, double digits);

/// Parses digits, which single underscores may separate. Returns nullopt for any other text.
std::optional<Integer> read_integer(std::string_view digits, int base);

/// Parses a float without a sign. Returns nullopt for any other text.
std::optional<double> read_float(std::string_view text);

}  // namespace cltune::expr
