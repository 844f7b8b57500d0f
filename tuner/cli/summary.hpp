#pragma once

#include <cltune/tuner.hpp>

#include "cli/arguments.hpp"
#include "support/json.hpp"

namespace cltune::cli {

/// Prints the end of a run: the top few, the speed-up, the failures by cause, and where the results went.
void say_summary(const Report& report, const Arguments& arguments);

/// The same for `run --json`.
Json summary_json(const Report& report);

}  // namespace cltune::cli
