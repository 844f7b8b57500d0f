#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "capture/captured_parameters.hpp"
#include "cli/commands.hpp"
#include "cli/display.hpp"
#include "cli/log.hpp"
#include "starter/candidates.hpp"
#include "support/text.hpp"

namespace cltune::cli {
namespace {

namespace fs = std::filesystem;

using capture::CapturedKernel;

constexpr std::uint64_t default_capture_bytes = std::uint64_t{4} << 30;

// Returns whether the folder is new.
bool prepare_folder(const std::string& folder) {
  if (folder.empty()) throw InputError("-o: name a folder for the spaces");
  const bool is_new = is_absent(folder);
  std::error_code error;
  if (!is_new && !(fs::is_directory(folder, error) && fs::is_empty(folder, error)))
    throw InputError(folder + ": this exists, and is not an empty folder; name another with -o, or remove it");
  if (!make_writable_folder(folder))
    throw InputError(fmt::format("{}: cannot write there: {}", folder, system_message()));
  if (is_new) make_private_folder(folder);
  return is_new;
}

double total_ms_of(const std::vector<CapturedKernel>& kernels) {
  double total_ms = 0;
  for (const auto& kernel : kernels) total_ms += kernel.total_ms;
  return total_ms;
}

std::vector<std::string> parameters_of(const CapturedKernel& kernel) {
  std::vector<std::string> names;
  for (const Candidate& candidate : kernel.candidates) {
    if (!candidate.values.empty()) names.push_back(candidate.name);
  }
  if (!kernel.space.empty() && kernel.tie.empty()) names.emplace_back("the local size");
  return names;
}

// What is no parameter, and why.
std::vector<std::string> findings_of(const CapturedKernel& kernel) {
  std::vector<std::string> findings = why_no_parameters("Not", kernel.candidates);
  if (!kernel.why_not_searched.empty()) {
    findings.push_back(fmt::format("No search for parameters: {}.", kernel.why_not_searched));
  } else if (kernel.is_searched && kernel.candidates.empty() && !kernel.tie.empty()) {
    findings.push_back(fmt::format("It has no numeric macro, and its local size is fixed, since {}.", kernel.tie));
  }
  return findings;
}

void show_search(const CapturedKernel& kernel) {
  if (kernel.candidates.empty()) return log::note("Looking for parameters in " + kernel.space);
  log::status_line(fmt::format("{} tried; found {}", kernel.candidates.size(), join(parameters_of(kernel), ", ")));
}

// The program owns standard output, so the report goes to standard error.
void note_kernels(const std::vector<CapturedKernel>& kernels, const std::string& folder) {
  const double total_ms = total_ms_of(kernels);
  std::vector<std::vector<std::string>> rows{{"share", "time", "launches", "kernel", "space", "replay", "parameters"}};
  std::vector<std::string> notes;
  for (const auto& kernel : kernels) {
    const bool is_timed = kernel.total_ms > 0;
    rows.push_back({is_timed ? fmt::format("{:.1f}%", 100 * kernel.total_ms / total_ms) : "?",
                    is_timed ? format_time(kernel.total_ms) : "?", with_commas(kernel.launches), kernel.name});
    if (!kernel.space.empty()) {
      rows.back().insert(rows.back().end(),
                         {kernel.space, kernel.verified ? "verified" : "UNVERIFIED",
                          parameters_of(kernel).empty() ? "none" : join(parameters_of(kernel), ", ")});
    }
    rows.back().resize(rows.front().size());
    if (!kernel.is_chosen) continue;
    for (const auto& note : kernel.notes)
      notes.push_back(fmt::format("{}: {}", kernel.space.empty() ? kernel.name : kernel.space, note));
  }
  log::note(fmt::format("The program's kernels took {} on the device:", format_time(total_ms)));
  for (const auto& line : table_lines(rows, "rrr")) log::note(line);
  for (const auto& kernel : kernels) {
    for (const auto& finding : findings_of(kernel)) log::note(fmt::format("{}: {}", kernel.space, finding));
  }
  for (const auto& note : notes) log::warning(note);
  const auto has_space = [](const CapturedKernel& kernel) { return !kernel.space.empty(); };
  if (std::ranges::any_of(kernels, has_space)) {
    log::note(
        fmt::format("{0} holds the program's source and data, so only you can read it, and the database that you tune "
                    "it into. Then: cltune run {0}",
                    shell_word(folder)));
  } else if (notes.empty()) {
    log::warning("--kernel matches none of these kernels");
  }
}

Json capture_json(const std::vector<CapturedKernel>& kernels, const std::string& folder, int exit_code,
                  bool reported_in) {
  const double total_ms = total_ms_of(kernels);
  Json::Array list;
  for (const auto& kernel : kernels) {
    list.emplace_back(Json::Object{{"kernel", kernel.name},
                                   {"device", kernel.device},
                                   {"launches", kernel.launches},
                                   {"time_ms", kernel.total_ms > 0 ? Json(kernel.total_ms) : Json()},
                                   {"share", kernel.total_ms > 0 ? Json(kernel.total_ms / total_ms) : Json()},
                                   {"space", kernel.space.empty() ? Json() : Json(path_from(folder, kernel.space))},
                                   {"verified", kernel.verified},
                                   {"parameters", parameters_of(kernel)},
                                   {"findings", findings_of(kernel)},
                                   {"notes", kernel.notes}});
  }
  return Json::Object{{"exit_code", exit_code}, {"layer_loaded", reported_in}, {"kernels", list}};
}

int capture_into_folder(const Arguments& arguments) {
  const std::vector<std::string>& command = arguments.operands;
  capture::Recording recording(arguments.output, arguments.max_bytes.value_or(default_capture_bytes));
  const int exit_code =
      recording.record(command, {arguments.kernel_patterns, arguments.skipped_launches, arguments.skipped_time});
  create_private_files_only();
  RunOptions options = arguments.options;
  options.cache = CacheMode::warm;
  std::vector<CapturedKernel> kernels =
      capture::write_spaces(recording, arguments.output, arguments.summed_arguments, options);
  if (!arguments.no_search) capture::add_parameters(kernels, arguments.output, options, show_search);
  if (!recording.layer_reported_in()) {
    log::warning("nothing was captured, since the layer never reported in: " +
                 capture::why_layer_was_silent(command.front()));
  } else if (const std::uint64_t skipped = recording.tally().skipped_launches; kernels.empty() && skipped > 0) {
    log::warning(fmt::format("--skip leaves out all of the program's {}", count_of(skipped, "launch")));
  } else if (kernels.empty()) {
    log::warning(
        "the program called OpenCL, but launched no kernel; it may have passed over the device that it found, "
        "or launched through a second OpenCL loader, as a library beside PyOpenCL's wheel does");
  } else {
    note_kernels(kernels, arguments.output);
  }
  for (const std::string& name : arguments.summed_arguments) {
    const auto sums_it = [&](const CapturedKernel& kernel) { return std::ranges::count(kernel.arguments, name) > 0; };
    if (std::ranges::none_of(kernels, sums_it))
      log::warning(fmt::format("--sum {}: no space has an argument of that name", name));
  }
  if (const std::uint64_t uncounted = recording.tally().uncounted_launches; uncounted > 0)
    log::warning(
        fmt::format("the program has too many kernels, and {} of its launches are left out", with_commas(uncounted)));
  if (exit_code != 0 && !kernels.empty())
    log::warning(
        fmt::format("the program ended with exit code {}, so it may not have made all its launches", exit_code));
  if (arguments.json) {
    say();  // The program's last line may lack its end.
    say(capture_json(kernels, arguments.output, exit_code, recording.layer_reported_in()).dump());
  }
  return exit_code;
}

}  // namespace

ExitCode capture_command(const Arguments& arguments) {
  if (arguments.operands.empty())
    throw InputError("give the program after --, as in: cltune capture -o captured -- ./app");
  const bool is_new = prepare_folder(arguments.output);
  const auto remove_if_empty = [&](const std::string* folder) {
    std::error_code not_empty;
    if (is_new) fs::remove(*folder, not_empty);
  };
  const std::unique_ptr<const std::string, decltype(remove_if_empty)> clean_up(&arguments.output, remove_if_empty);
  return static_cast<ExitCode>(capture_into_folder(arguments));
}

}  // namespace cltune::cli
