#include "expr/array/sequences.hpp"

#include <numeric>
#include <span>

#include "expr/array/drive.hpp"
#include "expr/array/fold.hpp"
#include "expr/array/tables.hpp"
#include "support/text.hpp"

namespace cltune::array_expr {
namespace {

using expr::Comparison;
using expr::Value;

constexpr const char* unnamed = "the list";

void flatten(const Value& value, std::span<const std::size_t> shape, std::vector<const Value*>& numbers) {
  if (value.kind() == Value::Kind::string)
    throw expr::Error("a string cannot be used where an element's number is needed");
  if (shape.empty() ? !value.is_number() : value.is_number() || value.list().size() != shape[0]) {
    throw expr::Error("the lists inside a list must all have the same length here");
  }
  if (shape.empty()) return numbers.push_back(&value);
  for (const Value& item : value.list()) flatten(item, shape.subspan(1), numbers);
}

}  // namespace

Ref number_of(const Item& item) {
  if (const Ref* number = std::get_if<Ref>(&item)) return *number;
  throw expr::Error("expected a number, not a list (index it, as in x[i], or fold it, as in sum(x))");
}

void expect_list(const Item& item) {
  if (const Ref* number = std::get_if<Ref>(&item)) {
    throw expr::Error((*number)->op == Op::fail ? (*number)->text : "expected a list, not a number");
  }
}

Item Sequences::constant(const Value& value) {
  if (value.is_number()) return graph_.number(value);
  std::vector<std::size_t> shape;
  for (const Value* part = &value; part != nullptr && part->kind() == Value::Kind::list;) {
    shape.push_back(part->list().size());
    part = part->list().empty() ? nullptr : part->list().data();
  }
  std::vector<const Value*> numbers;
  flatten(value, shape, numbers);
  Type type = Type::integer;
  for (const Value* number : numbers) type = std::max(type, type_of(*number));

  const MutableArrayView table = graph_.new_table(type, numbers.size());
  for (std::size_t k = 0; k < numbers.size(); ++k) {
    if (type == Type::floating) {
      static_cast<double*>(table.data)[k] = to_double(*numbers[k]);
    } else {
      static_cast<Word*>(table.data)[k] = static_cast<Word>(numbers[k]->integral());
    }
  }
  return Table{table, unnamed, shape};
}

Range Sequences::range(Ref start, Ref stop, Ref step) {
  for (Ref argument : {start, stop, step}) Operators::integral(argument, "an argument of range()");
  Ref zero = graph_.integer(0);
  Ref one = graph_.integer(1);
  const auto steps = [&](Ref low, Ref high, Ref stride) {
    Ref count = operators_.subtract(high, low);
    if (stride->op != Op::constant || stride->bits != 1) {
      count = operators_.add(operators_.binary(expr::Op::floor_divide, operators_.subtract(count, one), stride), one);
    }
    return operators_.select(operators_.compare(Comparison::less, low, high), count, zero);
  };
  step = operators_.require(operators_.truth(step), step, "the step of range() must not be zero");
  Ref rises = operators_.compare(Comparison::greater, step, zero);
  if (rises->op == Op::constant && rises->bits != 0) return {start, step, steps(start, stop, step)};
  Ref down = steps(stop, start, operators_.unary(expr::Op::negate, step));
  return {start, step, operators_.select(rises, steps(start, stop, step), down)};
}

Ref Sequences::length(const Item& list) {
  expect_list(list);
  if (const auto* table = std::get_if<Table>(&list)) return graph_.integer(table->shape[0]);
  if (const auto* row = std::get_if<Row>(&list)) return graph_.integer(row->size());
  if (const auto* numbers = std::get_if<Range>(&list)) return numbers->length;
  return loops(Fold::sum, std::get<Comprehension>(list).clauses, graph_.integer(1));
}

/// Checks the index and counts a negative index from the end, by loading from the table 0, 1, 2, ...
Ref Sequences::checked_position(Ref index, std::size_t length) {
  const MutableArrayView table = graph_.new_table(Type::integer, length);
  std::iota(static_cast<Word*>(table.data), static_cast<Word*>(table.data) + length, 0);
  return graph_.load(table, unnamed, index);
}

Item Sequences::at(const Item& list, Ref index) {
  expect_list(list);
  Operators::integral(index, "an index");
  if (const auto* table = std::get_if<Table>(&list)) {
    const bool whole_array = table->shape.size() == 1 && table->offset == nullptr;
    return at_position(list, whole_array ? index : checked_position(index, table->shape[0]));
  }
  if (const auto* row = std::get_if<Row>(&list)) return at_position(list, checked_position(index, row->size()));
  return graph_.load(tabulate(list, "indexed"), unnamed, index);
}

/// The item at `position`, which must be in range. `list` must not be a Comprehension.
Item Sequences::at_position(const Item& list, Ref position) {
  if (const auto* numbers = std::get_if<Range>(&list)) {
    return operators_.add(numbers->start, operators_.multiply(position, numbers->step));
  }
  if (const auto* row = std::get_if<Row>(&list)) {
    Ref chosen = row->back();
    // Even a list of one item goes through a select, because evaluating the select runs the position's range check.
    for (std::size_t k = 0; k < row->size(); ++k) {
      chosen = operators_.select(operators_.compare(Comparison::equal, position, graph_.integer(k)), (*row)[k], chosen);
    }
    return chosen;
  }
  Table table = std::get<Table>(list);
  table.shape.erase(table.shape.begin());
  const std::size_t stride = std::accumulate(table.shape.begin(), table.shape.end(), std::size_t{1}, std::multiplies{});
  Ref start = operators_.multiply(position, graph_.integer(stride));
  table.offset = table.offset == nullptr ? start : operators_.add(table.offset, start);
  if (!table.shape.empty()) return table;
  return graph_.load(table.array, table.name, table.offset);
}

Item Sequences::open(const Item& list, std::vector<Clause>& clauses) {
  if (const auto* inner = std::get_if<Comprehension>(&list)) {
    clauses.insert(clauses.end(), inner->clauses.begin(), inner->clauses.end());
    return inner->item;
  }
  Ref limit = length(list);
  clauses.push_back({graph_.new_variable(), limit});
  return at_position(list, clauses.back().position);
}

Comprehension Sequences::as_comprehension(const Item& list) {
  Comprehension result;
  result.item = number_of(open(list, result.clauses));
  return result;
}

Ref Sequences::loops(Fold fold, const std::vector<Clause>& clauses, Ref item) {
  for (std::size_t k = clauses.size(); k-- > 0;) {
    const Clause& clause = clauses[k];
    if (clause.position == nullptr) {
      item = operators_.select(clause.limit, item, graph_.constant(item->type, identity_bits(fold, item->is_float())));
      continue;
    }
    const Term loop{.op = Op::loop,
                    .type = item->type,
                    .operands = {clause.limit, item},
                    .variable = clause.position->variable,
                    .fold = fold};
    const std::optional<Ref> look_up = as_running_total(graph_, loop);
    item = look_up ? *look_up : graph_.add(loop);
  }
  return item;
}

Ref Sequences::fold(Fold fold, const Comprehension& items) {
  if (fold == Fold::any) return loops(fold, items.clauses, operators_.truth(items.item));
  Ref item = operators_.unary(expr::Op::plus, items.item);
  if (fold == Fold::sum || fold == Fold::product) return loops(fold, items.clauses, item);

  Ref best = loops(fold, items.clauses, item->is_unsigned() ? operators_.flip_top_bit(item, Type::integer) : item);
  if (item->is_unsigned()) best = operators_.flip_top_bit(best, Type::unsigned_integer);
  return operators_.require(loops(Fold::any, items.clauses, graph_.boolean(true)), best,
                            std::string(fold == Fold::minimum ? "min" : "max") + "() of an empty list");
}

Ref Sequences::contains(const Item& list, Ref number) {
  if (const auto* numbers = std::get_if<Range>(&list)) {
    Ref offset = operators_.subtract(number, numbers->start);
    Ref position = operators_.binary(expr::Op::floor_divide, offset, numbers->step);
    Ref between = operators_.truth(operators_.binary(expr::Op::modulo, offset, numbers->step));
    Ref inside =
        operators_.binary(expr::Op::bit_and, operators_.compare(Comparison::greater_equal, position, graph_.integer(0)),
                          operators_.compare(Comparison::less, position, numbers->length));
    return operators_.binary(expr::Op::bit_and, inside, operators_.unary(expr::Op::logical_not, between));
  }
  Comprehension items = as_comprehension(list);
  items.item = operators_.compare(Comparison::equal, items.item, number);
  return fold(Fold::any, items);
}

MutableArrayView Sequences::tabulate(const Item& list, const std::string& purpose) {
  const Comprehension items = as_comprehension(list);
  const Clause& loop = items.clauses[0];
  if (loop.limit->op == Op::fail) throw expr::Error(loop.limit->text);
  if (items.clauses.size() != 1 || loop.limit->op != Op::constant ||
      (items.item->variables & ~loop.position->variables) != 0) {
    throw expr::Error("a list can only be " + purpose +
                      " here if it is the same for every element, and has one 'for' and no 'if'");
  }
  if (loop.limit->bits > graph_.longest_table()) {
    throw expr::Error("a list is too long to be " + purpose + " (the limit here is " +
                      with_commas(graph_.longest_table()) + ")");
  }
  const MutableArrayView table = graph_.new_table(items.item->type, loop.limit->bits);
  fill(graph_.context(), *items.item, loop.position->variable, "position", table);
  return table;
}

Table Sequences::sorted(const Item& list) {
  const MutableArrayView table = tabulate(list, "sorted");
  sort_table(table, graph_.context().stop);
  return {table, "the sorted list", {table.size}};
}

}  // namespace cltune::array_expr
