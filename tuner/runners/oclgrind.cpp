#include <algorithm>

#include <cltune/error.hpp>

#include "platform/files.hpp"
#include "runners/watched_run.hpp"
#include "support/text.hpp"

namespace cltune {
namespace {

// A deliberate race is reported for every work-item, and races between groups come last. Each takes about 500 bytes.
constexpr const char* most_reports = "200000";

using Lines = std::vector<std::string>;

// A message begins at the start of a line, and its other lines are indented.
std::vector<Lines> messages_in(std::string_view log) {
  std::vector<Lines> messages;
  for (std::string& line : split(log, '\n')) {
    if (line.empty()) continue;
    if (messages.empty() || line.front() != '\t') messages.emplace_back();
    messages.back().push_back(std::move(line));
  }
  return messages;
}

// The instructions are LLVM's: "store volatile i32 1, i32 addrspace(1)* %flag" or "%old = call i32 @_Z10atomic_inc...".
bool is_deliberate_access(std::string_view line) {
  std::vector<std::string> words = split(trim(line), ' ');
  std::erase(words, "volatile");
  if (words.size() < 3) return false;
  if (words[0] == "store") return words[2].find_first_of("-0123456789") == 0;
  return std::ranges::any_of(
      words, [](const std::string& word) { return word.starts_with("@_Z") && word.find("atom") != std::string::npos; });
}

// The first line is "Invalid read of size 4 at global memory address 0x10", or "Read-write data race at local ...".
std::optional<WatchReport> report_in(const Lines& message) {
  using Kind = WatchReport::Kind;
  const std::string& title = message.front();
  const std::size_t at = title.find(" at ");
  const std::size_t address = title.find(" memory address");
  if (address == std::string::npos || at > address) return std::nullopt;
  const bool is_race = title.find("data race") != std::string::npos;
  if (!is_race && !title.starts_with("Invalid ")) return std::nullopt;
  std::string summary = (is_race ? "a " : "an ") + lower_case(title.substr(0, at)) + " in " +
                        title.substr(at + 4, address - at - 4) + " memory";
  // "\tAt line 7 (column 10) of count.cl:"
  const auto place =
      std::ranges::find_if(message, [](const std::string& line) { return line.starts_with("\tAt line "); });
  if (place != message.end()) summary += ", at " + place->substr(4, place->size() - 5);
  return WatchReport{!is_race                     ? Kind::invalid_access
                     : title.starts_with("Write") ? Kind::write_write_race
                                                  : Kind::read_write_race,
                     std::ranges::any_of(message, is_deliberate_access), summary, join(message, "\n")};
}

}  // namespace

WatchedRun run_under_oclgrind(const std::string& oclgrind, WorkerSettings settings, const DeviceInfo& device,
                              Watch watch, const Job& job, const JobData& data) {
  const TemporaryFolder folder;
  const std::string log = path_from(folder.path(), "oclgrind.log");
  const auto bounded = [](std::uint64_t limit) { return std::to_string(std::min<std::uint64_t>(limit, 1 << 27)); };
  settings.launcher = {oclgrind,
                       "--log",
                       log,
                       "--global-mem-size",
                       std::to_string(2 * most_watched_bytes),
                       "--max-errors",
                       most_reports,
                       "--max-wgsize",
                       bounded(device.limits.largest_group(true)),
                       "--local-mem-size",
                       bounded(device.limits.local_mem_size),
                       "--constant-mem-size",
                       bounded(device.limits.max_constant_buffer_size)};
  if (watch == Watch::races_and_accesses) settings.launcher.emplace_back("--data-races");
  if (watch == Watch::accesses_of_end_groups) settings.launcher.emplace_back("--quick");
  // Like a builder, the worker takes turns on the cores only for a device that runs on them.
  WatchedRun run = run_under_launcher(std::move(settings), {{}, {.takes_turns = shares_cores(device.type)}}, job, data);
  if (!is_file(log)) return run;
  for (const Lines& message : messages_in(MappedFile(log).bytes())) {
    if (message.front().starts_with("OCLGRIND FATAL ERROR") ||
        message.front().ends_with("suppressing further errors")) {
      const std::string& cause = message.size() > 1 ? message[1] : message[0];
      run.outcome.verdict = Failure{Status::launch_failed, Phase::launch, std::string(trim(cause))};
      break;
    }
    if (auto report = report_in(message)) run.reports.push_back(std::move(*report));
  }
  return run;
}

}  // namespace cltune
