// A loop can run two ways. "Together", all lanes of the block take each position in step: a matrix product then
// reads along rows. "Lane by lane", each lane gets a frame whose lanes are the positions: that suits a few long
// loops, and those that read along the loop, such as a matrix times a vector.

#include <algorithm>

#include "expr/array/fold.hpp"
#include "expr/array/kernels.hpp"
#include "expr/array/scaled_rows.hpp"
#include "expr/limits.hpp"

namespace cltune::array_expr {
namespace {

/// The overhead of walking the terms once, in units of one lane's work.
constexpr double walk_cost = 64;

/// Statistics of a loop's length over the selected lanes.
struct Lengths {
  double lanes = 0;
  double total = 0;
  Word shortest = ~Word{0};
  Word longest = 0;
};

Lengths measure(const Frame& frame, Lanes<Word> lengths) {
  if (lengths.uniform()) {
    const auto lanes = static_cast<double>(frame.count_selected());
    return {lanes, lanes * static_cast<double>(lengths.base), lengths.base, lengths.base};
  }
  Lengths result;
  for (std::size_t lane = 0; lane < frame.count(); ++lane) {
    if (!frame.selected(lane)) continue;
    result.lanes += 1;
    result.total += static_cast<double>(lengths[lane]);
    result.shortest = std::min(result.shortest, lengths[lane]);
    result.longest = std::max(result.longest, lengths[lane]);
  }
  return result;
}

/// Multiplies a frame's expected evaluations until it is destroyed. Throws LimitError if they would exceed the limit.
class Repetition {
 public:
  Repetition(Frame& frame, double times) : frame_(frame), before_(frame.expected_evaluations) {
    check_loop_steps(before_ * times);
    frame.expected_evaluations *= times;
  }
  Repetition(const Repetition&) = delete;
  Repetition& operator=(const Repetition&) = delete;
  ~Repetition() { frame_.expected_evaluations = before_; }

 private:
  Frame& frame_;
  double before_;
};

Word first_position(const Frame& frame, Word length) { return frame.context().probing && length > 0 ? length - 1 : 0; }

/// Keeps several partial results, so that the loop vectorises although the compiler may not reorder the operations.
template <class T, class Read, class Combine>
T fold_loop(std::size_t count, T start, Read read, Combine combine) {
  constexpr std::size_t ways = 16;
  std::array<T, ways> partial;
  partial.fill(start);
  std::size_t lane = 0;
  for (; lane + ways <= count; lane += ways) {
    for (std::size_t k = 0; k < ways; ++k) partial[k] = combine(partial[k], read(lane + k));
  }
  for (; lane < count; ++lane) start = combine(start, read(lane));
  for (const T part : partial) start = combine(start, part);
  return start;
}

template <class T, class Read, class Combine>
T fold_lanes(std::size_t count, T start, Read read, Combine combine) {
  return vectorised<fold_loop<T, Read, Combine>>(count, start, read, combine);
}

/// Calls `use(read, combine)` with the loop's items in this block. If the items are uniform, returns the item instead.
/// For a sum of products, `read` multiplies the factors itself, which saves a pass through memory.
template <class T, class Use>
std::optional<T> with_items(Frame& frame, const Term& loop, Use use) {
  const Term& item = loop.operand(1);
  if (loop.fold == Fold::sum && item.op == Op::multiply) {
    const Lanes<T> a = frame.spread<T>(item.operand(0));
    const Lanes<T> b = frame.spread<T>(item.operand(1));
    if (a.uniform() && b.uniform()) return a.base * b.base;
    with_readers(a, b, [&](auto x, auto y) {
      use([x, y](std::size_t lane) { return x(lane) * y(lane); }, [](T p, T q) { return p + q; });
    });
    return std::nullopt;
  }
  const Lanes<T> items = frame.spread<T>(item);
  if (items.uniform()) return items.base;
  with_combiner<T>(loop.fold,
                   [&](auto combine) { use([data = items.data](std::size_t lane) { return data[lane]; }, combine); });
  return std::nullopt;
}

template <class T>
T run_one_lane(Frame& frame, const Term& loop, std::size_t lane, Word length) {
  return fold_positions<T>(frame.inside_lane(lane, loop.variables), loop, first_position(frame, length), length);
}

/// Runs one position for the lanes whose loop has not ended. Returns false if there are no such lanes.
template <class T>
bool step_unfinished(Frame& frame, const Term& loop, Lanes<Word> lengths, Word position, T* out) {
  const bool stops_early = loop.fold == Fold::any;
  const Frame::Selection selection(
      frame, [=](std::size_t lane) { return Word{position < lengths[lane]} & Word{!stops_early || out[lane] == 0}; });
  if (frame.count_selected() == 0) return false;
  const Lanes<T> items = frame.spread<T>(loop.operand(1));
  with_combiner<T>(loop.fold, [&](auto combine) {
    update(out, frame.count(), [items, combine, mask = frame.mask()](T so_far, std::size_t lane) {
      return mask[lane] != 0 ? combine(so_far, items[lane]) : so_far;
    });
  });
  return true;
}

/// Runs the loop for all lanes in step. Gives up and returns false if the loop is long and its loads are not
/// sequential.
template <class T>
bool run_together(Frame& frame, const Term& loop, Lanes<Word> lengths, const Lengths& measured, T* out) {
  std::fill_n(out, frame.count(), identity<T>(loop.fold));
  Total<T> common(loop.fold);
  const auto accumulate = [&](auto read, auto combine) {
    update(out, frame.count(), [read, combine](T so_far, std::size_t lane) { return combine(so_far, read(lane)); });
  };
  std::optional<ScaledRows> rows;
  if constexpr (std::is_same_v<T, double>) {
    if (loop.fold == Fold::sum) rows.emplace(frame, out);
  }
  for (Word position = first_position(frame, measured.longest); position < measured.longest; ++position) {
    frame.context().stop.check();
    frame.bind(loop.variable, position);
    const std::size_t gathers = frame.gathers;
    const bool all_lanes = position < measured.shortest && loop.fold != Fold::any;
    if (all_lanes && rows && rows->take(loop.operand(1))) continue;
    if (rows) rows->flush();
    if (!all_lanes) {
      if (!step_unfinished(frame, loop, lengths, position, out)) break;
    } else if (const std::optional<T> item = with_items<T>(frame, loop, accumulate)) {
      common.add(*item);
    }
    // The first position also computes the loop's invariants, so only the second shows the loop's own access pattern.
    if (position == 1 && frame.gathers != gathers && measured.total >= walk_cost * measured.lanes) return false;
  }
  if (rows) rows->flush();
  with_combiner<T>(loop.fold,
                   [&](auto combine) { accumulate([value = common.value()](std::size_t) { return value; }, combine); });
  return true;
}

}  // namespace

void check_loop_steps(double steps) {
  static_assert(max_loop_steps == 1e13);
  if (steps > max_loop_steps) {
    throw expr::LimitError("the expression takes too much work (the limit is 1e13 loop steps over all elements)");
  }
}

template <class T>
T fold_positions(Frame& frame, const Term& loop, Word first, Word last) {
  Total<T> total(loop.fold);
  const auto add_block = [&](auto read, auto combine) {
    total.add(fold_lanes(frame.count(), identity<T>(loop.fold), read, combine));
  };
  // Python does not raise for a position after the one that decides an any().
  frame.sweep(loop.variable, first, last, loop.fold == Fold::any, [&](Word) {
    if (const std::optional<T> item = with_items<T>(frame, loop, add_block)) {
      with_combiner<T>(loop.fold,
                       [&](auto combine) { add_block([value = *item](std::size_t) { return value; }, combine); });
    }
    return !total.decided();
  });
  return total.value();
}

template <class T>
Lanes<T> compute_loop(Frame& frame, const Term& term) {
  const Lanes<Word> lengths = frame.evaluate<Word>(term.operand(0));
  const Lengths measured = measure(frame, lengths);
  if (measured.total == 0) return uniform(identity<T>(term.fold));
  const auto count = static_cast<double>(frame.count());

  if ((term.variables & only(frame.lane_variable())) == 0) {
    const Repetition repetition(frame, static_cast<double>(lengths.base) / count);
    return uniform(run_one_lane<T>(frame, term, 0, lengths.base));
  }
  const Repetition repetition(frame, measured.total / count);
  T* out = frame.buffer<T>(term);
  const double together = static_cast<double>(measured.longest) * (count + walk_cost);
  const double lane_by_lane = 2 * (measured.total + measured.lanes * walk_cost);
  if (together < lane_by_lane && run_together(frame, term, lengths, measured, out)) return {out};
  for (std::size_t lane = 0; lane < frame.count(); ++lane) {
    if (frame.selected(lane)) out[lane] = run_one_lane<T>(frame, term, lane, lengths[lane]);
  }
  return {out};
}

template Word fold_positions(Frame&, const Term&, Word, Word);
template double fold_positions(Frame&, const Term&, Word, Word);
template Lanes<Word> compute_loop(Frame&, const Term&);
template Lanes<double> compute_loop(Frame&, const Term&);

}  // namespace cltune::array_expr
