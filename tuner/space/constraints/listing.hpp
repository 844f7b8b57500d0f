#pragma once

#include <cstdint>
#include <vector>

#include "space/constraints/checker.hpp"

namespace cltune {

/// A group's valid rows, or why they are not known. A row holds a position for each stage.
struct Listing {
  bool complete = false;
  std::vector<std::uint16_t> rows;   ///< If complete, all of them, one after the other.
  std::vector<std::uint16_t> fault;  ///< If listing ended at one, a row that nothing rules out but that raises.
};

/// Lists a group within `effort`, in at most `room` positions. It gives up early where that is plainly too little.
Listing list_group(ConstraintChecker& checker, const Group& group, std::uint64_t effort, std::size_t room);

}  // namespace cltune
