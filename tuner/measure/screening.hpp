#pragma once

#include <optional>
#include <vector>

#include "core/outcome.hpp"

namespace cltune {

/// Whether the verified launch alone shows that a configuration cannot win. The margin is wide, since that launch is
/// also the warm-up.
bool hopeless(double first_ms, std::optional<double> best_ms);

/// Whether a screening's result is correct, and faster than the best time so far.
bool takes_the_lead(const Outcome& outcome, std::optional<double> best_ms);

/// Whether a configuration has enough samples: few for a loser, more for a contender.
bool screened(const std::vector<double>& samples_ms, std::optional<double> best_ms);

}  // namespace cltune
