#include <fmt/core.h>

#include <cstdio>

#include "cli/commands.hpp"
#include "cli/display.hpp"
#include "cli/log.hpp"
#include "cli/progress.hpp"
#include "cli/sizes.hpp"
#include "cli/space_file.hpp"
#include "cli/summary.hpp"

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
  Tuner tuner(space_file(arguments.target), options);

  ExitCode code = done;
  Json::Array summaries;
  for (const auto& sizes : problems) {
    const Report report = tuner.tune(sizes);
    log::status_line("");
    log_time_spent(report);
    if (arguments.json) {
      summaries.push_back(summary_json(report));
    } else {
      if (&sizes != &problems.front()) say();
      say_summary(report, arguments);
      std::fflush(stdout);
    }
    if (report.ranking.empty()) code = no_winner;
    if (report.interrupted) break;
  }
  if (arguments.json) say_json(problems.size() == 1 ? summaries.front() : Json(summaries));
  return code;
}

}  // namespace cltune::cli
