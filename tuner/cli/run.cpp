#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "cli/commands.hpp"
#include "cli/display.hpp"
#include "cli/log.hpp"
#include "cli/sizes.hpp"
#include "cli/space_file.hpp"
#include "cli/summary.hpp"
#include "core/values.hpp"
#include "platform/host.hpp"
#include "runners/mpi/launch.hpp"
#include "tuning/session.hpp"

namespace cltune::cli {
namespace {

constexpr std::size_t bar_width = 20;
constexpr std::chrono::milliseconds bar_interval{50};
constexpr std::chrono::seconds line_interval{5};

std::string format_wait(std::chrono::duration<double> wait) {
  const auto seconds = static_cast<long>(std::ceil(wait.count()));
  if (seconds < 90) return fmt::format("{} s", seconds);
  return seconds < 5400 ? fmt::format("{} min", (seconds + 30) / 60) : fmt::format("{:.1f} h", wait.count() / 3600);
}

std::string progress_text(const Progress& progress) {
  std::string text =
      std::to_string(progress.measured) + (progress.planned ? fmt::format("/{}", *progress.planned) : "");
  if (progress.planned == progress.measured) {
    text += "  finals";
  } else if (progress.time_left) {
    text += fmt::format("  {} left", format_wait(*progress.time_left));
  }
  const std::string best =
      progress.best_objective ? format_figure(progress.best_objective) : format_time(progress.best_ms);
  if (progress.best) text += fmt::format("  best {}  {}", best, to_text(*progress.best));
  return text;
}

// A callback that shows a run's progress: a bar on a terminal, and elsewhere a line now and then.
auto progress_display(bool quiet) {
  const bool as_bar = !quiet && terminal_width() && environment("TERM") != "dumb";
  return [as_bar, shown = std::chrono::steady_clock::now()](const Progress& progress) mutable {
    const std::string device = progress.models > 1 ? progress.device + ": " : "";
    log::detail(fmt::format("{}[{}] {}: {}", device, progress.measured, to_text(progress.parameters),
                            progress.time_ms ? format_time(*progress.time_ms) : keyword(progress.status)));
    const auto now = std::chrono::steady_clock::now();
    const bool due =
        as_bar ? now - shown >= bar_interval || progress.planned == progress.measured : now - shown >= line_interval;
    if (!due) return;
    shown = now;
    if (!as_bar) return log::note(device + "Measured " + progress_text(progress));
    std::string cells(bar_width, '-');
    if (progress.planned)
      std::fill_n(cells.begin(), std::min(bar_width, bar_width * progress.measured / *progress.planned), '#');
    log::status_line(
        fmt::format("[{}] {}{}", cells, device, progress_text(progress)).substr(0, terminal_width().value_or(80) - 1));
  };
}

void log_time_spent(const Report& report) {
  double total = 0;
  for (const auto& entry : report.time_spent) total += entry.second.count();
  log::detail(fmt::format("Where {:.3f} s went:", total));
  for (const auto& [activity, span] : report.time_spent)
    log::detail(fmt::format("  {:8.3f} s  {}", span.count(), activity));
}

}  // namespace

ExitCode run_command(const Arguments& arguments) {
  const std::vector<Problem> problems = parse_sets(arguments.sets);
  TunerOptions options = arguments.options;
  options.on_progress = progress_display(arguments.quiet);
  if (const auto warning = mpi::unconnected_tasks_warning()) log::warning(*warning);
  Session session(load_space(space_file(arguments.target)), options, arguments.ranks);

  ExitCode code = done;
  Json::Array summaries;
  bool several = problems.size() > 1;
  for (const auto& sizes : problems) {
    const std::vector<Report> reports = session.tune(with_set_sizes(session.space().problem, sizes));
    several |= reports.size() > 1;
    log::status_line("");
    for (const auto& report : reports) {
      if (report.ranking.empty()) code = no_winner;
      if (!report.error.empty()) log::error(report.device + ": " + report.error);
      log_time_spent(report);
      Json summary = summary_json(report).add("devices", report.devices);
      summaries.push_back(report.error.empty() ? summary : summary.add("error", report.error));
      if (arguments.json || !report.error.empty()) continue;
      if (summaries.size() > 1) say();
      say_summary(report, arguments);
      flush_output();
    }
    if (Stop(arguments.options.cancel).requested()) break;
  }
  if (arguments.json) say_json(several ? Json(summaries) : summaries.front());
  flush_output();  // Under mpirun, an interrupted job has little time left.
  return code;
}

}  // namespace cltune::cli
