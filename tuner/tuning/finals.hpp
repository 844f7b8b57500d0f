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

/// Verifies a configuration at each of the space's check_at problems for which it is valid. Adds the passed checks and
/// the first failure to `outcome`.
void verify_other_sizes(const Scope& scope, Scheduler& scheduler, const Parameters& parameters, Outcome& outcome);

/// Chooses the winner among the fastest results, the default and the stored winner. Each finalist is verified on the
/// host, and timed again in shuffled, interleaved rounds. A finalist that fails is recorded as failed and replaced. If
/// the stored finals already compared all the finalists, they are reused and nothing is measured.
Standings run_finals(RunResults& results, Scheduler& scheduler,
                     const std::optional<ValueIndices>& default_configuration, Random& random);

}  // namespace cltune
