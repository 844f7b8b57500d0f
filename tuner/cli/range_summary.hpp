#pragma once

#include "cli/arguments.hpp"
#include "support/json.hpp"
#include "tuning/tune_range.hpp"

/// What `cltune run` prints after a range of sizes.
namespace cltune::cli {

void say_range_summary(const RangeReport& report, const SizeRanges& ranges, const Arguments& arguments);

Json range_summary_json(const RangeReport& report, const SizeRanges& ranges);

}  // namespace cltune::cli
