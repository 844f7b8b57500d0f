#pragma once

#include <cstdint>
#include <vector>

#include "space/constraints/checker.hpp"

namespace cltune {

/// A group's valid rows, or why they are not known. A row holds a value index for each binding step.
struct Listing {
  bool complete = false;
  std::vector<std::uint16_t> rows;   ///< If `complete`, all rows, back to back.
  std::vector<std::uint16_t> fault;  ///< The row that ended the listing because a constraint raised, if any.
};

/// Lists a group within `effort`, storing at most `room` value indices. Gives up early if an estimate far exceeds
/// either.
Listing list_group(ConstraintChecker& checker, const Group& group, std::uint64_t effort, std::size_t room);

}  // namespace cltune
