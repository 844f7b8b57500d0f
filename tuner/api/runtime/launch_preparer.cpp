#include "api/runtime/launch_preparer.hpp"

#include "api/runtime/winner_data.hpp"
#include "core/values.hpp"
#include "platform/installation.hpp"
#include "space/plan/values.hpp"

namespace cltune {
namespace {

// Each try may take a build, and a mistake in the source fails them all.
constexpr std::size_t most_refused_configurations = 16;

void add_own_scratch(const Scope& scope, ReadyLaunch& launch) {
  const std::set<std::size_t> used = buffers_in(launch.plan.steps());
  for (std::size_t k = 0; k < launch.plan.buffers().size(); ++k) {
    const BufferPlan& buffer = launch.plan.buffers()[k];
    const BufferSpec& spec = scope.program().buffers[k];
    if (!is_own_scratch(spec) || (launch.plan.lists_all_steps() && !used.contains(k) && !spec.is_symbol)) continue;
    launch.own_scratch.emplace_back(k, spec.constant ? plan_value(scope, buffer.type, *spec.constant).bytes : "");
  }
}

std::size_t hash_of(const Problem& problem) { return std::hash<std::string>()(to_text(problem)); }

// Runs `attempt`, and gives what it threw if the launcher's checks or the driver refuse the configuration.
template <class Attempt>
std::exception_ptr refusal_of(Attempt attempt) try {
  attempt();
  return nullptr;
} catch (const Rejected&) {
  return std::current_exception();
} catch (const DriverError&) {
  return std::current_exception();
}

}  // namespace

LaunchPreparer::LaunchPreparer(const Program& program, Device& device, ApplicationDatabases databases,
                               const KernelOptions::Data& options)
    : program_(program),
      programs_(device, writable_cache_folder().value_or("")),
      races_(options.on_miss == OnMiss::race && !program.objective),
      contracts_(program, device.info()),
      databases_(std::move(databases)),
      query_{.device = device.info(), .cache = options.cache, .must_launch = true, .reach = options.reach} {}

void LaunchPreparer::forget_contract(const Problem& problem) {
  const std::lock_guard lock(mutex_);
  served_contracts_.erase(hash_of(problem));
}

std::optional<std::vector<LaunchCandidate>> LaunchPreparer::prepare(const Problem& problem, const CallValues& values,
                                                                    bool with_winners, bool declines_a_miss) {
  const std::lock_guard lock(mutex_);
  query_.problem = problem;
  query_.values = values;
  query_.rules_out = nullptr;  // What is a miss does not depend on the buffers that the application has.
  std::optional<Answer> found = databases_.find(query_);
  if (declines_a_miss && databases_.is_miss(query_, found)) return std::nullopt;

  const std::size_t key = contracts_.can_differ() ? hash_of(problem) : 0;
  if (served_contracts_.contains(key)) found.reset();  // That look-up did not keep to the contract.
  query_.rules_out = [this, key](const Parameters& parameters) {
    const auto served = served_contracts_.find(key);
    return served != served_contracts_.end() && served->second != contracts_.of(query_.problem, parameters);
  };
  std::vector<LaunchCandidate> candidates;
  const Answer best = best_that_passes(std::move(found), candidates, with_winners);
  if (contracts_.can_differ()) served_contracts_.try_emplace(key, contracts_.of(problem, best.parameters));
  if (!races_ || (best.match == Match::exact && best.finished)) return candidates;
  const std::vector<Answer> answers = databases_.best_few(query_, best);
  for (std::size_t k = 1; k < answers.size(); ++k) {
    // What passes on a similar device need not pass on this one.
    refusal_of([&] { candidates.push_back(make_ready(answers[k], with_winners)); });
  }
  return candidates;
}

// `found` is the first answer to try, if it is known.
Answer LaunchPreparer::best_that_passes(std::optional<Answer> found, std::vector<LaunchCandidate>& candidates,
                                        bool with_winners) {
  std::set<Parameters> refused;
  const auto next_best = [&] {
    Query query = query_;
    query.rules_out = [&](const Parameters& one) { return refused.contains(one) || query_.rules_out(one); };
    return databases_.best(query);
  };
  std::exception_ptr first_refusal;
  for (std::size_t tries = 0; tries < most_refused_configurations; ++tries) {
    try {
      Answer answer = tries == 0 && found ? std::move(*found) : next_best();
      const auto refusal = refusal_of([&] { candidates.push_back(make_ready(answer, with_winners)); });
      if (!refusal) return answer;
      if (!first_refusal) first_refusal = refusal;
      refused.insert(answer.parameters);
    } catch (const InputError&) {
      if (!first_refusal) throw;
      break;
    }
  }
  std::rethrow_exception(first_refusal);
}

LaunchCandidate LaunchPreparer::make_ready(const Answer& answer, bool with_winner) {
  const LaunchPlan& plan = answer.plan;
  const auto bound_scope = [&] {
    Scope scope(program_, answer.asked, query_.device, query_.values);
    scope.bind(answer.parameters);
    return scope;
  };
  const auto program = programs_.get(answer.program->source, plan.build());
  const bool has_new_program = program.use_count() == 2;  // Only the cache of programs has it too.
  ReadyLaunch launch{CheckedPlan(programs_, program, plan, plan.loops ? std::optional(bound_scope()) : std::nullopt)};
  if (std::ranges::any_of(program_.buffers, is_own_scratch)) add_own_scratch(bound_scope(), launch);
  return {std::move(launch), answer.parameters, with_winner ? std::optional(make_winner(answer)) : std::nullopt,
          has_new_program};
}

}  // namespace cltune
