#include <fmt/core.h>

#include <cltune/tuner.hpp>

#include "db/schema.hpp"
#include "library/host_reference.hpp"
#include "library/rig.hpp"
#include "model/values.hpp"
#include "space/oversights.hpp"
#include "tuning/preflight.hpp"
#include "tuning/priors.hpp"
#include "tuning/tuning.hpp"

namespace cltune {
namespace {

constexpr std::chrono::seconds default_time{45};
constexpr std::chrono::milliseconds gpu_commit_interval{100};
constexpr std::size_t planned_in_advance = 500;

TunerOptions checked(TunerOptions options) {
  if (options.budget == 0) throw InputError("--budget: give 1 or more configurations");
  if (options.time && !(options.time->count() > 0)) throw InputError("--time: give a positive number of seconds");
  named_strategy(options.strategy);
  if (options.database.empty()) options.database = db::default_path();
  return options;
}

}  // namespace

const char* to_string(Status status) { return Keywords<Status>::names.at(static_cast<std::size_t>(status)); }

class Tuner::State {
 public:
  State(const std::string& space_file, TunerOptions options)
      : options_(checked(std::move(options))), space_(load_space(space_file)), rig_(options_) {
    attach_references(space_, options_.references);
    for (const auto& warning : warnings_about(space_)) warn(warning);
  }

  Report tune(const Problem& sizes) {
    const Problem problem = with_sizes(space_.problem, sizes, "--set");
    Report report{.interrupted = true};
    try {
      report = tune_on(rig_.open(), problem);
    } catch (const Interrupted&) {
      // Before anything was measured.
    }
    report.space = space_.name;
    report.device = device_name_;
    report.problem = problem;
    report.cache = options_.cache;
    report.database = options_.database;
    report.verified = space_.verified();
    report.time_spent = rig_.sheet().take();
    return report;
  }

 private:
  void note(const std::string& text) const {
    if (options_.on_note) options_.on_note(text);
  }

  void warn(const std::string& text) const {
    if (options_.on_warning) options_.on_warning(text);
  }

  Report tune_on(const LocalDevice& device, const Problem& problem) {
    device_name_ = device.info.name;
    rig_.sheet().begin("planning");
    const Domain domain(Scope(space_, problem, device.info));
    const Enumeration enumeration(domain);
    std::vector<std::string> warnings;
    TuningSettings settings{options_.budget,          options_.time, options_.force,
                            options_.timeout.count(), options_.seed, domain.default_configuration(warnings),
                            options_.on_progress,     &rig_.sheet()};
    for (const auto& warning : warnings) warn(warning);
    preflight(domain, enumeration, device.info, planned_in_advance, /*check_memory=*/true);

    const auto valid = enumeration.size();
    note(fmt::format("Tuning {}{} on {}: {}", space_.name, problem.empty() ? "" : " at " + to_text(problem),
                     describe(device.info),
                     valid ? count_of(*valid, "configuration") : "too many configurations to count"));
    if (valid == 0) warn(space_.path + ": no configuration meets the constraints");
    if (!valid && enumeration.probes(1).empty()) {
      warn(space_.path +
           ": a random search found no configuration that meets the constraints; loosen them, or narrow the lists");
    }
    const StrategyKind kind = choose_strategy(valid, settings);
    if (kind == StrategyKind::exhaustive) require_listed(enumeration);
    // A commit takes milliseconds, which is longer than a GPU needs for a small configuration.
    if (device.info.type == DeviceType::gpu) settings.commit_interval = gpu_commit_interval;

    rig_.sheet().begin("database");
    if (const auto last = db::Reader(connection()).space(space_.name);
        last && last->fingerprint != space_.fingerprint) {
      note("The kernel or the space differs from the last run's, whose results stay as history.");
    }
    db::RunWriter writer(connection(), describe_run(device.info, problem, kind));
    rig_.sheet().begin("searching");
    const auto strategy = make_strategy(kind, enumeration, options_.seed, priors_for(kind, domain, writer));
    rig_.sheet().begin("planning");
    LocalEvaluator evaluator(space_, problem, device, baseline_of(domain, enumeration));
    return run_tuning(domain, enumeration, *strategy, evaluator, writer, settings);
  }

  std::vector<Prior> priors_for(StrategyKind kind, const Domain& domain, const db::RunWriter& writer) const {
    if (!learns(kind)) return {};
    std::vector<Prior> priors;
    for (auto& [origin, prior] : stored_priors(domain, writer, /*own_too=*/options_.force)) {
      note(fmt::format("Learning from {} {}", count_of(prior.rows.size(), "result"), origin));
      priors.push_back(std::move(prior));
    }
    return priors;
  }

  // Also gives a large space a time limit, if it has no limit at all.
  StrategyKind choose_strategy(std::optional<std::uint64_t> valid, TuningSettings& settings) const {
    const auto named = named_strategy(options_.strategy);
    if (!settings.budget && !settings.time && needs_a_limit(valid, named)) {
      settings.time = default_time;
      note(
          fmt::format("That is too many to measure them all, so the search stops after {} s. Set --time or --budget, "
                      "or use --strategy exhaustive.",
                      default_time.count()));
    }
    return named.value_or(settings.time ? StrategyKind::model : default_strategy(valid, settings.budget));
  }

  db::RunDescription describe_run(const DeviceInfo& device, const Problem& problem, StrategyKind kind) const {
    const db::SpaceRow space{.name = space_.name,
                             .fingerprint = space_.fingerprint,
                             .verified = space_.verified(),
                             .path = absolute_path(space_.path),
                             .source_digest = space_.source_digest,
                             .definition = space_.definition,
                             .source = space_.source};
    return {space, device, problem, options_.cache, keyword(kind), options_.seed, options_.timeout.count()};
  }

  db::Connection& connection() {
    if (!connection_) connection_.emplace(options_.database, db::Connection::Mode::write);
    db::migrate(*connection_);
    return *connection_;
  }

  TunerOptions options_;
  Space space_;
  Rig rig_;
  std::string device_name_;
  std::optional<db::Connection> connection_;
};

Tuner::Tuner(const std::string& space_file, TunerOptions options)
    : state_(std::make_unique<State>(space_file, std::move(options))) {}

Tuner::~Tuner() = default;

Report Tuner::tune(const Problem& sizes) { return state_->tune(sizes); }

}  // namespace cltune
