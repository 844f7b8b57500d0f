#include "expr/scalar/sequences.hpp"

#include <algorithm>
#include <cmath>

#include "expr/numbers.hpp"
#include "support/text.hpp"

namespace cltune::expr {
namespace {

/// What making a string costs, in steps, besides its bytes.
constexpr std::size_t string_steps = 8;

std::size_t size_of(const Value& sequence) {
  return sequence.kind() == Value::Kind::list ? sequence.list().size() : sequence.string().size();
}

bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xc0) == 0x80; }

template <class Container>
Container repeated(const Container& once, std::size_t copies) {
  Container result;
  result.reserve(once.size() * copies);
  for (std::size_t k = 0; k < copies; ++k) result.insert(result.end(), once.begin(), once.end());
  return result;
}

}  // namespace

Range Range::of(std::span<const Value> arguments) {
  const auto argument = [&](std::size_t k) { return to_integer(arguments[k], "an argument of range()"); };
  const Integer start = arguments.size() > 1 ? argument(0) : 0;
  const Integer stop = argument(arguments.size() > 1 ? 1 : 0);
  const Integer step = arguments.size() > 2 ? argument(2) : 1;
  if (step == 0) throw Error("the step of range() must not be zero");
  const Integer count = checked_subtract(0, floor_divide(checked_subtract(start, stop), step));
  return {start, step, std::max<Integer>(count, 0)};
}

bool Range::contains(const Value& value) const {
  if (!value.is_number()) return false;
  if (!value.is_integral()) {
    const double number = value.floating();
    return std::fabs(number) < 0x1p127 && number == std::trunc(number) && contains(Value(truncate(number)));
  }
  const Integer offset = checked_subtract(value.integral(), start);
  const Integer position = floor_divide(offset, step);
  return position >= 0 && position < count && modulo(offset, step) == 0;
}

void append(Value::List& list, Value item, StepBudget& budget) {
  check_length(Integer{list.size()} + 1);
  budget.spend_on_item(item);
  list.push_back(std::move(item));
}

Value concatenate(const Value& a, const Value& b, StepBudget& budget) {
  const std::size_t size = size_of(a) + size_of(b);
  check_length(size);
  if (a.kind() == Value::Kind::string) {
    budget.spend(string_steps + size);
    return Value(a.string() + b.string());
  }
  Value::List items;
  items.reserve(size);
  for (const Value* part : {&a, &b}) {
    for (const Value& item : part->list()) append(items, item, budget);
  }
  return Value(std::move(items));
}

Value repeat(const Value& sequence, Integer times, StepBudget& budget) {
  const std::size_t size = size_of(sequence);
  const std::size_t copies = size == 0 ? 0 : static_cast<std::size_t>(std::clamp<Integer>(times, 0, max_length + 1));
  check_length(Integer{size} * copies);
  if (sequence.kind() == Value::Kind::string) {
    budget.spend(string_steps + size * copies);
    return Value(repeated(sequence.string(), copies));
  }
  if (copies == 0) return Value(Value::List{});
  for (const Value& item : sequence.list()) budget.spend_on_item(item, copies);
  return Value(repeated(sequence.list(), copies));
}

Value to_list(const Value& value, StepBudget& budget) {
  if (value.kind() == Value::Kind::list) return value;
  if (value.is_number()) throw Error("expected a list, not the number " + repr(value));
  const std::string& text = value.string();
  budget.spend(string_steps * text.size());
  Value::List characters;
  for (auto first = text.begin(); first != text.end();) {
    const auto last = std::find_if_not(first + 1, text.end(), continues_character);
    characters.emplace_back(std::string(first, last));
    first = last;
  }
  return Value(std::move(characters));
}

Value item_at(const Value& sequence, const Value& index, StepBudget& budget) {
  const Value items = to_list(sequence, budget);
  const std::size_t size = items.list().size();
  const Integer given = to_integer(index, "an index");
  const Integer position = given < 0 ? given + size : given;
  if (position < 0 || position >= Integer{size}) {
    throw Error("index " + repr(Value(given)) + " is out of range for a " + type_name(sequence) + " of " +
                count_of(size, "item"));
  }
  return items.list()[static_cast<std::size_t>(position)];
}

}  // namespace cltune::expr
