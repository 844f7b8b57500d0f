#pragma once

#include "cli/arguments.hpp"
#include "tuning/tune_range.hpp"

/// What `cltune run` prints after a range of sizes.
namespace cltune::cli {

void say_range_summary(const RangeReport& report, const SizeRanges& ranges, const Arguments& arguments);

}  // namespace cltune::cli
