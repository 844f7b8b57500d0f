#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "cli/commands.hpp"
#include "cli/display.hpp"
#include "cli/log.hpp"
#include "cli/simulated_space.hpp"
#include "core/values.hpp"
#include "formats/table.hpp"
#include "search/recording.hpp"
#include "support/text.hpp"

namespace cltune::cli {
namespace {

// As many as a GPU gets on a host with 16 cores.
constexpr std::size_t default_builders = 15;

// A prior's heading may spell the table's parameters in another case.
std::vector<NamedResult> with_names_of(const Recording& recording, std::vector<NamedResult> rows) {
  const std::vector<std::string>& names = recording.names();
  for (auto& row : rows) {
    for (auto& [given, value] : std::exchange(row.parameters, {})) {
      const auto found = std::ranges::find(names, lower_case(given), lower_case);
      const bool is_respelt = found != names.end() && std::ranges::count(names, given) == 0;
      row.parameters.emplace(is_respelt ? *found : given, std::move(value));
    }
  }
  return rows;
}

std::vector<Prior> read_priors(const std::vector<std::string>& paths, const Recording& recording) {
  std::vector<Prior> priors;
  for (const auto& path : paths) {
    if (auto prior =
            make_prior(recording.names(), recording.values(), with_names_of(recording, formats::read_table(path)))) {
      priors.push_back(std::move(*prior));
    } else {
      log::warning(path + ": not used, since none of its correct rows has the table's parameters and values");
    }
  }
  return priors;
}

// Prints each evaluation that improved on the best time so far.
void say_improvements(const std::vector<Evaluation>& trace, const std::vector<NamedResult>& rows, double optimum_ms) {
  std::vector<std::vector<std::string>> table{{"evaluation", "after", "best so far", "score", "parameters"}};
  std::optional<double> best_ms;
  for (std::size_t k = 0; k < trace.size(); ++k) {
    const auto& [parameters, time_ms, build_ms, resources] = rows[trace[k].row];
    if (!time_ms || (best_ms && *best_ms <= *time_ms)) continue;
    best_ms = time_ms;
    table.push_back({std::to_string(k + 1), format_time(1000 * trace[k].at_s), format_time(*time_ms),
                     fmt::format("{:.3f}", optimum_ms / *time_ms), to_text(parameters)});
  }
  say();
  say_table(table, "rrrr");
  say();
  say(fmt::format("The score is the table's optimum, {}, over the best so far.", format_time(optimum_ms)));
}

}  // namespace

ExitCode simulate_command(const Arguments& arguments) {
  const RunOptions& options = arguments.options;
  check_search_options(options.strategy, options.budget, options.time);
  const std::vector<NamedResult> rows = formats::read_table(arguments.target, log::warning);
  const Recording recording(rows, arguments.target);
  const std::vector<Prior> priors = read_priors(arguments.priors, recording);
  std::optional<SimulatedSpace> space;
  if (!arguments.space.empty()) space.emplace(arguments, recording, rows);
  if (!space && !arguments.sets.empty())
    throw InputError("--set: it changes the sizes of a space, so give --space too");
  const Launches launches = space ? space->launches() : Launches();
  SearchLimits limits{options.budget, options.time.has_value(), options.auto_stop};
  if (needs_a_limit(recording, options.strategy, limits)) {
    limits.auto_stop = true;
    log::note("With no limit, the search of so large a table stops when it no longer gains.");
  }

  const auto lacks_build_time = [](const NamedResult& row) { return row.objective && !row.build_ms; };
  if (const auto count = std::ranges::count_if(rows, lacks_build_time); count > 0 && options.time) {
    log::warning(fmt::format("{}: the builds of {} take no time, since no column compile_ms gives a number for them",
                             arguments.target, count_of(static_cast<std::size_t>(count), "correct row")));
  }

  const StrategyKind& kind = choose_strategy(options.strategy, recording, limits);
  if (!priors.empty() && !kind.learns)
    log::warning(fmt::format("--prior: the {} search takes no notice of it", kind.name));
  const auto start = std::chrono::steady_clock::now();
  const auto strategy = kind.make(recording, options.seed, priors, launches);
  ProposalQueue proposals(recording, strategy.get(), limits, {}, launches);
  const std::vector<Evaluation> trace =
      replay(recording, rows, proposals, capacity_for(options.builders.value_or(default_builders)), options.time,
             Stop(options.cancel));
  const std::chrono::duration<double, std::milli> spent = std::chrono::steady_clock::now() - start;

  std::optional<double> optimum_ms;
  for (const auto& row : rows) {
    if (row.objective) optimum_ms = std::min(optimum_ms.value_or(*row.objective), *row.objective);
  }
  const NamedResult* best = nullptr;
  std::vector<std::size_t> evaluated;
  std::vector<double> clock_s;
  std::vector<double> build_s;
  for (const auto& [k, at_s, built_s] : trace) {
    evaluated.push_back(k);
    clock_s.push_back(at_s);
    build_s.push_back(built_s);
    if (rows[k].objective && (best == nullptr || rows[k].objective < best->objective)) best = &rows[k];
  }
  if (arguments.json) {
    say_json(Json::Object{{"trace", evaluated},
                          {"best_ms", best != nullptr ? Json(best->objective) : Json()},
                          {"parameters", best != nullptr ? to_json(best->parameters) : Json()},
                          {"optimum_ms", optimum_ms},
                          {"strategy", kind.name},
                          {"search_ms", spent.count()},
                          {"search_end", keyword(proposals.end())},
                          {"clock_s", clock_s},
                          {"build_s", build_s}});
  } else {
    say(fmt::format("{} of {} evaluated by the {} search, in {} of simulated time", with_commas(trace.size()),
                    count_of(rows.size(), "row"), kind.name,
                    format_time(trace.empty() ? 0 : 1000 * trace.back().at_s)));
    if (best != nullptr && optimum_ms) {
      say_improvements(trace, rows, *optimum_ms);
    } else {
      say("None of them is correct.");
    }
  }
  return best != nullptr ? done : no_winner;
}

}  // namespace cltune::cli
