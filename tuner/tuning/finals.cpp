#include "tuning/finals.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <set>

#include "model/values.hpp"
#include "stats/race.hpp"

namespace cltune {
namespace {

using Clock = std::chrono::steady_clock;
using Timeline = std::vector<TimelineEvent>;

constexpr std::size_t most_finalists = 8;
constexpr std::size_t most_stored_events = 1200;

// A screening time rests on few samples, so anything this near the fastest may in truth be ahead of it.
constexpr double finalist_factor = 1.5;

Standings stored_standings(const Ledger& ledger) {
  Standings standings;
  for (const auto& row : ledger.writer().reader().finalists(ledger.writer().tuning())) {
    // One that has left the space keeps its place, as a configuration of a length that matches no other.
    const auto configuration = ledger.domain().find(row.parameters);
    standings.emplace_back(configuration.value_or(Configuration(row.parameters.size() + 1)), row.time);
  }
  return standings;
}

std::vector<Configuration> choose_finalists(const Ledger& ledger, const std::vector<Configuration>& invited) {
  std::vector<Configuration> finalists = ledger.by_time();
  finalists.resize(std::min(finalists.size(), most_finalists));
  const auto time_of = [&](const Configuration& configuration) {
    return ledger.entries().at(configuration).time.median;
  };
  while (!finalists.empty() && time_of(finalists.back()) > finalist_factor * time_of(finalists.front()))
    finalists.pop_back();
  for (const auto& guest : invited) {
    if (ledger.is_ok(guest) && std::count(finalists.begin(), finalists.end(), guest) == 0) finalists.push_back(guest);
  }
  return finalists;
}

bool still_stand(const Standings& stored, const std::vector<Configuration>& finalists, const Ledger& ledger) {
  const auto compared = [&](const Configuration& finalist) {
    return !ledger.entries().at(finalist).measured &&
           std::any_of(stored.begin(), stored.end(), [&](const auto& standing) { return standing.first == finalist; });
  };
  return !stored.empty() && ledger.is_ok(stored.front().first) &&
         std::all_of(finalists.begin(), finalists.end(), compared);
}

// False if a finalist failed, which is then recorded.
bool verify_all(Ledger& ledger, Evaluator& evaluator, const std::vector<Configuration>& finalists,
                std::set<Configuration>& verified) {
  const Domain& domain = ledger.domain();
  for (const auto& finalist : finalists) {
    if (!verified.insert(finalist).second) continue;
    const Parameters parameters = domain.parameters_of(finalist);
    Outcome outcome;
    if (!ledger.entries().at(finalist).vetted) vet(domain.scope(), evaluator, parameters, outcome);
    if (!outcome.failure) outcome = evaluator.verify(parameters, domain.scope().problem());
    if (!outcome.failure) continue;
    ledger.record(finalist, outcome, false);
    return false;
  }
  return true;
}

// Nothing if a finalist failed, which is then recorded.
std::optional<Standings> run_race(Ledger& ledger, Evaluator& evaluator, const std::vector<Configuration>& finalists,
                                  Random& random) {
  // The clock starts after the first sample, which also waits for the builders to end.
  std::optional<Clock::time_point> start;
  Race race(finalists.size());
  std::vector<std::map<double, Timeline>> timelines(finalists.size());  // By the sample's time.
  for (; !race.running().empty(); race.end_round(Clock::now() - start.value_or(Clock::now()))) {
    std::vector<std::size_t> order = race.running();
    random.shuffle(order);
    for (const std::size_t k : order) {
      Outcome outcome = evaluator.sample(ledger.domain().parameters_of(finalists[k]));
      if (outcome.failure) {
        ledger.record(finalists[k], outcome, false);
        return std::nullopt;
      }
      if (!start) start = Clock::now();
      race.add(k, outcome.samples_ms.front());
      outcome.timeline.resize(std::min(outcome.timeline.size(), most_stored_events));
      timelines[k][outcome.samples_ms.front()] = std::move(outcome.timeline);
    }
  }
  Standings standings;
  std::vector<db::FinalistSamples> samples;
  for (const std::size_t k : race.ranking()) {
    const Summary& time = standings.emplace_back(finalists[k], summarise(race.samples(k))).second;
    samples.push_back(
        {ledger.domain().parameters_of(finalists[k]), race.samples(k), timelines[k].lower_bound(time.median)->second});
  }
  ledger.writer().record_finals(samples);
  return standings;
}

}  // namespace

void vet(const Scope& scope, Evaluator& evaluator, const Parameters& parameters, Outcome& outcome) {
  for (const auto& changes : scope.space().check_at) {
    const Scope there = scope.at(with_sizes(scope.problem(), changes, scope.space().path));
    if (!admits(there, parameters)) continue;
    const std::string place = fmt::format("at {}: ", to_text(changes));
    Outcome verdict = evaluator.verify(parameters, there.problem());
    for (const auto& check : verdict.checks) outcome.checks.push_back(place + check);
    if (!verdict.failure) continue;
    verdict.failure->detail.insert(0, place);
    outcome.failure = std::move(verdict.failure);
    return;
  }
}

Standings hold_finals(Ledger& ledger, Evaluator& evaluator, const std::optional<Configuration>& default_configuration,
                      Random& random) {
  Standings stored = stored_standings(ledger);
  std::vector<Configuration> invited;
  if (default_configuration) invited.push_back(*default_configuration);
  if (!stored.empty()) invited.push_back(stored.front().first);

  for (std::set<Configuration> verified;;) {
    const std::vector<Configuration> finalists = choose_finalists(ledger, invited);
    if (finalists.empty()) return {};
    if (still_stand(stored, finalists, ledger)) {
      std::erase_if(stored, [&](const auto& standing) { return !ledger.is_ok(standing.first); });
      return stored;
    }
    if (!verify_all(ledger, evaluator, finalists, verified)) continue;
    if (auto standings = run_race(ledger, evaluator, finalists, random)) return std::move(*standings);
  }
}

}  // namespace cltune
