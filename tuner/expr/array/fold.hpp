#pragma once

#include <cmath>
#include <limits>

#include "expr/array/frame.hpp"

namespace cltune::array_expr {

/// The most iterations that the loops of one expression may run, summed over all elements.
constexpr double max_loop_steps = 1e13;

/// Throws expr::LimitError if `steps` exceeds max_loop_steps.
void check_loop_steps(double steps);

/// The bits of a fold's identity: its start value, which also replaces the items that an `if` clause filters out.
constexpr Word identity_bits(Fold fold, bool floating) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  constexpr Word sign = Word{1} << 63;
  switch (fold) {
    case Fold::product: return floating ? std::bit_cast<Word>(1.0) : 1;
    case Fold::minimum: return floating ? std::bit_cast<Word>(infinity) : sign - 1;
    case Fold::maximum: return floating ? std::bit_cast<Word>(-infinity) : sign;
    default: return 0;
  }
}

/// The fold's identity as a T.
template <class T>
constexpr T identity(Fold fold) {
  return std::bit_cast<T>(identity_bits(fold, std::is_same_v<T, double>));
}

/// Calls `use` with the fold's combining function, (accumulator, item). A minimum or maximum ignores NaN.
template <class T, class Use>
void with_combiner(Fold fold, Use use) {
  using Ordered = std::conditional_t<std::is_same_v<T, Word>, std::int64_t, double>;
  switch (fold) {
    case Fold::sum: return use([](T a, T b) { return a + b; });
    case Fold::product: return use([](T a, T b) { return a * b; });
    case Fold::minimum: return use([](T a, T b) { return static_cast<Ordered>(b) < static_cast<Ordered>(a) ? b : a; });
    default: return use([](T a, T b) { return static_cast<Ordered>(b) > static_cast<Ordered>(a) ? b : a; });
  }
}

/// A fold in progress. A sum of floats carries its rounding error along (Neumaier's method), so that the error does
/// not grow with the number of items.
template <class T>
class Total {
 public:
  explicit Total(Fold fold) : fold_(fold), value_(identity<T>(fold)) {}

  void add(T item) {
    const T before = value_;
    with_combiner<T>(fold_, [&](auto combine) { value_ = combine(before, item); });
    if constexpr (std::is_same_v<T, double>) {
      if (fold_ != Fold::sum || !std::isfinite(value_)) return;
      error_ += std::fabs(before) >= std::fabs(item) ? (before - value_) + item : (item - value_) + before;
    }
  }

  T value() const { return error_ == 0 ? value_ : value_ + error_; }

  /// Whether an any() has found a true item, so that the remaining items must not be evaluated.
  bool decided() const { return fold_ == Fold::any && value_ != 0; }

 private:
  Fold fold_;
  T value_;
  T error_{};
};

/// Folds a loop's positions [first, last), with one position in each lane of `frame`.
template <class T>
T fold_positions(Frame& frame, const Term& loop, Word first, Word last);

}  // namespace cltune::array_expr
