#include <algorithm>
#include <compare>
#include <cstring>

#include "expr/scalar/operations.hpp"

namespace cltune::expr {
namespace {

std::partial_ordering order_mixed(Integer a, double b) {
  // Rounding `a` to double is monotonic, so only an apparent tie needs an exact comparison.
  const std::partial_ordering rounded = static_cast<double>(a) <=> b;
  if (!std::is_eq(rounded)) return rounded;
  return b >= 0x1p127 ? std::strong_ordering::less : a <=> static_cast<Integer>(b);
}

std::partial_ordering order_numbers(const Value& a, const Value& b) {
  if (a.is_integral()) return b.is_integral() ? a.integral() <=> b.integral() : order_mixed(a.integral(), b.floating());
  if (!b.is_integral()) return a.floating() <=> b.floating();
  const std::partial_ordering reversed = order_mixed(b.integral(), a.floating());
  if (std::is_lt(reversed)) return std::partial_ordering::greater;
  return std::is_gt(reversed) ? std::partial_ordering::less : reversed;
}

bool equal(const Value& a, const Value& b, StepBudget& budget) {
  budget.spend(1);
  if (a.is_number() && b.is_number()) return std::is_eq(order_numbers(a, b));
  if (a.kind() != b.kind()) return false;
  if (a.kind() == Value::Kind::string) {
    budget.spend(std::min(a.string().size(), b.string().size()));
    return a.string() == b.string();
  }
  return std::equal(a.list().begin(), a.list().end(), b.list().begin(), b.list().end(),
                    [&](const Value& x, const Value& y) { return equal(x, y, budget); });
}

std::partial_ordering order(const Value& a, const Value& b, StepBudget& budget) {
  budget.spend(1);
  if (a.is_number() && b.is_number()) return order_numbers(a, b);
  if (a.kind() != b.kind()) throw Error("cannot order " + type_name(a) + " and " + type_name(b));
  if (a.kind() == Value::Kind::string) {
    budget.spend(std::min(a.string().size(), b.string().size()));
    return a.string() <=> b.string();
  }
  const auto [x, y] = std::mismatch(a.list().begin(), a.list().end(), b.list().begin(), b.list().end(),
                                    [&](const Value& p, const Value& q) { return equal(p, q, budget); });
  if (x == a.list().end() || y == b.list().end()) return a.list().size() <=> b.list().size();
  return order(*x, *y, budget);
}

bool contains(const Value& whole, const Value& part, StepBudget& budget) {
  if (whole.kind() == Value::Kind::list) {
    return std::any_of(whole.list().begin(), whole.list().end(),
                       [&](const Value& item) { return equal(item, part, budget); });
  }
  if (whole.kind() != Value::Kind::string || part.kind() != Value::Kind::string) {
    throw Error("cannot look for " + type_name(part) + " in " + type_name(whole));
  }
  const std::string& text = whole.string();
  budget.spend(text.size());
  // Unlike std::string::find, memmem takes linear time whatever the strings are.
  return memmem(text.data(), text.size(), part.string().data(), part.string().size()) != nullptr;
}

}  // namespace

bool holds(Comparison comparison, const Value& left, const Value& right, StepBudget& budget) {
  switch (comparison) {
    case Comparison::less: return std::is_lt(order(left, right, budget));
    case Comparison::less_equal: return std::is_lteq(order(left, right, budget));
    case Comparison::greater: return std::is_gt(order(left, right, budget));
    case Comparison::greater_equal: return std::is_gteq(order(left, right, budget));
    case Comparison::equal: return equal(left, right, budget);
    case Comparison::not_equal: return !equal(left, right, budget);
    case Comparison::in: return contains(right, left, budget);
    case Comparison::not_in: break;
  }
  return !contains(right, left, budget);
}

}  // namespace cltune::expr
