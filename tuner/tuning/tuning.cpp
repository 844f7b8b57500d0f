#include "tuning/tuning.hpp"

#include <algorithm>
#include <utility>

#include "base/stop.hpp"
#include "search/feed.hpp"
#include "tuning/finals.hpp"

namespace cltune {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t starts_from_other_drivers = 4;
constexpr std::size_t shown_after_interruption = 5;
constexpr std::size_t scouts = 4;
constexpr std::size_t least_scouted = 32;

class Tuning {
 public:
  Tuning(const Domain& domain, Strategy& strategy, Evaluator& evaluator, db::RunWriter& writer,
         const TuningSettings& settings)
      : domain_(domain),
        strategy_(strategy),
        feed_(strategy, {settings.budget, settings.time.has_value()}),
        evaluator_(evaluator),
        settings_(settings),
        ledger_(domain, writer, settings.timeout_s) {}

  Report run(const ConfigurationSet& set) {
    Report report;
    Standings standings;
    try {
      resume(set.size());
      send_scouts(set);
      screen();
      Random random(settings_.seed);
      standings = hold_finals(ledger_, evaluator_, settings_.default_configuration, random);
    } catch (const Interrupted&) {
      report.interrupted = true;
      standings = best_so_far();
    }
    begin("database");
    ledger_.writer().end(report.interrupted);
    ledger_.summarise_into(report);
    rank_into(report, standings);
    return report;
  }

 private:
  void begin(std::string_view activity) const { note_activity(settings_.sheet, activity); }

  bool is_missing(const Configuration& configuration) const {
    return settings_.force || !ledger_.entries().contains(configuration);
  }

  void resume(std::optional<std::uint64_t> valid) {
    for (const auto& [configuration, entry] : ledger_.entries()) {
      if (settings_.force) break;
      strategy_.tell(configuration, entry.failure ? std::nullopt : std::optional(entry.time.median));
      if (!entry.failure && entry.vetted) consider_as_leader(configuration, entry.time.median);
    }
    if (valid) planned_ = *valid - (settings_.force ? 0 : ledger_.entries().size());
    if (settings_.budget) planned_ = std::min(planned_.value_or(*settings_.budget), *settings_.budget);

    if (settings_.default_configuration) start_with(*settings_.default_configuration);
    for (const auto& parameters : winners_under_other_drivers()) {
      const auto configuration = domain_.find(parameters);
      if (configuration && domain_.allows(*configuration)) start_with(*configuration);
    }
  }

  // Lists tend to run from slow values to fast ones. In their order nearly every configuration would lead for a moment,
  // and be sampled and vetted as a leader. A few from anywhere set a pace at which most of those need one launch.
  void send_scouts(const ConfigurationSet& set) {
    const std::uint64_t size = set.size().value_or(0);
    const bool all_will_be_measured = !settings_.time && planned_ == size;
    if (size < least_scouted || !all_will_be_measured || strategy_.patience()) return;
    Random random(settings_.seed);
    for (std::size_t k = 0; k < scouts; ++k) start_with(set.at(random.below(size)));
  }

  void start_with(const Configuration& configuration) {
    if (is_missing(configuration)) feed_.start_with(configuration);
  }

  std::vector<Parameters> winners_under_other_drivers() const {
    const db::RunWriter& writer = ledger_.writer();
    const db::Reader reader = writer.reader();
    const auto devices = reader.devices();
    for (auto other = devices.rbegin(); other != devices.rend(); ++other) {
      if (other->first == writer.device() || other->second.name != devices.at(writer.device()).name) continue;
      const auto tuning = reader.tuning(writer.space(), other->first, domain_.scope().problem(), writer.cache());
      if (!tuning) continue;
      std::vector<Parameters> winners;
      for (auto& row : reader.ranking(tuning->id, starts_from_other_drivers))
        winners.push_back(std::move(row.parameters));
      if (!winners.empty()) return winners;
    }
    return {};
  }

  void screen() {
    screening_since_ = Clock::now();
    try {
      for (top_up(); feed_.unanswered() > 0 && !out_of_time(); top_up()) {
        screen_one();
        if (Clock::now() - committed_at_ >= settings_.commit_interval) commit();
      }
    } catch (...) {
      commit();
      throw;
    }
    commit();
    evaluator_.end_screening();
  }

  void top_up() {
    begin("searching");
    const std::vector<Configuration> batch = feed_.top_up(evaluator_.width());
    begin("planning");
    for (const auto& configuration : batch) evaluator_.submit(domain_.parameters_of(configuration));
  }

  void screen_one() {
    auto [parameters, outcome] = evaluator_.next(best_ms_);
    const Configuration configuration = domain_.find(parameters).value();
    // A new leader sets the pace for all that follow, and is what an interrupted run leaves, so it is vetted now.
    const bool leads = !outcome.failure && (!best_ms_ || summarise(outcome.samples_ms).median < *best_ms_);
    if (leads) vet(domain_.scope(), evaluator_, parameters, outcome);
    ledger_.hold(configuration, outcome, leads || domain_.scope().space().check_at.empty());

    const auto time_ms =
        outcome.failure ? std::nullopt : std::optional(ledger_.entries().at(configuration).time.median);
    if (time_ms) consider_as_leader(configuration, *time_ms);
    feed_.answer(configuration, time_ms);
    if (feed_.answered() == 1) first_done_ = Clock::now();
    if (settings_.on_progress) {
      unreported_.push_back(
          with_outlook({std::move(parameters), outcome.status(), time_ms, feed_.answered(), planned_}));
    }
  }

  void commit() {
    begin("database");
    const std::vector<Progress> stored = std::exchange(unreported_, {});
    ledger_.commit();
    committed_at_ = Clock::now();
    begin("planning");
    for (const auto& progress : stored) settings_.on_progress(progress);
  }

  // However short the time, the default is measured, and so is at least one configuration.
  bool out_of_time() const {
    const auto& first = settings_.default_configuration;
    return settings_.time && Clock::now() - screening_since_ >= *settings_.time && !ledger_.entries().empty() &&
           (!first || ledger_.entries().contains(*first));
  }

  void consider_as_leader(const Configuration& configuration, double time_ms) {
    if (best_ms_ && *best_ms_ <= time_ms) return;
    best_ms_ = time_ms;
    leader_ = configuration;
  }

  Progress with_outlook(Progress progress) const {
    const std::size_t measured = progress.measured;
    const auto now = Clock::now();
    // The first result also pays for start-up, so the pace is taken from the others.
    if (planned_ && measured > 1) {
      progress.time_left =
          (now - first_done_) * (static_cast<double>(*planned_ - measured) / static_cast<double>(measured - 1));
    }
    if (settings_.time) {
      const auto until_limit = std::max(*settings_.time - (now - screening_since_), {});
      progress.time_left =
          std::min<std::chrono::duration<double>>(progress.time_left.value_or(until_limit), until_limit);
    }
    if (best_ms_) {
      progress.best = domain_.parameters_of(leader_);
      progress.best_ms = *best_ms_;
    }
    return progress;
  }

  Standings best_so_far() const {
    Standings standings;
    for (const auto& configuration : ledger_.by_time()) {
      const Ledger::Entry& entry = ledger_.entries().at(configuration);
      if (entry.vetted && standings.size() < shown_after_interruption)
        standings.emplace_back(configuration, entry.time);
    }
    return standings;
  }

  void rank_into(Report& report, const Standings& standings) const {
    const auto& baseline = settings_.default_configuration;
    if (baseline && ledger_.is_ok(*baseline))
      report.default_timing = ledger_.timing(*baseline, ledger_.entries().at(*baseline).time);
    for (const auto& [configuration, time] : standings) {
      Timing timing = ledger_.timing(configuration, time);
      timing.tied = !report.ranking.empty() && tied(time, standings.front().second);
      if (configuration == baseline) report.default_timing = timing;
      report.ranking.push_back(std::move(timing));
    }
  }

  const Domain& domain_;
  Strategy& strategy_;
  Feed feed_;
  Evaluator& evaluator_;
  const TuningSettings& settings_;
  Ledger ledger_;
  std::optional<std::size_t> planned_;
  std::vector<Progress> unreported_;
  Clock::time_point committed_at_;
  std::optional<double> best_ms_;
  Configuration leader_;
  Clock::time_point screening_since_;
  Clock::time_point first_done_;
};

}  // namespace

Report run_tuning(const Domain& domain, const ConfigurationSet& set, Strategy& strategy, Evaluator& evaluator,
                  db::RunWriter& writer, const TuningSettings& settings) {
  return Tuning(domain, strategy, evaluator, writer, settings).run(set);
}

}  // namespace cltune
