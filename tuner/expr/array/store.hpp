#pragma once

#include "expr/array/frame.hpp"

namespace cltune::array_expr {

/// Evaluates `term` for the frame's block, and converts it into `out` from element `first` on. Throws expr::Error
/// for a float that an integer type cannot take.
void store_block(Frame& frame, const Term& term, MutableArrayView out, std::size_t first);

}  // namespace cltune::array_expr
