#include "library/problem_run.hpp"

#include <fmt/core.h>

#include "base/files.hpp"
#include "db/schema.hpp"
#include "model/values.hpp"
#include "space/search_request.hpp"
#include "tuning/preflight.hpp"
#include "tuning/priors.hpp"
#include "tuning/tuning.hpp"

namespace cltune {
namespace {

constexpr std::chrono::seconds default_time{45};
constexpr std::size_t planned_in_advance = 500;

void tell(const std::function<void(const std::string&)>& listener, const std::string& text) {
  if (listener) listener(text);
}

void introduce(const Domain& domain, const Enumeration& enumeration, const TunerOptions& options,
               const Target& target) {
  const Space& space = domain.scope().space();
  const Problem& problem = domain.scope().problem();
  const auto valid = enumeration.size();
  tell(options.on_note,
       fmt::format("Tuning {}{} on {}{}: {}", space.name, problem.empty() ? "" : " at " + to_text(problem),
                   target.count > 1 ? fmt::format("{} x ", target.count) : "", describe(target.device),
                   valid ? count_of(*valid, "configuration") : "too many configurations to count"));
  if (valid == 0) tell(options.on_warning, space.path + ": no configuration meets the constraints");
  if (!valid && enumeration.probes(1).empty()) {
    tell(options.on_warning,
         space.path +
             ": a random search found no configuration that meets the constraints; loosen them, or narrow the lists");
  }
}

// Also gives a large space a time limit, if it has no limit at all.
StrategyKind choose_strategy(const Space& space, const Enumeration& enumeration, const TunerOptions& options,
                             TuningSettings& settings) {
  std::string name = options.strategy;
  const std::string taken = apply_search_request(space, enumeration.size(), settings.budget, settings.time, name);
  if (!taken.empty()) tell(options.on_note, taken);
  const auto named = named_strategy(name);
  if (named == StrategyKind::exhaustive) require_listed(enumeration);
  if (!settings.budget && !settings.time && needs_a_limit(enumeration.size(), named)) {
    settings.time = default_time;
    tell(options.on_note,
         fmt::format("That is too many to measure them all, so the search stops after {} s. Set --time or --budget{}.",
                     default_time.count(), enumeration.size() ? ", or use --strategy exhaustive" : ""));
  }
  return named.value_or(settings.time ? StrategyKind::model : default_strategy(enumeration.size(), settings.budget));
}

std::vector<Prior> priors_for(const Domain& domain, const db::RunWriter& writer, const TunerOptions& options) {
  std::vector<Prior> priors;
  for (auto& [origin, prior] : stored_priors(domain, writer, /*own_too=*/options.force)) {
    tell(options.on_note, fmt::format("Learning from {} {}", count_of(prior.rows.size(), "result"), origin));
    priors.push_back(std::move(prior));
  }
  return priors;
}

db::SpaceRow row_of(const Space& space) {
  return {.name = space.name,
          .fingerprint = space.fingerprint,
          .verified = space.verified(),
          .path = absolute_path(space.path),
          .source_digest = space.source_digest,
          .definition = space.definition,
          .source = space.source};
}

}  // namespace

Report run_problem(const Space& space, const Problem& problem, const TunerOptions& options, const Target& target) {
  note_activity(target.sheet, "planning");
  const Domain domain(Scope(space, problem, target.device));
  const Enumeration enumeration(domain);
  std::vector<std::string> warnings;
  TuningSettings settings{options.budget,          options.time, options.force,
                          options.timeout.count(), options.seed, domain.default_configuration(warnings),
                          options.on_progress,     target.sheet};
  for (const auto& warning : warnings) tell(options.on_warning, warning);
  preflight(domain, enumeration, target.device, planned_in_advance, /*check_memory=*/true);
  introduce(domain, enumeration, options, target);
  const StrategyKind kind = choose_strategy(space, enumeration, options, settings);
  if (target.device.type == DeviceType::gpu) settings.commit_interval = quick_commit_interval;

  note_activity(target.sheet, "database");
  db::Connection connection(options.database, db::Connection::Mode::write);
  db::migrate(connection);
  if (const auto last = db::Reader(connection).space(space.name);
      last && !last->imported && last->fingerprint != space.fingerprint) {
    tell(options.on_note, "The kernel or the space differs from the last run's, whose results stay as history.");
  }
  db::RunWriter writer(connection, {row_of(space), target.device, problem, options.cache, keyword(kind), options.seed,
                                    options.timeout.count()});
  note_activity(target.sheet, "searching");
  const auto strategy = make_strategy(kind, enumeration, options.seed,
                                      learns(kind) ? priors_for(domain, writer, options) : std::vector<Prior>());
  note_activity(target.sheet, "planning");
  const auto evaluator = target.make_evaluator(baseline_of(domain, enumeration));
  return run_tuning(domain, enumeration, *strategy, *evaluator, writer, settings);
}

}  // namespace cltune
