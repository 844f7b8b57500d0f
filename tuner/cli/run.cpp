#include <fmt/core.h>

#include <algorithm>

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

void log_time_spent(const RunReport& report) {
  double total = 0;
  for (const auto& entry : report.time_spent) total += entry.second.count();
  log::detail(fmt::format("Where {:.3f} s went:", total));
  for (const auto& [activity, span] : report.time_spent)
    log::detail(fmt::format("  {:8.3f} s  {}", span.count(), activity));
}

// Prints the summaries of one command's tunings, or collects them as JSON.
class RunOutput {
 public:
  void add(const RunReport& report, const Arguments& arguments) {
    if (report.ranking.empty()) code_ = no_winner;
    if (!report.error.empty()) log::error(report.device + ": " + report.error);
    log_time_spent(report);
    Json summary = summary_json(report).add("devices", report.devices);
    summaries_.push_back(report.error.empty() ? summary : summary.add("error", report.error));
    if (arguments.json || !report.error.empty()) return;
    if (summaries_.size() > 1) say();
    say_summary(report, arguments);
    shown_.emplace_back(arguments.target, report);
    flush_output();
  }

  void add(const RangeReport& report, const SizeRanges& ranges, const Arguments& arguments) {
    if (report.portfolio.empty()) code_ = no_winner;
    summaries_.push_back(range_summary_json(report, ranges));
    if (arguments.json) return;
    if (summaries_.size() > 1) say();
    say_range_summary(report, ranges, arguments);
    flush_output();
  }

  ExitCode finish(const Arguments& arguments, bool several) const {
    if (arguments.json) say_json(several || summaries_.size() != 1 ? Json(summaries_) : summaries_.front());
    if (std::ranges::any_of(shown_, [&](const auto& one) { return one.first != shown_[0].first; })) {
      say();
      say_overview(shown_);
    }
    flush_output();  // Under mpirun, an interrupted job has little time left.
    return code_;
  }

 private:
  ExitCode code_ = done;
  Json::Array summaries_;
  std::vector<std::pair<std::string, RunReport>> shown_;
};

}  // namespace

ExitCode run_command(const Arguments& arguments) {
  SizeRanges ranges;
  const std::vector<Problem> problems = parse_sets(arguments.sets, &ranges);
  const std::vector<std::string> targets = expand_folders(arguments.operands);
  if (arguments.ranks != nullptr && targets.size() > 1) throw InputError("under mpirun, one run takes one space");
  if (const auto warning = mpi::unconnected_tasks_warning()) log::warning(*warning);
  // A mistake in the last space must show before the first is tuned.
  std::vector<Space> spaces;
  spaces.reserve(targets.size());
  for (const auto& target : targets) spaces.push_back(load_space(space_file(target)));
  require_known_sizes(spaces, problems.front());

  ProgressDisplay progress(arguments.quiet, /*names_problem=*/!ranges.empty());
  RunOptions options = arguments.options;
  options.measures_ceilings = true;
  options.on_progress = [&](const Progress& latest) { progress.take(latest); };
  options.on_finals = [&] { progress.begin_finals(); };
  const Stop stop(options.cancel);
  RunOutput output;
  for (std::size_t k = 0; k < spaces.size() && (k == 0 || !stop.requested()); ++k) {
    Arguments own = arguments;
    own.target = targets[k];
    Session session(std::move(spaces[k]), options, arguments.ranks);
    const Problem& known = session.space().problem;
    SizeRanges own_ranges = ranges;
    std::erase_if(own_ranges, [&](const auto& range) { return !known.contains(range.first); });
    for (const auto& sizes : only_sizes_of(known, problems)) {
      progress.begin();
      if (own_ranges.empty()) {
        const std::vector<RunReport> reports = session.tune(sizes);
        progress.end();
        for (const auto& report : reports) output.add(report, own);
      } else {
        const std::vector<RangeReport> reports = session.tune_ranges(own_ranges, sizes);
        progress.end();
        for (const auto& report : reports) output.add(report, own_ranges, own);
      }
      if (stop.requested()) break;
    }
  }
  return output.finish(arguments, problems.size() > 1 || targets != arguments.operands || targets.size() > 1);
}

}  // namespace cltune::cli
