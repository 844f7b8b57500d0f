#pragma once

#include <set>

#include "db/writer.hpp"
#include "runners/run_options.hpp"
#include "runners/scheduler.hpp"

namespace cltune {

/// Measures and stores those of the `wanted` ceilings that the device lacks, or has only from a disturbed moment. Each
/// takes some tenths of a second. One that cannot be measured, as on a full card, is left for a later run.
void measure_ceilings(Scheduler& scheduler, db::RunWriter& writer, const std::set<Limit>& wanted, bool is_steady,
                      const RunOptions& options);

}  // namespace cltune
