#pragma once

#include "runners/scheduler.hpp"
#include "tuning/run_results.hpp"

namespace cltune {

/// Verifies the front of time against error at the space's check_at problems. A look-up within an error serves these
/// results, although they are too slow for the finals.
void verify_error_front(RunResults& results, Scheduler& scheduler);

}  // namespace cltune
