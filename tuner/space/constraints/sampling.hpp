#pragma once

#include <cstdint>

#include "space/constraints/checker.hpp"
#include "support/random.hpp"

namespace cltune {

/// How a search for a valid row ended.
enum class Sampled : std::uint8_t { found, gave_up, none_exists };

/// Gives the group's parameters in `configuration` random valid values, or gives up when checker.spent() reaches
/// `deadline`. The choice is uniform where valid rows are common, and roughly so elsewhere. Rows for which a constraint
/// raises are skipped.
Sampled sample_group(ConstraintChecker& checker, const Group& group, Random& random, std::uint64_t deadline,
                     ValueIndices& configuration);

}  // namespace cltune
