#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "expr/scalar/bounds.hpp"
#include "space/constraints/fragment.hpp"
#include "space/domain.hpp"

namespace cltune {

/// One operation on the results of earlier instructions, or a look-up in a table.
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
  expr::Bounds bounds;  ///< The bounds of its result over the whole domain.

  /// Computes the result from earlier instructions' `results` and the parameters' value indices.
  expr::Scalar evaluate(const expr::Scalar* results, const std::uint32_t* positions) const {
    if (table.empty()) return expr::apply(op, results[a], results[b], results[c]);
    std::size_t entry = 0;
    for (const Axis& axis : axes) entry += positions[axis.parameter] * axis.stride;
    return table[entry];
  }
};

/// Makes a table instruction by evaluating the fragment for every combination of its parameters' values.
Instruction table_of(const Domain& domain, const Fragment& fragment, FragmentEvaluator& evaluator);

}  // namespace cltune
