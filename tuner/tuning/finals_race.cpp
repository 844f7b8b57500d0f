#include "tuning/finals_race.hpp"

#include <algorithm>

#include "core/objective.hpp"
#include "core/steadiness.hpp"
#include "measure/race.hpp"
#include "tuning/distinct_results.hpp"
#include "tuning/energy.hpp"

namespace cltune {
namespace {

constexpr std::size_t most_stored_events = 1200;

// Challengers need a second round before any can drop out, and must leave the finalists half of the time.
constexpr double share_for_the_first_round = 0.25;
// Where launches are long, the finalists alone use that up.
constexpr std::size_t least_challengers = 3;
constexpr std::size_t most_challengers = 56;

// The few readings of a short run may have missed most of a swing.
constexpr double least_reach_of_a_swing = 2.5;

// Samples that give this time. An earlier run's result has lost its own, of which a contender had three.
std::vector<double> samples_of(const Estimate& time) {
  if (time.count == 1) return {time.median};
  return time.count == 2 ? std::vector{time.low, time.high} : std::vector{time.low, time.median, time.high};
}

// Takes one more sample, and returns its score. If a launch fails, returns nothing.
std::optional<double> take_sample(RunResults& results, Scheduler& scheduler, Control& control, bool bracketed,
                                  Raced& entrant) {
  const Domain& domain = results.domain();
  auto sample = control.sample(entrant.configuration, bracketed);
  if (!sample) return std::nullopt;
  Outcome& outcome = sample->outcome;
  OtherMetrics metrics = results.entries().at(entrant.configuration).metrics;
  if (const Space& space = scheduler.space(); space.needs_energy()) {
    add_energy(scheduler, space, domain.parameters_of(entrant.configuration), finals_energy_window, outcome);
    if (outcome.failure()) {
      results.reject(entrant.configuration, outcome);
      return std::nullopt;
    }
    metrics.energy_mj = entrant.energies_mj.emplace_back(other_metrics_of(outcome).energy_mj.value_or(0));
    control.begin_series();
  }
  outcome.timeline.resize(std::min(outcome.timeline.size(), most_stored_events));
  entrant.timelines[entrant.samples_ms.emplace_back(outcome.times_ms().front())] = std::move(outcome.timeline);
  return results.score_at(entrant.configuration, entrant.corrected_ms.emplace_back(sample->corrected_ms), metrics);
}

}  // namespace

std::vector<ValueIndices> challengers_of(const std::vector<ValueIndices>& certain, const RunResults& results,
                                         Scheduler& scheduler, const SpeedMonitor& monitor) {
  const std::vector<ValueIndices> ranked = results.ranked();
  const RunResults::Entry& best = results.entries().at(ranked.at(0));
  // A change of speed between two readings of the control holds up all of a screening's samples alike, and another may
  // have favoured the best as much.
  const double swing = monitor.steadiness().swing;
  const double reach = std::max(swing * swing, swing > least_disturbing_swing ? least_reach_of_a_swing : 1);
  std::multimap<double, ValueIndices, std::greater<>> by_gain;
  for (const ValueIndices& configuration : ranked) {
    if (std::ranges::count(certain, configuration) > 0) continue;
    const RunResults::Entry& entry = results.entries().at(configuration);
    std::vector<double> ratios = samples_of(entry.time);
    for (double& one : ratios)
      one = times_worse(results.score_if_faster(configuration, one, entry.metrics, reach * entry.may_be_faster_by),
                        best.score);
    const double gain = monitor.noise().expected_gain(std::move(ratios), std::nullopt);
    if (gain > negligible_gain) by_gain.emplace(gain, configuration);
  }
  std::vector<ValueIndices> challengers;
  challengers.reserve(by_gain.size());
  for (auto& entry : by_gain) challengers.push_back(std::move(entry.second));
  return first_distinct(std::move(challengers), most_challengers, results.domain(), scheduler, certain);
}

std::optional<std::vector<Raced>> run_race(RunResults& results, Scheduler& scheduler, Control& control,
                                           const Entrants& entrants, std::chrono::duration<double> time,
                                           Random& random) {
  const std::vector<ValueIndices>& certain = entrants.certain;
  Race::Rules rules{.noise = control.monitor().noise(), .best_ms = results.entries().at(certain.front()).time.median};
  if (const auto baseline = std::ranges::find(certain, entrants.baseline); baseline != certain.end())
    rules.baseline = baseline - certain.begin();
  Race race(certain.size(), rules);
  std::vector<Raced> raced;
  for (const auto& configuration : certain) raced.push_back({configuration});

  // The clock starts after the first sample, which also waits for the builders to end.
  std::optional<std::chrono::steady_clock::time_point> start;
  const auto time_spent = [&] { return start ? (std::chrono::steady_clock::now() - *start) / time : 0; };
  const bool is_disturbed = control.is_disturbed();
  const auto sample = [&](std::size_t k) {
    const auto score = take_sample(results, scheduler, control, is_disturbed && race.running().size() > 1, raced[k]);
    if (!start) start = std::chrono::steady_clock::now();
    if (score) race.add(k, *score);
    return score.has_value();
  };
  control.begin_series();
  for (std::vector<ValueIndices> challengers = entrants.challengers; !race.running().empty(); challengers.clear()) {
    std::vector<std::size_t> order = race.running();
    random.shuffle(order);
    if (!std::ranges::all_of(order, sample)) return std::nullopt;
    for (std::size_t k = 0;
         k < challengers.size() && (k < least_challengers || time_spent() < share_for_the_first_round); ++k) {
      raced.push_back({challengers[k]});
      if (!sample(race.enter())) return std::nullopt;
    }
    race.end_round(time_spent());
  }

  if (rules.baseline) race.prefer(*rules.baseline);
  std::vector<Raced> ranking;
  for (const std::size_t k : race.ranking()) {
    control.monitor().add_series(raced[k].samples_ms);
    Raced& entrant = ranking.emplace_back(std::move(raced[k]));
    entrant.ratio = race.ratio(k);
    entrant.time_ratio =
        results.score_is_time() ? entrant.ratio : paired_ratio(entrant.corrected_ms, ranking.front().corrected_ms);
  }
  return ranking;
}

}  // namespace cltune
