#include "tuning/finals.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/values.hpp"
#include "measure/race.hpp"
#include "tuning/distinct_results.hpp"
#include "tuning/finals_race.hpp"

namespace cltune {
namespace {

constexpr std::size_t shown_after_interruption = 5;

std::vector<ValueIndices> choose_finalists(const RunResults& results, Scheduler& scheduler,
                                           const std::vector<ValueIndices>& always_included) {
  std::vector<ValueIndices> finalists =
      first_distinct(results.ranked(), Race::most_finalists, results.domain(), scheduler);
  if (!finalists.empty()) {
    const double best = results.entries().at(finalists.front()).score;
    std::erase_if(finalists, [&](const auto& finalist) {
      const double reach = finalist_factor * results.entries().at(finalist).may_be_faster_by;
      return !results.is_within_reach(finalist, reach, best);
    });
  }
  for (const auto& configuration : always_included) {
    if (results.may_win(configuration) && std::ranges::count(finalists, configuration) == 0)
      finalists.push_back(configuration);
  }
  return finalists;
}

bool stored_finals_suffice(const std::vector<Finalist>& stored, const std::vector<ValueIndices>& finalists,
                           const std::vector<ValueIndices>& always_included, const RunResults& results,
                           const FinalsSettings& settings) {
  if (stored.empty() || !results.may_win(stored.front().configuration)) return false;
  const auto is_settled = [&](const ValueIndices& finalist) {
    const RunResults::Entry& entry = results.entries().at(finalist);
    if (entry.measured) return false;
    const auto place = std::ranges::find(stored, finalist, &Finalist::configuration);
    // The race may have left a runner-up out for a challenger.
    if (place == stored.end()) {
      return std::ranges::count(always_included, finalist) == 0 && entry.score >= stored.front().score;
    }
    const bool gives_a_speed_up = place->time.count >= least_samples_for_interval;
    return entry.passed_check_at && (finalist != settings.default_configuration || gives_a_speed_up);
  };
  return std::ranges::all_of(finalists, is_settled);
}

// Verifies each finalist that is not yet in `verified`. Records every failure, and returns whether there was none.
bool verify_all(RunResults& results, Scheduler& scheduler, const std::vector<ValueIndices>& finalists,
                std::set<ValueIndices>& verified) {
  const Domain& domain = results.domain();
  bool all_pass = true;
  for (const auto& finalist : finalists) {
    if (!verified.insert(finalist).second) continue;
    const Parameters parameters = domain.parameters_of(finalist);
    Outcome outcome;
    if (!results.entries().at(finalist).passed_check_at)
      verify_other_sizes(domain.scope(), scheduler, parameters, outcome);
    if (!outcome.failure()) outcome = scheduler.verify(parameters, domain.scope().problem());
    if (outcome.failure()) results.reject(finalist, outcome);
    all_pass &= !outcome.failure();
  }
  return all_pass;
}

// The device's slowdown during the finals: the finalists' times there, over their corrected times from screening. The
// monitor gets it as one more reading.
double read_slowdown(const RunResults& results, Control& control, const std::vector<Raced>& ranking,
                     std::size_t device) {
  if (!control.is_calibrated()) return 1;
  const double winner_ms = estimate_median(ranking.front().samples_ms).median;
  std::vector<double> slowdowns;
  slowdowns.reserve(ranking.size());
  for (const auto& finalist : ranking)
    slowdowns.push_back(winner_ms * finalist.time_ratio.median /
                        results.entries().at(finalist.configuration).time.median);
  control.monitor().add_reading(device, winner_ms, winner_ms / estimate_median(slowdowns).median);
  return control.monitor().slowdown(device);
}

// Gives each entrant the time that the race has shown, at the speed to which the screening's times are corrected.
void retime(RunResults& results, const std::vector<Raced>& ranking, double slowdown) {
  const double winner_ms = estimate_median(ranking.front().samples_ms).median / slowdown;
  for (const Raced& entrant : ranking)
    results.retime(entrant.configuration, entrant.samples_ms, winner_ms * entrant.time_ratio.median);
  results.commit();
}

// The winner's time, with an interval in which another run's is likely to lie. On a device that was not steady, that
// run may meet any of the speeds that this one did. `slowdown` is that of the finals.
Estimate winners_time(const std::vector<double>& samples_ms, const SpeedMonitor& monitor, std::size_t device,
                      double slowdown) {
  Estimate time = widened_for_other_runs(estimate_median(samples_ms));
  if (monitor.steadiness().steady) return time;
  const auto [fast_ms, slow_ms] = middle_range(samples_ms);
  const auto [least, most] = monitor.slowdown_range(device);
  time.low = std::min({time.low, fast_ms, time.median * least / slowdown});
  time.high = std::max({time.high, slow_ms, time.median * most / slowdown});
  return time;
}

// Gives each finalist the winner's time and energy multiplied by its ratios, so that the figures are in the order of
// the places even if the device changed its speed after a finalist had dropped out.
std::vector<Finalist> finalists_of(const RunResults& results, const std::vector<Raced>& ranking,
                                   const Estimate& winner) {
  const std::vector<double>& winners_mj = ranking.front().energies_mj;
  std::vector<Finalist> placed;
  for (const auto& finalist : ranking) {
    const Estimate& ratio = finalist.time_ratio;
    Estimate time = scaled(winner, ratio.median);
    time = {time.median, std::min(time.low, winner.median * ratio.low), std::max(time.high, winner.median * ratio.high),
            ratio.count};
    OtherMetrics metrics = results.entries().at(finalist.configuration).metrics;
    if (!winners_mj.empty())
      metrics.energy_mj = estimate_median(winners_mj).median * paired_ratio(finalist.energies_mj, winners_mj).median;
    double score = results.score_at(finalist.configuration, time.median, metrics);
    if (!placed.empty() && finalist.ratio.median >= 1) score = std::max(score, placed.back().score);
    placed.push_back({{time, metrics, score}, finalist.configuration, !placed.empty() && is_tie(finalist.ratio)});
  }
  return placed;
}

void store_finals(const RunResults& results, const std::vector<Raced>& ranking, const std::vector<Finalist>& placed) {
  std::vector<db::FinalistSamples> finalists;
  for (const auto& raced : ranking) {
    const Finalist& place = placed[finalists.size()];
    finalists.push_back({results.domain().parameters_of(raced.configuration), raced.samples_ms,
                         raced.timelines.lower_bound(estimate_median(raced.samples_ms).median)->second, place.time,
                         raced.ratio, results.with_objective(place)});
  }
  results.writer().record_finals(finalists);
}

// Screening put every other result behind some finalist, and the finals put that finalist behind the winner. If another
// result's time is lower all the same, screening saw a faster device, and its times are scaled to the finals' speed.
void keep_others_behind(const RunResults& results, const Finalist& winner) {
  constexpr double just_behind = 1.001;
  if (!results.score_is_time()) return;
  db::RunWriter& writer = results.writer();
  double least_ms = HUGE_VAL;
  writer.reader().find_in_ranking(writer.tuning(), [&](const db::RankedRow& row) {
    const auto configuration = row.finalist ? std::nullopt : results.domain().find(row.parameters);
    if (configuration && results.may_win(*configuration)) least_ms = row.time.median;
    return least_ms != HUGE_VAL;
  });
  if (least_ms <= winner.time.median) writer.scale_screening_times(just_behind * winner.time.median / least_ms);
}

// A command can depend on files that no fingerprint covers, such as the modules that a script imports.
bool uses_a_command(const Test& test) {
  return std::ranges::any_of(test.fills, [](const Fill& fill) { return std::holds_alternative<CommandSpec>(fill); }) ||
         std::ranges::any_of(test.checks, [](const CheckSpec& check) {
           return std::holds_alternative<CommandSpec>(check.reference) ||
                  std::holds_alternative<VerifyCommandSpec>(check.reference);
         });
}

// The finalists of the last stored finals that are still in the space. There are none if their winner has left it.
std::vector<Finalist> stored_finalists(const RunResults& results) {
  std::vector<Finalist> placed;
  const std::set<db::Id> ties = results.writer().reader().ties(results.writer().tuning());
  for (const auto& row : results.writer().reader().finalists(results.writer().tuning())) {
    if (const auto configuration = results.domain().find(row.parameters)) {
      placed.push_back({{row.time, row.metrics, row.score()}, *configuration, ties.contains(row.configuration)});
    } else if (placed.empty()) {
      break;
    }
  }
  return placed;
}

}  // namespace

std::vector<Finalist> best_so_far(const RunResults& results) {
  std::vector<Finalist> best;
  for (const auto& configuration : results.ranked()) {
    const RunResults::Entry& entry = results.entries().at(configuration);
    if (!entry.passed_check_at || best.size() == shown_after_interruption) continue;
    const bool is_tied = !best.empty() && results.score_is_time() && tied(entry.time, best.front().time);
    best.push_back({static_cast<const Figures&>(entry), configuration, is_tied});
  }
  return best;
}

void verify_other_sizes(const Scope& scope, Scheduler& scheduler, const Parameters& parameters, Outcome& outcome) {
  for (const auto& changes : scheduler.space().test.check_at) {
    const Scope there = scope.at(with_sizes(scope.problem(), changes, scope.program().path));
    if (!admits(there, parameters)) continue;
    const std::string place = "at " + to_text(changes) + ": ";
    Outcome there_outcome = scheduler.verify(parameters, there.problem());
    for (const auto& check : there_outcome.checks) outcome.checks.push_back(place + check);
    if (!there_outcome.failure()) continue;
    auto& failure = std::get<Failure>(there_outcome.verdict);
    failure.detail.insert(0, place);
    failure.problem = there.problem();
    outcome.verdict = std::move(there_outcome.verdict);
    return;
  }
}

Finals run_finals(RunResults& results, Scheduler& scheduler, Control& control, WinnerCheck& check,
                  const FinalsSettings& settings) {
  std::vector<Finalist> stored = stored_finalists(results);
  // Earlier runs may have seen the device at different speeds, so the best of each takes part.
  std::vector<ValueIndices> always_included = results.best_of_earlier_runs();
  if (settings.default_configuration) always_included.push_back(*settings.default_configuration);
  if (!stored.empty()) always_included.push_back(stored.front().configuration);
  std::vector<ValueIndices> kept = always_included;
  // The race stores no times for earlier runs' results. If it put their fastest out of the finalists, the next repeat
  // would find them missing and hold finals again, and so would every repeat after it.
  if (std::ranges::none_of(results.entries(), [](const auto& entry) { return entry.second.measured; }))
    kept = choose_finalists(results, scheduler, always_included);
  Random random(settings.seed);
  std::set<ValueIndices> measured_again;
  const auto steadiness = [&] {
    Steadiness run = control.monitor().steadiness();
    run.measured_again = measured_again.size();
    return run;
  };

  for (std::set<ValueIndices> verified;; settings.after_a_failure()) {
    const std::vector<ValueIndices> finalists = choose_finalists(results, scheduler, always_included);
    if (finalists.empty()) return {{}, steadiness()};
    if (stored_finals_suffice(stored, finalists, always_included, results, settings)) {
      if (scheduler.space().has_verify_function() && !verify_all(results, scheduler, finalists, verified)) continue;
      if (uses_a_command(scheduler.space().test) &&
          !verify_all(results, scheduler, {stored.front().configuration}, verified))
        continue;
      const RaceFindings& findings =
          check.findings(stored.front().configuration, WinnerCheck::Launching::only_if_watched);
      if (findings.failure) continue;
      std::erase_if(stored, [&](const Finalist& place) { return !results.may_win(place.configuration); });
      return {stored, results.writer().reader().steadiness(results.writer().tuning()).value_or(Steadiness()),
              /*reused=*/true, findings.check};
    }
    // A race is mostly in code that many configurations share, and holding finals for each of them would be slow.
    if (check.has_refuted_any() && check.findings(finalists.front()).failure) continue;
    const bool was_disturbed = control.is_disturbed();
    const Entrants entrants{finalists, settings.default_configuration,
                            challengers_of(finalists, results, scheduler, control.monitor())};
    auto ranking = run_race(results, scheduler, control, entrants, settings.time, random);
    if (!ranking) continue;
    const double slowdown = read_slowdown(results, control, *ranking, scheduler.sampling_device());
    if (results.ranked().size() > 1 && !was_disturbed && control.is_disturbed()) continue;
    if (ranking->size() > finalists.size()) retime(results, *ranking, slowdown);

    std::vector<ValueIndices> best;
    for (const Raced& entrant : *ranking) {
      const ValueIndices& configuration = entrant.configuration;
      if (std::ranges::count(finalists, configuration) == 0) measured_again.insert(configuration);
      if (best.size() < std::min(finalists.size(), Race::most_finalists) || std::ranges::count(kept, configuration) > 0)
        best.push_back(configuration);
    }
    verify_all(results, scheduler, best, verified);
    if (!results.is_ok(best.front())) continue;
    std::erase_if(*ranking, [&](const Raced& entrant) {
      return std::ranges::count(best, entrant.configuration) == 0 || !results.is_ok(entrant.configuration);
    });
    const RaceFindings& findings = check.findings(ranking->front().configuration);
    if (findings.failure) continue;

    const Estimate winner =
        winners_time(ranking->front().samples_ms, control.monitor(), scheduler.sampling_device(), slowdown);
    std::vector<Finalist> placed = finalists_of(results, *ranking, winner);
    if (slowdown != 1) results.scale_stored_times(slowdown);  // So that they can be read beside the finalists' times.
    store_finals(results, *ranking, placed);
    keep_others_behind(results, std::ranges::min(placed, {}, &Finalist::score));
    for (const auto& place : placed) results.mark_passed_check_at(place.configuration);
    return {std::move(placed), steadiness(), /*reused=*/false, findings.check};
  }
}

}  // namespace cltune
