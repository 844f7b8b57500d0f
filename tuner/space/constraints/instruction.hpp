#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "expr/scalar/bounds.hpp"
#include "space/constraints/fragment.hpp"
#include "space/domain.hpp"

namespace cltune {

/// One operation on the results of earlier gates, or a look-up in a table.
struct Instruction {
  /// A parameter that a table depends on, and how far apart its values' entries lie.
  struct Axis {
    std::uint32_t parameter;
    std::uint32_t stride;
  };

  expr::ScalarOp op = expr::ScalarOp::add;
  std::uint32_t a = 0, b = 0, c = 0;
  std::vector<expr::Scalar> table;  ///< Empty for an operation.
  std::vector<Axis> axes;
  expr::Bounds bounds;  ///< Over the whole domain.

  /// Its result, given those of earlier gates.
  expr::Scalar evaluate(const expr::Scalar* results, const std::uint32_t* positions) const {
    if (table.empty()) return expr::apply(op, results[a], results[b], results[c]);
    std::size_t entry = 0;
    for (const Axis& axis : axes) entry += positions[axis.parameter] * axis.stride;
    return table[entry];
  }
};

/// The gate that looks up a fragment's results, which it works out for every combination of its parameters' values.
Instruction table_of(const Domain& domain, const Fragment& fragment, FragmentEvaluator& evaluator);

}  // namespace cltune
