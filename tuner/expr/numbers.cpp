#include "expr/numbers.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <string>
#include <utility>

#include "support/text.hpp"

namespace cltune::expr {
namespace {

using Magnitude = __uint128_t;

Magnitude magnitude(Integer number) {
  return number < 0 ? -static_cast<Magnitude>(number) : static_cast<Magnitude>(number);
}

/// Python's divmod. The divisor must not be -1.
Division<Integer> divide(Integer a, Integer b) {
  if (b == 0) throw Error("division by zero");
  if (!fits_long(a) || !fits_long(b)) return divide_down(a, b);
  const auto narrow = divide_down(static_cast<std::int64_t>(a), static_cast<std::int64_t>(b));
  return {narrow.quotient, narrow.remainder};
}

int digit_value(char c) {
  if (c >= '0' && c <= '9') return c - '0';
  if (c >= 'a' && c <= 'f') return c - 'a' + 10;
  return c >= 'A' && c <= 'F' ? c - 'A' + 10 : 16;
}

/// Removes the underscores. Returns nullopt if an underscore is anywhere but between two digits.
std::optional<std::string> without_underscores(std::string_view text, int base) {
  std::string kept;
  for (std::size_t k = 0; k < text.size(); ++k) {
    if (text[k] != '_') {
      kept += text[k];
    } else if (k == 0 || k + 1 == text.size() || digit_value(text[k - 1]) >= base || digit_value(text[k + 1]) >= base) {
      return std::nullopt;
    }
  }
  return kept;
}

/// The value of a decimal number outside the range of double: infinity if it is too large, zero if it is too small.
double beyond_range(const std::string& text) {
  const std::size_t mark = std::min(text.find_first_of("eE"), text.size());
  double exponent = 0;
  for (std::size_t k = mark; k < text.size(); ++k) {
    if (digit_value(text[k]) < 10) exponent = exponent * 10 + digit_value(text[k]);
  }
  if (text.find('-') != std::string::npos) exponent = -exponent;
  const auto point = static_cast<double>(std::min(text.find('.'), mark));
  return exponent + point > static_cast<double>(text.find_first_of("123456789")) ? HUGE_VAL : 0.0;
}

}  // namespace

void integer_overflow() { throw Error("an integer is too large (the limit is 128 bits)"); }

Integer checked_multiply(Integer a, Integer b) {
  if (fits_long(a) && fits_long(b)) return a * b;
  if (__builtin_mul_overflow(a, b, &a)) integer_overflow();
  return a;
}

Integer floor_divide(Integer a, Integer b) { return b == -1 ? checked_subtract(0, a) : divide(a, b).quotient; }

Integer modulo(Integer a, Integer b) { return b == -1 ? 0 : divide(a, b).remainder; }

double true_divide(Integer a, Integer b) {
  if (b == 0) throw Error("division by zero");
  constexpr Magnitude exact = Magnitude{1} << 53;
  const Magnitude divisor = magnitude(b);
  if (a == 0 || (magnitude(a) <= exact && divisor <= exact)) return static_cast<double>(a) / static_cast<double>(b);

  // Long division to a few more bits than a double has. The last bit records whether anything was left over.
  Magnitude quotient = magnitude(a) / divisor;
  Magnitude remainder = magnitude(a) % divisor;
  int exponent = 0;
  for (; quotient < 8 * exact; --exponent) {
    remainder *= 2;
    quotient = 2 * quotient + (remainder >= divisor ? 1 : 0);
    if (remainder >= divisor) remainder -= divisor;
  }
  const double size = std::ldexp(static_cast<double>(quotient | (remainder != 0 ? 1 : 0)), exponent);
  return (a < 0) == (b < 0) ? size : -size;
}

Integer integer_power(Integer base, Integer exponent) {
  if (base >= -1 && base <= 1 && exponent > 2) exponent = 2 - (exponent & 1);
  Integer result = 1;
  while (true) {
    if ((exponent & 1) != 0) result = checked_multiply(result, base);
    exponent >>= 1;
    if (exponent == 0) return result;
    base = checked_multiply(base, base);
  }
}

Integer shift_left(Integer a, Integer count) {
  if (count < 0) throw Error("negative shift count");
  if (a == 0) return 0;
  if (count > 127 || ((a << count) >> count) != a) integer_overflow();
  return a << count;
}

Integer shift_right(Integer a, Integer count) {
  if (count < 0) throw Error("negative shift count");
  return a >> std::min<Integer>(count, 127);
}

Integer gcd(Integer a, Integer b) {
  while (b != 0) a = std::exchange(b, modulo(a, b));
  return a < 0 ? checked_subtract(0, a) : a;
}

Integer truncate(double number) {
  if (!std::isfinite(number)) throw Error("cannot convert " + format_float(number) + " to an integer");
  if (number < -0x1p127 || number >= 0x1p127) integer_overflow();
  return static_cast<Integer>(number);
}

Division<double> divide_floats(double a, double b) {
  double remainder = std::fmod(a, b);
  if (b == 0) return {a / b, remainder};
  double quotient = (a - remainder) / b;
  if (remainder == 0) {
    remainder = std::copysign(0.0, b);
  } else if ((remainder < 0) != (b < 0)) {
    remainder += b;
    quotient -= 1;
  }
  if (quotient == 0) return {std::copysign(0.0, a / b), remainder};
  // The exact quotient is an integer, but rounding may have left the computed quotient just below it.
  const double whole = std::floor(quotient);
  return {quotient - whole > 0.5 ? whole + 1 : whole, remainder};
}

double round_to_digits(double number, double digits) {
  if (!std::isfinite(number) || digits > 323) return number;
  if (digits < -308) return std::copysign(0.0, number);
  if (digits < 0) return std::copysign(number - std::remainder(number, std::pow(10.0, -digits)), number);
  // Going through decimal text rounds the exact value. Scaling by a power of ten would round twice.
  std::array<char, 640> text{};
  const char* end =
      std::to_chars(text.data(), text.data() + text.size(), number, std::chars_format::fixed, static_cast<int>(digits))
          .ptr;
  std::from_chars(text.data(), end, number);
  return number;
}

std::optional<Integer> read_integer(std::string_view digits, int base) {
  const std::optional<std::string> plain = without_underscores(digits, base);
  if (!plain || plain->empty()) return std::nullopt;
  Integer number = 0;
  for (const char c : *plain) {
    if (digit_value(c) >= base) return std::nullopt;
    number = checked_add(checked_multiply(number, base), digit_value(c));
  }
  return number;
}

std::optional<double> read_float(std::string_view text) {
  const std::optional<std::string> plain = without_underscores(text, 10);
  if (!plain || plain->empty() || plain->starts_with('-') || plain->ends_with(')')) return std::nullopt;
  double number = 0;
  const auto [end, error] = std::from_chars(plain->data(), plain->data() + plain->size(), number);
  if (end != plain->data() + plain->size()) return std::nullopt;
  return error == std::errc::result_out_of_range ? beyond_range(*plain) : number;
}

}  // namespace cltune::expr
