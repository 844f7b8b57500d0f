#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "runners/scheduler.hpp"
#include "support/random.hpp"
#include "tuning/run_results.hpp"

namespace cltune {

/// Finalists with their times, the winner first.
using Standings = std::vector<std::pair<ValueIndices, Summary>>;

/// Verifies a configuration at each of the space's check_at problems that holds it. Adds what passed to `outcome`, and
/// the first failure.
void verify_other_sizes(const Scope& scope, Scheduler& scheduler, const Parameters& parameters, Outcome& outcome);

/// Names the winner among the fastest results, the default and the stored winner. The host verifies each, and they
/// are timed afresh in shuffled, interleaved rounds. One that fails is recorded as such and makes way for the next.
/// Where the stored finals already compared them all, those stand, and nothing is measured.
Standings run_finals(RunResults& results, Scheduler& scheduler,
                     const std::optional<ValueIndices>& default_configuration, Random& random);

}  // namespace cltune
