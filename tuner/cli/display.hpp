#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <cltune/types.hpp>

#include "core/coverage.hpp"
#include "core/launch_plan.hpp"
#include "core/objective.hpp"
#include "platform/files.hpp"
#include "summary/summary_json.hpp"
#include "support/json.hpp"
#include "support/text.hpp"

/// Pieces of output that several commands share.
namespace cltune::cli {

/// Prints a line of results on standard output, with control characters made harmless.
void say(const std::string& line = "");
void say_json(const Json& json);

/// Writes a command's product to `file` and says so, or prints the product if `file` is "-". `facts` and `contents`
/// describe it, as JSON and in words.
void deliver(const std::string& bytes, const std::string& file, Readers readers, bool as_json, Json facts,
             const std::string& contents);

/// Throws InputError if any of the output so far could not be written.
void flush_output();

/// The number of results with each status, as "40 ok, 2 unfit".
std::string counts_text(const std::map<Status, std::size_t>& counts);

/// "sum on NVIDIA H200, n=1000, cold cache".
std::string heading(const std::string& space, const std::string& device, const Problem& problem, CacheMode cache);

/// "23.41 us", "1.802 ms", "3.002 s".
std::string format_time(double ms);

/// A rate to four digits, or "" if there is no rate.
std::string format_rate(std::optional<double> rate);

/// An error or an objective to four digits, or "" if there is none.
std::string format_figure(std::optional<double> figure);

/// "412.5 uJ", "1.802 mJ", "3.002 J", or "".
std::string format_energy(std::optional<double> energy_mj);

/// Adds the key coverage: {measured, valid}, or null.
Json with_coverage(Json json, std::optional<Coverage> coverage);

/// Each of the first `most_lines` lines with `prefix` before it, and a count of the rest.
std::string indented(const std::string& text, const std::string& prefix, std::size_t most_lines = 1000);

/// Prints rows in columns, with the first as the heading. Columns that are empty below the heading are left out.
/// `alignment` has 'r' for each column that is set flush right. Text wraps, so that the table fits output_width().
void say_table(std::vector<std::vector<std::string>> rows, const std::string& alignment);

/// The lines that say_table prints.
std::vector<std::string> table_lines(std::vector<std::vector<std::string>> rows, const std::string& alignment);

/// "sum_blocked  global 4096  local 64".
std::string describe(const StepPlan& step);

/// The steps of a plan's first chunk: each one's kernel, sizes and arguments.
Json launch_json(const LaunchPlan& plan);

/// The warning that is shown for a space without a check.
inline constexpr const char* unverified_mark =
    "UNVERIFIED: an output has no check that can fail, so the kernel's results may be wrong";

}  // namespace cltune::cli
