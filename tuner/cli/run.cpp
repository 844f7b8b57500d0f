#include <fmt/core.h>

#include <cstdio>

#include "cli/commands.hpp"
#include "cli/display.hpp"
#include "cli/log.hpp"
#include "cli/progress.hpp"
#include "cli/sizes.hpp"
#include "cli/space_file.hpp"
#include "cli/summary.hpp"
#include "runners/mpi/launch.hpp"
#include "tuning/session.hpp"

namespace cltune::cli {
namespace {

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
  options.on_progress = ProgressDisplay(arguments.quiet);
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
      std::fflush(stdout);
    }
    if (Stop(arguments.options.cancel).requested()) break;
  }
  if (arguments.json) say_json(several ? Json(summaries) : summaries.front());
  std::fflush(stdout);  // Under mpirun, an interrupted job has little time left.
  return code;
}

}  // namespace cltune::cli
