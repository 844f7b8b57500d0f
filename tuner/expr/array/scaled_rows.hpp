#pragma once

#include <array>

#include "expr/array/frame.hpp"

namespace cltune::array_expr {

/// Speeds up the commonest step of a sum: adding a uniform number times a row of a float or double array, as matrix
/// products and convolutions do. It reads the rows in place and several at a time, which keeps more reads from memory
/// in flight and the sums in registers. The additions keep their order, so the results are those of single steps.
class ScaledRows {
 public:
  /// Rows are added to `sums`, which has a number for each lane of `frame`.
  ScaledRows(Frame& frame, double* sums) : frame_(frame), sums_(sums) {}

  /// Queues `item` for addition and returns true, if in this block it is a uniform number times a row.
  bool take(const Term& item);

  /// Adds the queued rows to the sums.
  void flush();

 private:
  static constexpr std::size_t batch = 8;

  bool take(const Term& scale, const Term& load);
  template <class Stored>
  void add_rows();

  Frame& frame_;
  double* sums_;
  ScalarType type_ = ScalarType::f32;
  std::size_t waiting_ = 0;
  std::array<double, batch> scales_{};
  std::array<const void*, batch> rows_{};
};

}  // namespace cltune::array_expr
