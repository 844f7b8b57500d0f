#include "expr/array/tables.hpp"

#include <algorithm>

#include "expr/array/fold.hpp"
#include "platform/parallel.hpp"

namespace cltune::array_expr {
namespace {

/// With fewer elements than this, running their loops on all cores is faster than building a table on one core.
constexpr std::size_t fewest_elements = 64;

template <class T>
void write_running_totals(const Context& context, const Term& loop, MutableArrayView table) {
  T* out = static_cast<T*>(table.data);
  Total<T> total(loop.fold);
  out[0] = total.value();
  Frame frame(context, static_cast<double>(table.size));
  frame.sweep(loop.variable, 0, table.size - 1, false, [&](Word first) {
    const Lanes<T> items = frame.evaluate<T>(loop.operand(1));
    for (std::size_t lane = 0; lane < frame.count(); ++lane) {
      total.add(items[lane]);
      out[first + lane + 1] = total.value();
    }
    return true;
  });
}

template <class T>
void merge_sort(T* data, std::size_t size, Stop stop) {
  const auto before = [](T a, T b) {
    if constexpr (std::is_same_v<T, double>) return a < b || (std::isnan(b) && !std::isnan(a));
    return a < b;
  };
  constexpr std::size_t first_run = 1 << 16;
  parallel_for(size, first_run, [&](std::size_t begin, std::size_t end) {
    stop.check();
    std::sort(data + begin, data + end, before);
  });
  for (std::size_t run = first_run; run < size; run *= 2) {
    parallel_for(size, 2 * run, [&](std::size_t begin, std::size_t end) {
      stop.check();
      std::inplace_merge(data + begin, data + std::min(begin + run, end), data + end, before);
    });
  }
}

}  // namespace

std::optional<Ref> as_running_total(TermGraph& graph, const Term& loop) {
  Ref length = loop.operands[0];
  const bool same_items = (loop.operand(1).variables & ~only(loop.variable)) == 0;
  if (!same_items || length->variables != only(0) || graph.size() < fewest_elements) return std::nullopt;
  Ref longest = graph.add({.op = Op::loop, .operands = {graph.integer(graph.size()), length}, .fold = Fold::maximum});
  if (longest->op != Op::constant || longest->bits > graph.longest_table()) return std::nullopt;

  const MutableArrayView table = graph.new_table(loop.type, longest->bits + 1);
  try {
    (loop.is_float() ? write_running_totals<double> : write_running_totals<Word>)(graph.context(), loop, table);
  } catch (const expr::Error&) {
    // Only the plain loop can tell which element raises, if any does.
    return std::nullopt;
  }
  return graph.add(
      {.op = Op::load, .type = loop.type, .operands = {length}, .array = table, .text = "the running totals"});
}

void sort_table(MutableArrayView table, Stop stop) {
  if (table.type == ScalarType::f64) return merge_sort(static_cast<double*>(table.data), table.size, stop);
  if (table.type == ScalarType::u64) return merge_sort(static_cast<Word*>(table.data), table.size, stop);
  merge_sort(static_cast<std::int64_t*>(table.data), table.size, stop);
}

}  // namespace cltune::array_expr
