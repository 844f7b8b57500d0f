#pragma once

#include "blocks/frame.hpp"

namespace cltune::blocks {

/// Evaluates `term` for the frame's block, and converts it into `out` from element `first` on. Throws expr::Error
/// for a float that an integer type cannot take.
void store_block(Frame& frame, const Term& term, MutableArrayView out, std::size_t first);

}  // namespace cltune::blocks
