#include <fmt/core.h>

#include <algorithm>
#include <future>

#include "platform/files.hpp"
#include "platform/installation.hpp"
#include "runners/watched_run.hpp"
#include "support/text.hpp"

namespace cltune {
namespace {

// Each line of the log starts with these signs, and a line without more ends a message.
std::vector<std::vector<std::string>> sanitizer_messages(std::string_view log) {
  constexpr std::string_view signs = "=========";
  std::vector<std::vector<std::string>> messages(1);
  for (const std::string& line : split(log, '\n')) {
    if (!line.starts_with(signs) || line.ends_with("COMPUTE-SANITIZER")) continue;
    const std::string_view text = trim(std::string_view(line).substr(signs.size()));
    if (text.empty()) messages.emplace_back();
    if (!text.empty()) messages.back().emplace_back(text);
  }
  std::erase(messages, std::vector<std::string>());
  return messages;
}

// "at sum(float *)+0x70 in sum.cu:7" as ", at line 7 of sum.cu".
std::string source_place_in(const std::vector<std::string>& message) {
  for (const std::string& line : message) {
    const std::size_t in = line.rfind(" in ");
    const std::size_t colon = line.rfind(':');
    if (line.find("+0x") >= in || in == std::string::npos || colon == std::string::npos || colon < in) continue;
    const std::string file = line.substr(in + 4, colon - in - 4);
    return fmt::format(", at line {} of {}", split(line.substr(colon + 1), ' ').front(),
                       file.substr(file.rfind('/') + 1));
  }
  return "";
}

// The first line is "Invalid __global__ read of size 4 bytes", or "Error: Potential RAW hazard detected at __shared__
// 0x10 in block (0,0,0) :". A hazard within a warp is a warning, and two writes of one value are a note.
std::optional<WatchReport> sanitizer_report(const std::vector<std::string>& message) {
  using Kind = WatchReport::Kind;
  const std::string title = lower_case(message.front());
  const auto has = [&](const char* part) { return title.find(part) != std::string::npos; };
  WatchReport report{.text = join(message, "\n")};
  if (title.starts_with("invalid __")) {
    const std::string space = split(title.substr(10), '_').front();
    report.summary = fmt::format("an invalid {} in {} memory",
                                 has(" read ")    ? "read"
                                 : has(" write ") ? "write"
                                                  : "access",
                                 space);
  } else if (has(" hazard detected") && (title.starts_with("error") || title.starts_with("warning"))) {
    report.looks_deliberate = title.starts_with("warning");
    report.kind = has("waw") && !report.looks_deliberate ? Kind::write_write_race : Kind::read_write_race;
    report.summary = fmt::format("a {}-write data race in shared memory", has("waw") ? "write" : "read");
  } else {
    return std::nullopt;
  }
  report.summary += source_place_in(message);
  return report;
}

// From "ERROR SUMMARY: 2 errors", or "RACECHECK SUMMARY: 9 hazards displayed (8 errors, 1 warning)".
std::optional<std::uint64_t> errors_counted_in(const std::string& line) {
  const std::size_t end = line.rfind(" error");
  if (line.find(" SUMMARY: ") == std::string::npos || end == std::string::npos) return std::nullopt;
  const std::size_t begin = line.find_last_of(" (", end - 1) + 1;
  return parse_number<std::uint64_t>(line.substr(begin, end - begin));
}

WatchedRun run_tool(std::vector<std::string> command, WorkerSettings settings, const DeviceInfo& device, const Job& job,
                    const JobData& data) {
  const TemporaryFolder folder;
  const std::string log = path_from(folder.path(), "sanitizer.log");
  command.insert(command.end(), {"--log-file", log, "--show-backtrace", "no", "--print-limit", "1000"});
  const bool seeks_races = std::ranges::count(command, "racecheck") > 0;
  settings.launcher = std::move(command);
  settings.one_queue = !job.plan.stream;
  const protocol::Open open{device.address.value(), {.binary_cache = writable_cache_folder().value_or("")}};
  WatchedRun run = run_under_launcher(std::move(settings), open, job, data);
  std::optional<std::uint64_t> errors;
  for (const auto& message : is_file(log) ? sanitizer_messages(MappedFile(log).bytes()) : sanitizer_messages("")) {
    if (auto report = sanitizer_report(message)) {
      run.reports.push_back(std::move(*report));
    } else if (message.front().starts_with("Error: ") && run.reports.empty()) {
      run.machine_fault = message.front().substr(7);  // Such as "Device not supported".
    }
    for (const std::string& line : message) errors = std::max(errors, errors_counted_in(line));
  }
  // Warnings can use up the limit of messages, and a log that breaks off proves nothing.
  const bool seems_clean = std::ranges::all_of(run.reports, &WatchReport::looks_deliberate) &&
                           run.machine_fault.empty() && !run.outcome.failure();
  if (seems_clean && errors > 0U && seeks_races) {
    run.reports.push_back({.kind = WatchReport::Kind::read_write_race, .summary = "a data race in shared memory"});
  } else if (seems_clean && errors != 0U) {
    run.machine_fault = errors ? "its log counts errors of an unknown kind" : "its log has no summary";
  }
  if (!run.machine_fault.empty()) run.outcome = {Failure()};
  return run;
}

// One run of the sanitizer has one tool, and most of its time goes into starting.
WatchedRun run_tools(const std::string& sanitizer, const WorkerSettings& settings, const DeviceInfo& device,
                     Watch watch, const Job& job, const JobData& data) {
  std::future<WatchedRun> races;
  if (watch == Watch::races_and_accesses) {
    races = std::async(std::launch::async, [&] {
      return run_tool({sanitizer, "--tool", "racecheck", "--racecheck-report", "hazard"}, settings, device, job, data);
    });
  }
  WatchedRun run = run_tool({sanitizer, "--tool", "memcheck", "--padding", "4096", "--report-api-errors", "no",
                             "--destroy-on-device-error", "kernel"},
                            settings, device, job, data);
  if (!races.valid()) return run;
  WatchedRun raced = races.get();
  return run.reports.empty() && (!run.outcome.failure() || !raced.reports.empty()) ? raced : run;
}

}  // namespace

// Lines are known only to a build of its own, so that is made once there is something to report.
WatchedRun run_under_sanitizer(const std::string& sanitizer, const WorkerSettings& settings, const DeviceInfo& device,
                               Watch watch, const Job& job, const JobData& data) {
  WatchedRun run = run_tools(sanitizer, settings, device, watch, job, data);
  if (std::ranges::all_of(run.reports, &WatchReport::looks_deliberate)) return run;
  Job with_lines = job;
  with_lines.plan.options += " -lineinfo";
  WatchedRun placed = run_tools(sanitizer, settings, device, watch, with_lines, data);
  return std::ranges::all_of(placed.reports, &WatchReport::looks_deliberate) ? run : placed;
}

}  // namespace cltune
