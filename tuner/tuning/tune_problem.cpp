#include "tuning/tune_problem.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/values.hpp"
#include "db/schema.hpp"
#include "lookup/lookup.hpp"
#include "platform/host.hpp"
#include "tuning/advice.hpp"
#include "tuning/comparison.hpp"
#include "tuning/device_ceilings.hpp"
#include "tuning/loop.hpp"
#include "tuning/planned_launches.hpp"
#include "tuning/preflight.hpp"
#include "tuning/priors.hpp"
#include "tuning/run_reporter.hpp"
#include "tuning/search_request.hpp"
#include "tuning/withdrawn_refusals.hpp"

namespace cltune {
namespace {

// No device takes longer to launch an empty kernel than half of this.
constexpr double longest_empty_launch_ms = 0.2;
// A widened list is measured at once, so a smaller gain will do than for advice.
constexpr double least_gain_to_widen = 1.03;
constexpr std::size_t planned_in_advance = 500;
constexpr std::uint64_t many_configurations = 16;
// A shortlist comes from a range of sizes, where more sizes tell more than longer finals.
constexpr double shortlist_finals_share = 0.1;
// A commit takes milliseconds, which is longer than a small configuration does. A CPU device stands still meanwhile.
constexpr std::chrono::milliseconds commit_interval_of_a_gpu{100};
constexpr std::chrono::milliseconds commit_interval_of_a_cpu{1000};

void announce_tuning(const Space& space, const Domain& domain, const Enumeration& enumeration,
                     const RunOptions& options, const DeviceGroup& group) {
  const Problem& problem = domain.scope().problem();
  const auto valid = enumeration.size();
  options.audience.note(
      fmt::format("Tuning {}{} on {}{}: {}", space.name, problem.empty() ? "" : " at " + to_text(problem),
                  group.size() > 1 ? fmt::format("{} x ", group.size()) : "", describe(group.front()->info().device),
                  valid ? count_of(*valid, "configuration") : "too many configurations to count"));
  if (valid == 0) options.audience.warn(why_empty(domain));
  if (!valid && enumeration.probes(1).empty()) {
    options.audience.warn(
        space.path +
        ": a random search found no configuration that meets the constraints; loosen them, or narrow the lists");
  }
}

// Chooses the strategy, and gives a large space the automatic stop if it has no limit at all.
const StrategyKind& plan_search(const Space& space, const Enumeration& enumeration, RunOptions& options) {
  apply_search_request(space.search, enumeration.size(), options);
  SearchLimits limits{options.budget, options.time.has_value(), options.auto_stop};
  if (needs_a_limit(enumeration, options.strategy, limits)) {
    limits.auto_stop = options.auto_stop = true;
    Diagnostic::Text note{
        fmt::format("That is too many to measure them all, so the search stops when it no longer gains, after {} or "
                    "more results. For another limit, set ",
                    ProposalQueue::least_patience),
        Option::time, " or ", Option::budget, "."};
    if (enumeration.size()) note.insert(note.end() - 1, {", or use ", Option::strategy, " exhaustive"});
    options.audience.note(note);
  }
  return choose_strategy(options.strategy, enumeration, limits);
}

std::vector<Prior> priors_for(const Domain& domain, const db::RunWriter& writer, const RunOptions& options) {
  std::vector<Prior> priors;
  for (auto& [description, prior] : stored_priors(domain, writer, /*own_too=*/options.force)) {
    options.audience.note(fmt::format("Learning from {} {}", count_of(prior.rows.size(), "result"), description));
    priors.push_back(std::move(prior));
  }
  return priors;
}

// Says so if the results that were stored for this problem are of another test than the run's.
void mention_other_test(const db::RunWriter& writer, const RunOptions& options) {
  const db::TuningKey& key = writer.key();
  const auto last = writer.reader().tuning(key.space, key.device, key.problem, key.cache);
  if (!last || last->id == writer.tuning()) return;
  std::string what = "The test";
  for (const auto& [part, digest] : writer.reader().test(last->id).parts) {
    const bool is_a_file = part.find(' ') != std::string::npos && part != TestFingerprint::baseline;
    if (is_a_file && key.test.differs({{{part, digest}}})) what = part.substr(part.find(' ') + 1);
  }
  options.audience.note(what + " differs from the last run's, so this problem is measured afresh.");
}

// An earlier run may have widened the lists, and its winner is no longer served once the space's own lists are back.
void mention_better_unlisted_result(const RunResults& results, const Timing& winner, const RunOptions& options) {
  const std::vector<db::ResultRow> rows = results.writer().reader().results(results.writer().tuning());
  const auto score_of = [&](const db::ResultRow& row) {
    return row.failure || results.domain().find(row.parameters) ? HUGE_VAL : row.score().value_or(HUGE_VAL);
  };
  const auto best = std::ranges::min_element(rows, {}, score_of);
  if (best != rows.end() && score_of(*best) < winner.objective.value_or(winner.time_ms))
    options.audience.note(to_text(best->parameters) +
                          " is stored with a better result, but is served only if the lists hold it.");
}

// Adds the winner's resources, its share of the device's ceiling, and the advice.
void explain_winner(const ValueIndices& winner, const RunResults& results, Scheduler& scheduler,
                    const RunOptions& options, RunReport& report) {
  const Timing& timing = report.ranking.front();
  const LaunchPlan plan = scheduler.plan(timing.parameters).plan;
  const Roof roof = roof_over(plan);
  std::set<Limit> wanted;
  if (timing.time_ms < longest_empty_launch_ms) wanted.insert(Limit::launch);
  for (const auto& limit : {roof.bandwidth, roof.rate}) {
    if (limit && (timing.gb_per_s || timing.gflop_per_s)) wanted.insert(*limit);
  }
  db::RunWriter& writer = results.writer();
  try {
    if (options.measures_ceilings && environment("CLTUNE_CEILINGS") != "off" &&
        writer.device().type != DeviceType::simulator)
      measure_ceilings(scheduler, writer, wanted, report.steadiness.steady && report.measured > 0, options);
  } catch (const Interrupted&) {
    // The run itself is complete.
  }
  const Ceilings ceilings = writer.reader().ceilings(writer.key().device);
  report.resources = results.entries().at(winner).resources;
  report.ceiling = share_of(ceilings, roof, timing.gb_per_s, timing.gflop_per_s);
  const auto cache_bytes = static_cast<double>(writer.device().limits.global_mem_cache_size);
  WinnerFacts facts{timing, report.ceiling, options.cache == CacheMode::warm && plan.bytes() < 4 * cache_bytes};
  if (ceilings.contains(Limit::launch) && ceilings.at(Limit::launch).is_steady)
    facts.empty_launch_ms = ceilings.at(Limit::launch).value;
  facts.can_be_widened = report.verified && !scheduler.space().in_memory && !why_not_to_widen(scheduler.space());
  const ResultTable table = table_of(results, winner);
  report.advice = advice_on(results.domain(), table, facts);
  if (!options.widens && std::ranges::count(report.advice, Advice::Kind::list_end, &Advice::kind) > 0)
    mention_better_unlisted_result(results, timing, options);
  for (const ListEnd& end : options.widens ? list_ends(table, least_gain_to_widen) : std::vector<ListEnd>())
    report.next_values[scheduler.space().parameters[end.parameter].name] = end.next;
}

}  // namespace

Scheduler::Settings scheduler_settings(const RunOptions& options, Parameters baseline) {
  return {std::move(baseline), options.timeout, Stop(options.cancel), options.audience, {}, options.least_samples};
}

RunReport tune_problem(const Space& space, const Problem& problem, RunOptions options, const DeviceGroup& group,
                       TimeSheet& sheet, const Shortlist& shortlist) {
  const auto& [listed, searches, another_search_follows] = shortlist;
  sheet.begin("planning");
  const DeviceInfo& device = group.front()->info().device;
  const Domain domain(Scope(space, problem, device), Stop(options.cancel));
  const Enumeration enumeration(domain);
  std::vector<std::string> warnings;
  if (searches) domain.default_configuration(warnings);
  for (const auto& warning : warnings) options.audience.warn(warning);
  if (const auto warning = preflight(space, domain, enumeration, device, searches ? planned_in_advance : listed.size(),
                                     /*check_memory=*/true))
    options.audience.warn(*warning);
  announce_tuning(space, domain, enumeration, options, group);
  const StrategyKind* kind = searches ? &plan_search(space, enumeration, options) : nullptr;

  const Parameters baseline = baseline_of(domain, enumeration);
  TestFingerprint test = test_fingerprint(space, domain, baseline);

  sheet.begin("database");
  db::Connection connection(options.database, db::Connection::Mode::write);
  db::migrate(connection);
  const db::Reader reader(connection);
  if (const auto last = reader.spaces(space.name); !last.empty() && last.front().fingerprint != space.fingerprint)
    options.audience.note("The kernel or the space differs from the last run's, whose results stay as history.");
  db::RunWriter writer(connection, space,
                       {device, problem, options.cache, std::move(test), searches ? kind->name : "portfolio",
                        options.seed, options.timeout.count(), enumeration.size()});
  mention_other_test(writer, options);
  sheet.begin("searching");
  const auto priors = searches && kind->learns ? priors_for(domain, writer, options) : std::vector<Prior>();
  sheet.begin("planning");
  Scheduler::Settings scheduling = scheduler_settings(options, baseline);
  // Those that are listed, and those that a caller wants samples of, are measured for their times. With `force`, an
  // estimate would replace a stored time.
  scheduling.cuts_launches =
      !options.whole_launches && !options.force && listed.empty() && options.least_samples == 0 && !space.objective;
  scheduling.screens_many = searches && std::min(enumeration.size().value_or(many_configurations),
                                                 options.budget.value_or(many_configurations)) >= many_configurations;
  scheduling.another_follows = another_search_follows;
  Scheduler scheduler(space, problem, group, sheet, scheduling);
  withdraw_refusals(domain, writer, scheduler);
  RunResults results(domain, writer, options.time_limits(),
                     /*keeps_dismissals=*/!options.whole_launches && !options.force);
  const Launches launches = planned_launches(space, problem, device, enumeration, &scheduler.factory());
  sheet.begin("searching");
  const auto strategy = searches ? kind->make(enumeration, options.seed, priors, launches) : nullptr;
  sheet.begin("planning");
  ProposalSource source(space, results, enumeration, options, strategy.get(), listed, launches);
  RunReporter reporter(results, source, options);
  LoopSettings settings{
      .time = options.time, .seed = options.seed, .force = options.force && !options.trials_are_incidental};
  settings.tries_only_the_winner = options.trials_are_incidental;
  settings.races = race_settings(options, device, baseline);
  // A program's callback hears of each result as soon as a CPU has it, so that it can cancel the run there.
  if (!shares_cores(device.type) || options.audience.front_end != FrontEnd::library || !options.on_progress)
    settings.commit_interval = shares_cores(device.type) ? commit_interval_of_a_cpu : commit_interval_of_a_gpu;
  settings.most_results_without_finals = options.most_results_without_finals;
  if (!listed.empty()) settings.finals_share = shortlist_finals_share;
  run_tuning_loop(results, source, scheduler, sheet, settings, reporter);

  RunReport report = reporter.report();
  for (std::size_t k = 0; k < space.parameters.size(); ++k) {
    if (domain.values()[k].size() == 1) report.fixed[space.parameters[k].name] = domain.values()[k].front();
  }
  const auto winner = report.ranking.empty() ? std::nullopt : domain.find(report.ranking.front().parameters);
  if (const Verdict* wrong = winner ? results.suspicion(*winner) : nullptr)
    options.audience.warn(suspect_warning(*wrong));
  if (winner && searches && !report.interrupted) explain_winner(*winner, results, scheduler, options, report);
  if (const WinnerPair pair = present_and_earlier_winners(reader, space, device, problem, options.cache);
      pair.present && pair.earlier && !report.interrupted && searches) {
    report.previous = compare_stored(*pair.present, *pair.earlier, pair.against);
    // Winners under different objectives may not even do the same work.
    if (report.previous->objective.empty() && (space.objective || report.previous->earlier.objective))
      report.previous.reset();
  }
  return report;
}

}  // namespace cltune
