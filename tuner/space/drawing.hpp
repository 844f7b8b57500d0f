#pragma once

#include <cstdint>

#include "base/random.hpp"
#include "space/judge.hpp"

namespace cltune {

/// How a search for a valid row ended.
enum class Draw : std::uint8_t { found, gave_up, none_exists };

/// Gives the group's parameters in `configuration` random valid values, before the judge has spent `deadline`. The
/// choice is uniform where valid rows are common, and roughly so elsewhere. Rows for which a constraint raises are
/// passed over.
Draw draw_group(Judge& judge, const Group& group, Random& random, std::uint64_t deadline, Configuration& configuration);

}  // namespace cltune
