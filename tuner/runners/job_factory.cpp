#include "runners/job_factory.hpp"

#include <fmt/core.h>

#include <algorithm>

#include <cltune/error.hpp>

#include "space/domain.hpp"
#include "space/fingerprint.hpp"
#include "space/plan/planner.hpp"

namespace cltune {
namespace {

constexpr std::chrono::duration<double> least_command_limit{600};

}  // namespace

JobFactory::JobFactory(const Space& space, DeviceInfo device, Parameters baseline,
                       std::chrono::duration<double> timeout, Stop stop, Produce produce)
    : space_(space),
      device_(std::move(device)),
      baseline_(std::move(baseline)),
      produce_(std::move(produce)),
      limits_{std::max(timeout, least_command_limit), stop},
      host_data_([this](const auto&... arguments) { run_reference(arguments...); }, limits_) {}

Scope JobFactory::with_own_source(const Scope& scope) {
  const SourceGenerator& generator = space_.generator.value();
  const std::string key = scope.describe(generator.reads());
  if (!generated_.contains(key)) {
    const std::string source = generate_source(scope.for_program(space_), generator, space_.test, limits_);
    generated_.emplace(key, with_source(space_, source));
  }
  return scope.for_program(generated_.at(key));
}

JobFactory::Planned JobFactory::plan(const Space& space, const Parameters& parameters, const Problem& problem) {
  Planned planned{Scope(space, problem, device_), &space.test};
  Status status = Status::unfit;
  try {
    planned.scope.bind(parameters);
    status = Status::build_failed;
    if (space.generator) planned.scope = with_own_source(planned.scope);
    status = Status::unfit;
    planned.plan = make_plan(planned.scope, space.test);
    if (space.source == space_.source) twins_.share_build(planned.plan);
    if (auto cause = why_unfit(planned.plan, device_.limits)) planned.failure = {Status::unfit, Phase::plan, *cause};
  } catch (const InputError& error) {
    // The preflight plans only some configurations of a large space. An error that it missed must not end the run.
    planned.failure = {status, Phase::plan, error.what()};
  }
  return planned;
}

JobWithData JobFactory::job_for(Task task, Planned& planned, std::optional<double> best_ms) {
  LaunchPlan& plan = planned.plan;
  JobData data = host_data_.for_plan(planned.scope, *planned.test, plan);
  for (std::size_t k = 0; k < plan.checks.size(); ++k) {
    const std::vector<bool>& parts = data.expected[k]->complex_parts;
    if (!parts.empty()) plan.checks[k].compare_as_complex(plan.buffers[plan.checks[k].buffer], parts);
  }
  return {{task, planned.scope.program().source, plan, best_ms}, std::move(data)};
}

void JobFactory::run_reference(const Scope& scope, const CheckSpec& check, std::size_t checked, const JobData& data) {
  const auto& reference = std::get<KernelReference>(check.reference);
  // Use the baseline's parameters, so that every configuration has the same reference, except for the parameters that
  // the buffers depend on.
  Scope bound = scope;
  if (const Parameters baseline = reference.baseline.value_or(baseline_); admits(scope, baseline)) {
    bound.bind(baseline);
    for (const std::size_t slot : buffer_reads(space_)) {
      if (space_.slots.is_parameter(slot)) bound.set(slot, scope.values()[slot]);
    }
    bound.evaluate_variables();
  }
  if (space_.generator) bound = with_own_source(bound);
  const Job job{Task::produce,
                reference.source_files.empty() ? bound.program().source : reference.source,
                make_reference_plan(bound, reference),
                std::nullopt,
                checked,
                check.first.has_value()};
  const auto cause = why_unfit(job.plan, device_.limits);
  const Outcome outcome = cause ? Outcome{Failure{Status::unfit, Phase::plan, *cause}} : produce_(job, data);
  const Failure* failure = outcome.failure();
  if (!failure) return;
  throw InputError(fmt::format(
      "{}: the reference failed{} ({}): {}{}{}{}", reference.place,
      job.plan.options.empty() ? "" : " with the options '" + job.plan.options + "'", keyword(failure->status),
      failure->detail,
      failure->status == Status::timed_out && failure->phase != Phase::build ? ", or tune a smaller problem" : "",
      failure->log.empty() ? "" : "\n", failure->log));
}

}  // namespace cltune
