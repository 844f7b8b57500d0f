#pragma once

#include "expr/array/frame.hpp"

// What Frame calls to compute each kind of term.
namespace cltune::array_expr {

/// Arithmetic on bools and integers, and comparisons of them.
Lanes<Word> compute_from_words(Frame& frame, const Term& term);

/// Arithmetic that gives floats.
Lanes<double> compute_floats(Frame& frame, const Term& term);

/// Comparisons of floats, and their conversion to integers.
Lanes<Word> compute_from_floats(Frame& frame, const Term& term);

/// Op::mix and Op::below.
Lanes<Word> compute_random_words(Frame& frame, const Term& term);

/// Op::fraction and Op::normal.
Lanes<double> compute_random_floats(Frame& frame, const Term& term);

/// Op::load, Op::select and Op::loop. T is double for floats, else Word.
template <class T>
Lanes<T> compute_load(Frame& frame, const Term& term);
template <class T>
Lanes<T> compute_select(Frame& frame, const Term& term);
template <class T>
Lanes<T> compute_loop(Frame& frame, const Term& term);

/// Applies `function` to the term's one operand, whose lanes hold an In.
template <class In, class Function, class Out = std::invoke_result_t<Function, In>>
Lanes<Out> map_one(Frame& frame, const Term& term, Function function) {
  const Lanes<In> a = frame.spread<In>(term.operand(0));
  if (a.uniform()) return uniform(function(a.base));
  Out* out = frame.buffer<Out>(term);
  generate(out, frame.count(), [function, data = a.data](std::size_t lane) { return function(data[lane]); });
  return {out};
}

/// Applies `function` to the term's two operands.
template <class In, class Function, class Out = std::invoke_result_t<Function, In, In>>
Lanes<Out> map_two(Frame& frame, const Term& term, Function function) {
  const Lanes<In> a = frame.spread<In>(term.operand(0));
  const Lanes<In> b = frame.spread<In>(term.operand(1));
  if (a.uniform() && b.uniform()) return uniform(function(a.base, b.base));
  Out* out = frame.buffer<Out>(term);
  with_readers(a, b, [&](auto x, auto y) {
    generate(out, frame.count(), [function, x, y](std::size_t lane) { return function(x(lane), y(lane)); });
  });
  return {out};
}

/// Like map_two, but with a single scalar loop, for a function that cannot be vectorised.
template <class In, class Function>
Lanes<In> map_slowly(Frame& frame, const Term& term, Function function) {
  const Lanes<In> a = frame.evaluate<In>(term.operand(0));
  const Lanes<In> b = frame.evaluate<In>(term.operand(1));
  if (a.uniform() && b.uniform()) return uniform(function(a.base, b.base));
  In* out = frame.buffer<In>(term);
  for (std::size_t lane = 0, count = frame.count(); lane < count; ++lane) out[lane] = function(a[lane], b[lane]);
  return {out};
}

}  // namespace cltune::array_expr
