#include "tuning/finals.hpp"

#include <algorithm>
#include <chrono>
#include <map>
#include <set>

#include "lookup/revision.hpp"
#include "measure/race.hpp"
#include "measure/screening.hpp"
#include "tuning/second_look.hpp"

namespace cltune {
namespace {

using Clock = std::chrono::steady_clock;
using Timeline = std::vector<TimelineEvent>;

constexpr std::size_t most_finalists = 8;
constexpr std::size_t most_stored_events = 1200;

// A screening time rests on few samples, so anything this near the fastest may in truth be ahead of it.
constexpr double finalist_factor = 1.5;

Standings stored_standings(const RunResults& results) {
  Standings standings;
  const std::set<db::Id> ties = results.writer().reader().ties(results.writer().tuning());
  for (const auto& row : results.writer().reader().finalists(results.writer().tuning())) {
    // A finalist that has left the space keeps its place, as indices whose length matches no real configuration.
    const auto configuration = results.domain().find(row.parameters);
    standings.push_back(
        {configuration.value_or(ValueIndices(row.parameters.size() + 1)), row.time, ties.contains(row.configuration)});
  }
  return standings;
}

std::vector<ValueIndices> choose_finalists(const RunResults& results,
                                           const std::vector<ValueIndices>& always_included) {
  std::vector<ValueIndices> finalists = results.by_time();
  finalists.resize(std::min(finalists.size(), most_finalists));
  const auto time_of = [&](const ValueIndices& configuration) {
    return results.entries().at(configuration).time.median;
  };
  while (!finalists.empty() && time_of(finalists.back()) > finalist_factor * time_of(finalists.front()))
    finalists.pop_back();
  for (const auto& configuration : always_included) {
    if (results.is_ok(configuration) && std::count(finalists.begin(), finalists.end(), configuration) == 0)
      finalists.push_back(configuration);
  }
  return finalists;
}

bool stored_finals_suffice(const Standings& stored, const std::vector<ValueIndices>& finalists,
                           const RunResults& results, const FinalsSettings& settings) {
  const auto compared = [&](const ValueIndices& finalist) {
    const RunResults::Entry& entry = results.entries().at(finalist);
    const std::size_t least_samples = finalist == settings.default_configuration ? least_samples_for_interval : 1;
    return !entry.measured && entry.right_at_other_sizes &&
           std::any_of(stored.begin(), stored.end(), [&](const Standing& standing) {
             return standing.configuration == finalist && standing.time.count >= least_samples;
           });
  };
  return !stored.empty() && results.is_ok(stored.front().configuration) &&
         std::all_of(finalists.begin(), finalists.end(), compared);
}

// Verifies each finalist that is not yet in `verified`. If a finalist fails, records the failure and returns false.
bool verify_all(RunResults& results, Scheduler& scheduler, const std::vector<ValueIndices>& finalists,
                std::set<ValueIndices>& verified) {
  const Domain& domain = results.domain();
  for (const auto& finalist : finalists) {
    if (!verified.insert(finalist).second) continue;
    const Parameters parameters = domain.parameters_of(finalist);
    Outcome outcome;
    if (!results.entries().at(finalist).right_at_other_sizes)
      verify_other_sizes(domain.scope(), scheduler, parameters, outcome);
    if (!outcome.failure()) outcome = scheduler.verify(parameters, domain.scope().problem());
    if (!outcome.failure()) continue;
    results.reject(finalist, outcome);
    return false;
  }
  return true;
}

// Times the finalists, and returns them with the winner first. If a launch fails, returns nothing.
std::optional<std::vector<db::FinalistSamples>> run_race(const Domain& domain, Control& control,
                                                         const std::vector<ValueIndices>& finalists, Race::Rules rules,
                                                         Random& random) {
  // The clock starts after the first sample, which also waits for the builders to end.
  std::optional<Clock::time_point> start;
  Race race(finalists.size(), rules);
  std::vector<std::vector<double>> samples_ms(finalists.size());
  std::vector<std::map<double, Timeline>> timelines(finalists.size());  // By the sample's time.
  control.begin_series();
  for (; !race.running().empty(); race.end_round(Clock::now() - start.value_or(Clock::now()))) {
    std::vector<std::size_t> order = race.running();
    random.shuffle(order);
    for (const std::size_t k : order) {
      auto sample = control.sample(finalists[k], /*bracketed=*/rules.disturbed && order.size() > 1);
      if (!sample) return std::nullopt;
      if (!start) start = Clock::now();
      race.add(k, sample->corrected_ms);
      Timeline& timeline = sample->outcome.timeline;
      timeline.resize(std::min(timeline.size(), most_stored_events));
      timelines[k][samples_ms[k].emplace_back(sample->outcome.times_ms().front())] = std::move(timeline);
    }
  }
  std::vector<db::FinalistSamples> ranking;
  for (const std::size_t k : race.ranking()) {
    control.monitor().add_series(samples_ms[k]);
    ranking.push_back({.parameters = domain.parameters_of(finalists[k]),
                       .samples_ms = samples_ms[k],
                       .timeline = timelines[k].lower_bound(summarise(samples_ms[k]).median)->second,
                       .ratio = race.ratio(k)});
  }
  return ranking;
}

// The device's slowdown during the finals: the finalists' times there, over their corrected times from screening. The
// monitor gets it as one more reading.
double read_slowdown(const RunResults& results, Control& control, const std::vector<db::FinalistSamples>& ranking,
                     std::size_t device) {
  if (!control.is_calibrated()) return 1;
  const double winner_ms = summarise(ranking.front().samples_ms).median;
  std::vector<double> slowdowns;
  for (const auto& finalist : ranking) {
    const double screened_ms = results.entries().at(results.domain().find(finalist.parameters).value()).time.median;
    slowdowns.push_back(winner_ms * finalist.ratio.value().median / screened_ms);
  }
  control.monitor().add_reading(device, winner_ms, winner_ms / summarise(slowdowns).median);
  return control.monitor().slowdown(device);
}

// The winner's time, with an interval in which another run's is likely to lie. On a device that was not steady, that
// run may meet any of the speeds that this one did. `slowdown` is that of the finals.
Summary winners_time(const std::vector<double>& samples_ms, const SpeedMonitor& monitor, std::size_t device,
                     double slowdown) {
  Summary time = widened_for_other_runs(summarise(samples_ms));
  if (monitor.steadiness().steady) return time;
  const auto [fast_ms, slow_ms] = middle_range(samples_ms);
  const auto [least, most] = monitor.slowdown_range(device);
  time.low = std::min({time.low, fast_ms, time.median * least / slowdown});
  time.high = std::max({time.high, slow_ms, time.median * most / slowdown});
  return time;
}

// Gives each finalist the winner's time multiplied by its ratio, so that the times are in the order of the places even
// if the device changed its speed after a finalist had dropped out.
Standings with_times(const Domain& domain, std::vector<db::FinalistSamples>& ranking, const Summary& winner) {
  Standings standings;
  for (auto& finalist : ranking) {
    const Summary ratio = finalist.ratio.value();
    Summary time = scaled(winner, ratio.median);
    time = {time.median, std::min(time.low, winner.median * ratio.low), std::max(time.high, winner.median * ratio.high),
            ratio.count};
    finalist.time = time;
    standings.push_back({domain.find(finalist.parameters).value(), time, !standings.empty() && is_tie(ratio)});
  }
  return standings;
}

}  // namespace

void verify_other_sizes(const Scope& scope, Scheduler& scheduler, const Parameters& parameters, Outcome& outcome) {
  for (const auto& changes : scope.space().check_at) {
    const Scope there = scope.at(with_sizes(scope.problem(), changes, scope.space().path));
    if (!admits(there, parameters)) continue;
    const std::string place = check_at_prefix(changes);
    Outcome there_outcome = scheduler.verify(parameters, there.problem());
    for (const auto& check : there_outcome.checks) outcome.checks.push_back(place + check);
    if (!there_outcome.failure()) continue;
    std::get<Failure>(there_outcome.verdict).detail.insert(0, place);
    outcome.verdict = std::move(there_outcome.verdict);
    return;
  }
}

Finals run_finals(RunResults& results, Scheduler& scheduler, Control& control, const FinalsSettings& settings) {
  Standings stored = stored_standings(results);
  // Earlier runs may have seen the device at different speeds, so the best of each takes part.
  std::vector<ValueIndices> always_included = results.best_of_earlier_runs();
  if (settings.default_configuration) always_included.push_back(*settings.default_configuration);
  if (!stored.empty()) always_included.push_back(stored.front().configuration);
  Random random(settings.seed);
  std::optional<std::size_t> measured_again;
  const auto steadiness = [&] {
    Steadiness run = control.monitor().steadiness();
    run.measured_again = measured_again.value_or(0);
    return run;
  };

  for (std::set<ValueIndices> verified;;) {
    const bool has_choice = results.by_time().size() > 1;
    if (has_choice && !measured_again && control.is_disturbed())
      measured_again = take_a_second_look(results, control, settings.second_look_time);
    const std::vector<ValueIndices> finalists = choose_finalists(results, always_included);
    if (finalists.empty()) return {{}, steadiness()};
    if (stored_finals_suffice(stored, finalists, results, settings)) {
      std::erase_if(stored, [&](const Standing& standing) { return !results.is_ok(standing.configuration); });
      return {stored, results.writer().reader().steadiness(results.writer().tuning()).value_or(Steadiness()),
              /*reused=*/true};
    }
    if (!verify_all(results, scheduler, finalists, verified)) continue;
    const auto baseline = std::find(finalists.begin(), finalists.end(), settings.default_configuration);
    const Race::Rules rules{baseline - finalists.begin(), /*disturbed=*/measured_again.has_value()};
    auto ranking = run_race(results.domain(), control, finalists, rules, random);
    if (!ranking) continue;
    const double slowdown = read_slowdown(results, control, *ranking, scheduler.sampling_device());
    if (has_choice && !rules.disturbed && control.is_disturbed()) continue;  // Only the finals have shown it.

    const Summary winner =
        winners_time(ranking->front().samples_ms, control.monitor(), scheduler.sampling_device(), slowdown);
    Standings standings = with_times(results.domain(), *ranking, winner);
    if (slowdown != 1) results.writer().scale_times(slowdown);  // So that they can be read beside the finalists' times.
    results.writer().record_finals(*ranking);
    return {std::move(standings), steadiness()};
  }
}

}  // namespace cltune
