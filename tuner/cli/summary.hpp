#pragma once

#include <cltune/tuner.hpp>

#include "cli/arguments.hpp"
#include "core/coverage.hpp"
#include "summary/summary_json.hpp"

namespace cltune::cli {

/// Prints the end of a run: the top few, the speed-up, the failures by cause, and where the results went.
void say_summary(const Report& report, const Arguments& arguments);

/// A comparison as a sentence that starts with its verdict.
std::string describe(const Comparison& comparison);

inline Coverage coverage_of(const Report& report) { return {report.measured + report.reused, report.valid}; }

}  // namespace cltune::cli
