#include "space/source/condition.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <functional>
#include <limits>

namespace cltune {
namespace {

using ConditionValue = std::int64_t;

constexpr ConditionValue largest_operand = std::numeric_limits<std::int32_t>::max();
constexpr ConditionValue beyond_any_operand = largest_operand + 1;
constexpr int deepest_condition = 100;

struct BinaryOperator {
  std::string_view token;
  int precedence;
  ConditionValue (*apply)(ConditionValue, ConditionValue);
};

template <class Function>
ConditionValue applied(ConditionValue a, ConditionValue b) {
  return Function()(a, b);
}

bool is_defined_shift(ConditionValue a, ConditionValue b) { return a >= 0 && b >= 0 && b < 32; }

constexpr std::array<BinaryOperator, 18> binary_operators{{
    {"==", 6, applied<std::equal_to<>>},
    {"||", 1, applied<std::logical_or<>>},
    {"&&", 2, applied<std::logical_and<>>},
    {"|", 3, applied<std::bit_or<>>},
    {"^", 4, applied<std::bit_xor<>>},
    {"&", 5, applied<std::bit_and<>>},
    {"!=", 6, applied<std::not_equal_to<>>},
    {"<", 7, applied<std::less<>>},
    {">", 7, applied<std::greater<>>},
    {"<=", 7, applied<std::less_equal<>>},
    {">=", 7, applied<std::greater_equal<>>},
    {"<<", 8, [](ConditionValue a, ConditionValue b) { return is_defined_shift(a, b) ? a << b : beyond_any_operand; }},
    {">>", 8, [](ConditionValue a, ConditionValue b) { return is_defined_shift(a, b) ? a >> b : beyond_any_operand; }},
    {"+", 9, applied<std::plus<>>},
    {"-", 9, applied<std::minus<>>},
    {"*", 10, applied<std::multiplies<>>},
    {"/", 10, [](ConditionValue a, ConditionValue b) { return b != 0 ? a / b : beyond_any_operand; }},
    {"%", 10, [](ConditionValue a, ConditionValue b) { return b != 0 ? a % b : beyond_any_operand; }},
}};

// Evaluates by precedence climbing. After anything doubtful it goes on with 0, and gives no answer in the end.
class ConditionParser {
 public:
  explicit ConditionParser(std::span<const std::string_view> tokens) : rest_(tokens) {}

  std::optional<bool> whole() {
    const ConditionValue value = choice(0);
    return is_doubtful_ || !rest_.empty() ? std::nullopt : std::optional(value != 0);
  }

 private:
  bool take(std::string_view token) {
    const bool is_next = !rest_.empty() && rest_.front() == token;
    if (is_next) rest_ = rest_.subspan(1);
    return is_next;
  }

  ConditionValue checked(ConditionValue value) {
    is_doubtful_ |= value > largest_operand || value < -largest_operand;
    return is_doubtful_ ? 0 : value;
  }

  ConditionValue choice(int depth) {
    const ConditionValue test = binary(1, depth);
    if (is_doubtful_ || !take("?")) return test;
    const ConditionValue if_true = choice(depth + 1);
    is_doubtful_ |= !take(":");
    const ConditionValue if_false = choice(depth + 1);
    return test != 0 ? if_true : if_false;
  }

  ConditionValue binary(int least_precedence, int depth) {
    ConditionValue left = unary(depth);
    while (!is_doubtful_ && !rest_.empty()) {
      const auto* next = std::ranges::find(binary_operators, rest_.front(), &BinaryOperator::token);
      if (next == binary_operators.end() || next->precedence < least_precedence) break;
      rest_ = rest_.subspan(1);
      left = checked(next->apply(left, binary(next->precedence + 1, depth)));
    }
    return left;
  }

  ConditionValue unary(int depth) {
    if (rest_.empty() || depth > deepest_condition) return checked(beyond_any_operand);
    if (take("!")) return unary(depth + 1) == 0 ? 1 : 0;
    if (take("-")) return -unary(depth + 1);
    if (take("+")) return unary(depth + 1);
    if (take("~")) return checked(~unary(depth + 1));
    if (!take("(")) return number();
    const ConditionValue inner = choice(depth + 1);
    is_doubtful_ |= !take(")");
    return inner;
  }

  ConditionValue number() {
    std::string_view digits = rest_.front();
    rest_ = rest_.subspan(1);
    const int base = digits.starts_with("0x") || digits.starts_with("0X") ? 16 : digits.starts_with('0') ? 8 : 10;
    if (base == 16) digits.remove_prefix(2);
    ConditionValue value = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, base);
    return checked(error == std::errc() && end == digits.end() ? value : beyond_any_operand);
  }

  std::span<const std::string_view> rest_;
  bool is_doubtful_ = false;
};

}  // namespace

std::optional<bool> condition_holds(std::span<const std::string_view> tokens) {
  return ConditionParser(tokens).whole();
}

}  // namespace cltune
