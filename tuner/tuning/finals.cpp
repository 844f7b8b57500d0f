#include "tuning/finals.hpp"

#include <algorithm>
#include <chrono>
#include <map>
#include <set>

#include "lookup/revision.hpp"
#include "measure/race.hpp"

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
  for (const auto& row : results.writer().reader().finalists(results.writer().tuning())) {
    // A finalist that has left the space keeps its place, as indices whose length matches no real configuration.
    const auto configuration = results.domain().find(row.parameters);
    standings.emplace_back(configuration.value_or(ValueIndices(row.parameters.size() + 1)), row.time);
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
                           const RunResults& results) {
  const auto compared = [&](const ValueIndices& finalist) {
    const RunResults::Entry& entry = results.entries().at(finalist);
    return !entry.measured && entry.right_at_other_sizes &&
           std::any_of(stored.begin(), stored.end(), [&](const auto& standing) { return standing.first == finalist; });
  };
  return !stored.empty() && results.is_ok(stored.front().first) &&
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
    results.add(finalist, outcome, /*right_at_other_sizes=*/false);
    results.commit();
    return false;
  }
  return true;
}

// Times the finalists and stores their samples. If a finalist fails, records the failure and returns nullopt.
std::optional<Standings> run_race(RunResults& results, Scheduler& scheduler, const std::vector<ValueIndices>& finalists,
                                  Random& random) {
  // The clock starts after the first sample, which also waits for the builders to end.
  std::optional<Clock::time_point> start;
  Race race(finalists.size());
  std::vector<std::map<double, Timeline>> timelines(finalists.size());  // By the sample's time.
  for (; !race.running().empty(); race.end_round(Clock::now() - start.value_or(Clock::now()))) {
    std::vector<std::size_t> order = race.running();
    random.shuffle(order);
    for (const std::size_t k : order) {
      Outcome outcome = scheduler.sample(results.domain().parameters_of(finalists[k]));
      if (outcome.failure()) {
        results.add(finalists[k], outcome, /*right_at_other_sizes=*/false);
        results.commit();
        return std::nullopt;
      }
      if (!start) start = Clock::now();
      race.add(k, outcome.times_ms().front());
      outcome.timeline.resize(std::min(outcome.timeline.size(), most_stored_events));
      timelines[k][outcome.times_ms().front()] = std::move(outcome.timeline);
    }
  }
  Standings standings;
  std::vector<db::FinalistSamples> samples;
  for (const std::size_t k : race.ranking()) {
    const Summary& time = standings.emplace_back(finalists[k], summarise(race.samples(k))).second;
    samples.push_back(
        {results.domain().parameters_of(finalists[k]), race.samples(k), timelines[k].lower_bound(time.median)->second});
  }
  results.writer().record_finals(samples);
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

Standings run_finals(RunResults& results, Scheduler& scheduler,
                     const std::optional<ValueIndices>& default_configuration, Random& random) {
  Standings stored = stored_standings(results);
  std::vector<ValueIndices> always_included;
  if (default_configuration) always_included.push_back(*default_configuration);
  if (!stored.empty()) always_included.push_back(stored.front().first);

  for (std::set<ValueIndices> verified;;) {
    const std::vector<ValueIndices> finalists = choose_finalists(results, always_included);
    if (finalists.empty()) return {};
    if (stored_finals_suffice(stored, finalists, results)) {
      std::erase_if(stored, [&](const auto& standing) { return !results.is_ok(standing.first); });
      return stored;
    }
    if (!verify_all(results, scheduler, finalists, verified)) continue;
    if (auto standings = run_race(results, scheduler, finalists, random)) return std::move(*standings);
  }
}

}  // namespace cltune
