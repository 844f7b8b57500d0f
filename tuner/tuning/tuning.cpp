#include "tuning/tuning.hpp"

#include <algorithm>
#include <deque>
#include <limits>

#include "base/stop.hpp"
#include "tuning/finals.hpp"

namespace cltune {
namespace {

using Clock = std::chrono::steady_clock;

// How far the evaluator sees ahead, and so how well it can plan its builds.
constexpr std::size_t lookahead = 256;
constexpr std::size_t starts_from_other_drivers = 4;
constexpr std::size_t shown_after_interruption = 5;

class Tuning {
 public:
  Tuning(const Domain& domain, Strategy& strategy, Evaluator& evaluator, db::RunWriter& writer,
         const TuningSettings& settings)
      : domain_(domain),
        strategy_(strategy),
        evaluator_(evaluator),
        settings_(settings),
        ledger_(domain, writer, settings.timeout_s) {}

  Report run(std::optional<std::uint64_t> valid) {
    Report report;
    Standings standings;
    try {
      resume(valid);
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
  void begin(std::string_view activity) const {
    if (settings_.sheet != nullptr) settings_.sheet->begin(activity);
  }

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

  void start_with(const Configuration& configuration) {
    if (!is_missing(configuration) || std::count(starts_.begin(), starts_.end(), configuration) > 0) return;
    starts_.push_back(configuration);
    strategy_.exclude(configuration);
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
    for (top_up(); submitted_ > measured_ && !out_of_time(); top_up()) {
      auto [parameters, outcome] = evaluator_.next(best_ms_);
      const Configuration configuration = domain_.find(parameters).value();
      // A new leader sets the pace for all that follow, and is what an interrupted run leaves, so it is vetted now.
      const bool leads = !outcome.failure && (!best_ms_ || summarise(outcome.samples_ms).median < *best_ms_);
      if (leads) vet(domain_.scope(), evaluator_, parameters, outcome);
      begin("database");
      ledger_.record(configuration, outcome, leads || domain_.scope().space().check_at.empty());
      begin("planning");

      const auto time_ms =
          outcome.failure ? std::nullopt : std::optional(ledger_.entries().at(configuration).time.median);
      if (time_ms) consider_as_leader(configuration, *time_ms);
      strategy_.tell(configuration, time_ms);
      if (++measured_ == 1) first_done_ = Clock::now();
      report_progress({std::move(parameters), outcome.status(), time_ms, measured_, planned_});
    }
    evaluator_.end_screening();
  }

  void top_up() {
    const std::uint64_t left = settings_.budget.value_or(std::numeric_limits<std::uint64_t>::max()) - submitted_;
    std::size_t room = std::min<std::uint64_t>(lookahead - (submitted_ - measured_), left);
    std::vector<Configuration> batch;
    for (; room > 0 && !starts_.empty(); --room, starts_.pop_front()) batch.push_back(starts_.front());
    for (auto& configuration : strategy_.ask(room)) batch.push_back(std::move(configuration));
    for (const auto& configuration : batch) evaluator_.submit(domain_.parameters_of(configuration));
    submitted_ += batch.size();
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

  void report_progress(Progress progress) const {
    if (!settings_.on_progress) return;
    const auto now = Clock::now();
    // The first result also pays for start-up, so the pace is taken from the others.
    if (planned_ && measured_ > 1) {
      progress.time_left =
          (now - first_done_) * (static_cast<double>(*planned_ - measured_) / static_cast<double>(measured_ - 1));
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
    settings_.on_progress(progress);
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
  Evaluator& evaluator_;
  const TuningSettings& settings_;
  Ledger ledger_;
  std::deque<Configuration> starts_;
  std::optional<std::size_t> planned_;
  std::size_t submitted_ = 0;
  std::size_t measured_ = 0;
  std::optional<double> best_ms_;
  Configuration leader_;
  Clock::time_point screening_since_;
  Clock::time_point first_done_;
};

}  // namespace

Report run_tuning(const Domain& domain, const Enumeration& enumeration, Strategy& strategy, Evaluator& evaluator,
                  db::RunWriter& writer, const TuningSettings& settings) {
  return Tuning(domain, strategy, evaluator, writer, settings).run(enumeration.size());
}

}  // namespace cltune
