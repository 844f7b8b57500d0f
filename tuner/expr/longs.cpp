#include "expr/longs.hpp"

#include "expr/numbers.hpp"

namespace cltune::expr {
namespace {

/// Small enough to be returned in registers.
struct Long {
  enum class Kind { unknown, boolean, integer };

  std::int64_t number = 0;
  Kind kind = Kind::unknown;

  bool known() const { return kind != Kind::unknown; }
};

Long boolean(bool value) { return {value ? 1 : 0, Long::Kind::boolean}; }
Long integer(std::int64_t value) { return {value, Long::Kind::integer}; }

Long from_value(const Value& value) {
  if (value.kind() == Value::Kind::integer && fits_long(value.integer())) {
    return integer(static_cast<std::int64_t>(value.integer()));
  }
  return value.kind() == Value::Kind::boolean ? boolean(value.boolean()) : Long{};
}

Long operation(const Node& node, const Value* slots);

inline Long evaluate(const Node& node, const Value* slots) {
  if (node.op == Op::slot) return from_value(slots[node.number]);
  return node.op == Op::constant ? from_value(node.value) : operation(node, slots);
}

Long arithmetic(const Node& node, const Value* slots) {
  const Long a = evaluate(node.children[0], slots);
  const Long b = evaluate(node.children[1], slots);
  if (!a.known() || !b.known()) return {};
  std::int64_t result = 0;
  switch (node.op) {
    case Op::add: return __builtin_add_overflow(a.number, b.number, &result) ? Long{} : integer(result);
    case Op::subtract: return __builtin_sub_overflow(a.number, b.number, &result) ? Long{} : integer(result);
    case Op::multiply: return __builtin_mul_overflow(a.number, b.number, &result) ? Long{} : integer(result);
    default: break;
  }
  if (b.number <= 0) return {};
  const Division<std::int64_t> division = divide_down(a.number, b.number);
  return integer(node.op == Op::modulo ? division.remainder : division.quotient);
}

Long compare(Comparison comparison, std::int64_t a, std::int64_t b) {
  switch (comparison) {
    case Comparison::less: return boolean(a < b);
    case Comparison::less_equal: return boolean(a <= b);
    case Comparison::greater: return boolean(a > b);
    case Comparison::greater_equal: return boolean(a >= b);
    case Comparison::equal: return boolean(a == b);
    case Comparison::not_equal: return boolean(a != b);
    default: return {};
  }
}

Long chain(const Node& node, const Value* slots) {
  Long left = evaluate(node.children[0], slots);
  for (std::size_t k = 0; k < node.comparisons.size(); ++k) {
    const Long right = evaluate(node.children[k + 1], slots);
    if (!left.known() || !right.known()) return {};
    const Long link = compare(node.comparisons[k], left.number, right.number);
    if (link.number == 0) return link;
    left = right;
  }
  return boolean(true);
}

Long by_truth(const Node& node, const Value* slots) {
  const Long first = evaluate(node.children[0], slots);
  if (!first.known()) return {};
  const bool holds = first.number != 0;
  if (node.op == Op::logical_not) return boolean(!holds);
  if (node.op == Op::conditional) return evaluate(node.children[holds ? 1 : 2], slots);
  return holds == (node.op == Op::logical_or) ? first : evaluate(node.children[1], slots);
}

Long operation(const Node& node, const Value* slots) {
  switch (node.op) {
    case Op::add:
    case Op::subtract:
    case Op::multiply:
    case Op::floor_divide:
    case Op::modulo: return arithmetic(node, slots);
    case Op::compare: return chain(node, slots);
    case Op::logical_not:
    case Op::logical_and:
    case Op::logical_or:
    case Op::conditional: return by_truth(node, slots);
    default: return {};
  }
}

}  // namespace

std::optional<Value> evaluate_with_longs(const Node& node, std::span<const Value> slots) {
  const Long result = evaluate(node, slots.data());
  if (!result.known()) return std::nullopt;
  return result.kind == Long::Kind::boolean ? Value(result.number != 0) : Value(Integer{result.number});
}

}  // namespace cltune::expr
