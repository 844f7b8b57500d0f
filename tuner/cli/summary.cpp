#include "cli/summary.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/display.hpp"
#include "core/outcome.hpp"
#include "core/steadiness.hpp"
#include "core/values.hpp"
#include "measure/change.hpp"
#include "report/failures.hpp"
#include "support/text.hpp"

namespace cltune::cli {
namespace {

constexpr std::size_t shown_finalists = 5;
constexpr double notably_larger_error = 10;
constexpr std::size_t shown_causes = 10;
constexpr std::size_t shown_log_lines = 20;

// A captured space can have dozens of macros with one value, which would hide the few that were tuned.
std::string tuned_text(const RunReport& report, Parameters parameters) {
  std::erase_if(parameters, [&](const auto& entry) { return report.fixed.contains(entry.first); });
  return to_text(parameters);
}

bool is_default(const RunReport& report, const Timing& timing) {
  return report.default_timing && report.default_timing->parameters == timing.parameters;
}

void say_ranking(const RunReport& report) {
  std::vector<std::vector<std::string>> rows{{"", "objective", "error", "energy", "time",
                                              report.objective.empty() ? "95% interval" : "its 95% interval", "GB/s",
                                              "GFLOP/s", "parameters", ""}};
  for (const auto& timing : report.ranking) {
    if (rows.size() > shown_finalists) break;
    rows.push_back(
        {std::to_string(rows.size()), format_figure(timing.objective),
         timing.objective && timing.error > 0 ? format_figure(timing.error) : "", format_energy(timing.energy_mj),
         format_time(timing.time_ms),
         timing.samples >= least_samples_for_interval
             ? format_time(timing.low_ms) + " .. " + format_time(timing.high_ms)
             : "",
         format_rate(timing.gb_per_s), format_rate(timing.gflop_per_s), tuned_text(report, timing.parameters),
         std::string(trim(std::string(timing.tied ? "tie" : "") + (is_default(report, timing) ? " default" : "")))});
  }
  say_table(rows, "rrrrrrrr");
  say();
  const Parameters& winner = report.ranking.front().parameters;
  say(fmt::format("{}: {}", report.interrupted ? "Best so far" : "Winner",
                  winner.empty() ? "the only configuration, which has no parameters" : to_text(winner)));
  if (!report.objective.empty()) say("  Ranked by " + report.objective + "; lower is better.");
  if (!report.energy_sensor.empty()) say("  Energy is from " + report.energy_sensor + ".");
  if (report.interrupted) say("  These times are from screening, not from finals.");
  const auto ties = std::ranges::count_if(report.ranking, [](const Timing& t) { return t.tied; });
  if (ties > 0)
    say(fmt::format("  The samples cannot tell it from {}.", count_of(static_cast<std::uint64_t>(ties), "other")));
  if (!report.default_timing) return;
  if (is_default(report, report.ranking.front())) return say("  It is the default.");
  const auto factor = speed_up(report);
  if (!factor) return;
  const Timing& baseline = *report.default_timing;
  say(fmt::format("  {:.2f}x {} the default ({}, {}).", *factor, baseline.objective ? "better than" : "speed-up over",
                  tuned_text(report, baseline.parameters),
                  baseline.objective ? format_figure(baseline.objective) : format_time(baseline.time_ms)));
  if (const auto error = report.ranking.front().error; baseline.error && error > notably_larger_error * *baseline.error)
    say(fmt::format("  Its error is {}, and the default's {}.", format_figure(error), format_figure(baseline.error)));
}

// The flags with which another command measures as this run did.
std::string problem_flags(const RunReport& report, const Arguments& arguments) {
  std::string line;
  for (const auto& [name, size] : arguments.sets.empty() ? Problem() : report.problem)
    line += fmt::format(" --set {}={}", name, size);
  if (arguments.options.timeout != RunOptions().timeout)
    line += fmt::format(" --timeout {:g}", arguments.options.timeout.count());
  if (const auto limit = arguments.options.build_timeout) line += fmt::format(" --build-timeout {:g}", limit->count());
  if (arguments.cache) line += " --cache " + keyword(*arguments.cache);
  return arguments.options.device.empty() ? line : line + " --device " + shell_word(arguments.options.device);
}

std::string try_line(const Rejection& rejection, const RunReport& report, const Arguments& arguments) {
  std::string line = "cltune try " + shell_word(arguments.target);
  for (const auto& [name, value] : rejection.parameters) line += " " + shell_word(name + "=" + to_text(value));
  return line + problem_flags(report, arguments);
}

void say_failures(const RunReport& report, const Arguments& arguments) {
  const std::vector<Cause> causes = causes_of(report);
  say();
  say("Failures:");
  for (std::size_t k = 0; k < std::min(causes.size(), shown_causes); ++k) {
    const Rejection& example = *causes[k].example;
    say(fmt::format("  {} x {}: {}", causes[k].count, keyword(example.status), first_line(example.detail)));
    say(fmt::format("      {} {}", causes[k].count > 1 ? "such as" : "with", in_words(example.parameters)));
    // The detail is the log's first error, so print only the rest of the log.
    std::vector<std::string> log = split(example.log, '\n');
    std::erase_if(log, [&](const std::string& line) { return line.empty() || line == example.detail; });
    if (!log.empty()) say(indented(join(log, "\n"), "      | ", shown_log_lines));
  }
  if (causes.size() > shown_causes)
    say(fmt::format("  ... and {}; `cltune results` lists them all",
                    count_of(causes.size() - shown_causes, "more cause")));
  say("  To look into one: " + try_line(*causes.front().example, report, arguments));
}

void say_what_to_do(const RunReport& report) {
  if (!report.widened_lists.empty()) {
    say();
    say("Keep these lists in the space, since a look-up by its file serves only what it lists:");
    for (const auto& [name, list] : report.widened_lists) {
      const std::string text = list.dump();
      say(fmt::format("  \"{}\": {}", name, list.get_if<std::string>() ? text : join(split(text, ','), ", ")));
    }
  }
  if (report.advice.empty()) return;
  say();
  say("Advice:");
  for (const Advice& advice : report.advice) say("  " + advice.text);
}

// The other ends have messages of their own.
const char* limit_reached(SearchEnd end) {
  if (end == SearchEnd::budget) return " It ended at its budget.";
  return end == SearchEnd::time ? " It ended at its time limit." : "";
}

std::string notes_on(const RunReport& report) {
  std::vector<std::string> notes;
  if (report.ranking.empty()) {
    notes.emplace_back("none is correct");
  } else if (report.valid == 1) {
    notes.emplace_back("nothing to tune");
  } else if (is_default(report, report.ranking.front()) ||
             std::ranges::any_of(report.ranking,
                                 [&](const Timing& timing) { return timing.tied && is_default(report, timing); })) {
    notes.emplace_back("no gain");
  }
  if (const Coverage coverage = coverage_of(report); coverage.is_partial()) notes.push_back(coverage.text());
  if (!report.verified) notes.emplace_back("UNVERIFIED");
  if (!report.steadiness.steady) notes.emplace_back("DISTURBED");
  return join(notes, ", ");
}

std::string ranges_text(const SizeRanges& ranges, const Problem& problem) {
  std::vector<std::string> words;
  for (const auto& [name, size] : problem) {
    const auto range = ranges.find(name);
    words.push_back(range == ranges.end() ? fmt::format("{}={}", name, size)
                                          : fmt::format("{}={}..{}", name, range->second.first, range->second.second));
  }
  return join(words, " ");
}

void say_searches(std::vector<RunReport> searches) {
  std::ranges::sort(searches, [](const RunReport& a, const RunReport& b) { return a.problem < b.problem; });
  std::vector<std::vector<std::string>> rows{{"searched at", "measured", "failed"}};
  for (const auto& search : searches) {
    rows.push_back({to_text(search.problem), coverage_of(search).text(),
                    search.rejections.empty() ? "" : with_commas(search.rejections.size())});
  }
  say_table(rows, " rr");
  for (const auto& search : searches) {
    if (search.ranking.empty() && !search.rejections.empty())
      say(fmt::format("  Nothing is correct at {}: {}", to_text(search.problem),
                      first_line(search.rejections.front().detail)));
  }
}

}  // namespace

void say_summary(const RunReport& report, const Arguments& arguments) {
  say(heading(report.space, report.device, report.problem, report.cache));
  say(fmt::format(
      "{} measured, {} reused{}{}{}", with_commas(report.measured), with_commas(report.reused),
      report.counts.empty() ? "" : ": ", counts_text(report.counts),
      report.verified && report.counts.size() == 1 && report.counts.contains(Status::ok) ? ", all verified" : ""));
  if (const Coverage coverage = coverage_of(report); coverage.measured > 0 && coverage.is_partial())
    say("The search has covered " + coverage.text() + " configurations." + limit_reached(report.search_end));
  say();
  if (report.ranking.empty()) {
    say(report.interrupted                 ? "No correct configuration yet."
        : report.counts.empty()            ? "There is no configuration to measure."
        : coverage_of(report).is_partial() ? "None of those is correct."
                                           : "No configuration is correct.");
  } else {
    say_ranking(report);
  }
  if (report.ceiling) say("  " + describe(*report.ceiling));
  if (report.resources.registers) say("  It has " + describe(report.resources) + ".");
  if (!report.race_check.detail.empty()) say("  " + report.race_check.detail + ".");
  if (!report.verified) say(std::string("  ") + unverified_mark + ".");
  for (const auto& caveat : caveats_of(report.steadiness)) say("  " + caveat);
  if (report.previous) {
    say("  " + describe(*report.previous));
    if (report.previous->verdict != Change::same && !report.previous->against.starts_with("driver"))
      say("  To race the two: cltune compare " + shell_word(arguments.target) + problem_flags(report, arguments) +
          (arguments.options.database.empty() ? "" : " --db " + shell_word(arguments.options.database)));
  }
  if (!report.rejections.empty()) say_failures(report, arguments);
  say_what_to_do(report);
  say();
  if (report.interrupted) {
    say(arguments.options.force
            ? "Interrupted. With --force a run starts over; without, it measures only what has no result."
            : "Interrupted. Run the same command again to resume.");
  }
  say("Results are in " + report.database);
}

void say_range_summary(const RangeReport& report, const SizeRanges& ranges, const Arguments& arguments) {
  const RunReport& first = report.searched.front();
  if (report.sizes == 0) return say_summary(first, arguments);
  say(fmt::format("{} on {}, {}, {} cache", first.space, first.device, ranges_text(ranges, first.problem),
                  keyword(first.cache)));
  say();
  say_searches(report.searched);
  say();
  say(fmt::format("Portfolio, measured at {}:", count_of(report.sizes, "size")));
  std::vector<std::vector<std::string>> rows{{"", "parameters"}};
  for (const auto& parameters : report.portfolio) rows.push_back({std::to_string(rows.size()), to_text(parameters)});
  say_table(rows, "r");
  for (const auto& wrong : report.wrong) {
    say(fmt::format("  Left out: {}", to_text(wrong.parameters)));
    say(fmt::format("    {} {}", keyword(wrong.status), first_line(wrong.detail)));
  }
  if (const auto& served = report.served; served.mean_loss && served.worst_loss) {
    say(fmt::format("Between those sizes, a look-up loses about {:.3f}x, and at worst {:.2f}x.", *served.mean_loss,
                    *served.worst_loss));
  }
  if (report.is_cut_short) say("A larger --time or --budget would measure more sizes.");
  if (!first.verified) say(std::string("  ") + unverified_mark + ".");
  say();
  if (report.interrupted) say("Interrupted. Run the same command again to resume.");
  say("Results are in " + first.database);
}

void say_overview(const std::vector<std::pair<std::string, RunReport>>& tunings) {
  const bool one_device = std::ranges::all_of(
      tunings, [&](const auto& tuning) { return tuning.second.device == tunings.front().second.device; });
  std::vector<std::vector<std::string>> rows{{"space", "device", "problem", "time", "speed-up", "winner", "notes"}};
  for (const auto& [target, report] : tunings) {
    const auto factor = speed_up(report);
    const bool has_winner = !report.ranking.empty();
    rows.push_back({target, one_device ? "" : report.device, to_text(report.problem),
                    has_winner ? format_time(report.ranking.front().time_ms) : "",
                    factor && report.valid != 1 ? fmt::format("{:.2f}x", *factor) : "",
                    has_winner ? tuned_text(report, report.ranking.front().parameters) : "", notes_on(report)});
  }
  say("All spaces, with each winner's speed-up over its space's default:");
  say_table(rows, "lllrr");
}

std::string describe(const Comparison& comparison) {
  constexpr std::array openings{"Faster than", "SLOWER than", "The same as", "Unclear against"};
  constexpr std::array by_objective{"Better than", "WORSE than", "The same as", "Unclear against"};
  const bool by_time = comparison.objective.empty();
  return fmt::format(
      "{} {}: {:.3f} times its {} ({:.3f} .. {:.3f}), {}.",
      (by_time ? openings : by_objective).at(static_cast<std::size_t>(comparison.verdict)), comparison.against,
      comparison.ratio,
      by_time ? format_time(comparison.earlier.time_ms) : "objective of " + format_figure(comparison.earlier.objective),
      comparison.low, comparison.high, comparison.head_to_head ? "head to head" : "from stored samples");
}

}  // namespace cltune::cli
