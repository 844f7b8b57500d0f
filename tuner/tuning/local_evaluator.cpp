#include "tuning/local_evaluator.hpp"

#include <fmt/core.h>

#include <algorithm>

#include <cltune/error.hpp>

#include "base/parallel.hpp"
#include "search/feed.hpp"
#include "space/analysis.hpp"
#include "space/domain.hpp"
#include "space/planner.hpp"
#include "stats/summary.hpp"

namespace cltune {
namespace {

constexpr std::chrono::duration<double> least_command_limit{600};

void begin(const LocalDevice& device, std::string_view activity) {
  if (device.worker_settings.sheet != nullptr) device.worker_settings.sheet->begin(activity);
}

}  // namespace

LocalEvaluator::LocalEvaluator(const Space& space, Problem problem, const LocalDevice& device, Parameters baseline)
    : space_(space),
      problem_(std::move(problem)),
      device_(device),
      baseline_(std::move(baseline)),
      host_data_([this](const auto&... arguments) { run_reference(arguments...); },
                 std::max(device.worker_settings.timeout, least_command_limit), device.worker_settings.stop),
      pool_(device.worker_settings, device.info, device.settings, space.source, device.builders) {}

LocalEvaluator::~LocalEvaluator() {
  if (begun_) device_.worker->discard();  // Its answer must not be taken for that of a later job.
}

LocalEvaluator::Planned LocalEvaluator::plan(const Parameters& parameters, const Problem& problem) const {
  Planned planned{Scope(space_, problem, device_.info)};
  try {
    planned.scope.bind(parameters);
    planned.plan = make_plan(planned.scope);
    if (auto cause = misfit(planned.plan, device_.info.limits)) planned.failure = {Status::unfit, Phase::plan, *cause};
  } catch (const InputError& error) {
    // The checks before a run try only some configurations of a large space. One that they missed must not end it.
    planned.failure = {Status::unfit, Phase::plan, error.what()};
  }
  return planned;
}

std::size_t LocalEvaluator::width() const {
  return width_for(device_.builders.value_or(most_builders(usable_cores(), device_.info.type)));
}

void LocalEvaluator::submit(const Parameters& parameters) {
  Planned planned = plan(parameters, problem_);
  if (planned.failure) {
    unfit_.push_back({parameters, {std::move(planned.failure)}});
    return;
  }
  pool_.request(planned.plan.options);
  queued_.push_back(parameters);
  queued_options_.push_back(std::move(planned.plan.options));
}

Evaluator::Screened LocalEvaluator::next(std::optional<double> best_ms) {
  if (!unfit_.empty()) {
    Screened screened = std::move(unfit_.front());
    unfit_.erase(unfit_.begin());
    return screened;
  }
  if (!begun_) {
    pool_.staff();
    // The first inputs and references take long, and meanwhile the workers can start and build.
    if (std::exchange(first_, false)) data_for(plan(queued_.front(), problem_));
    device_.worker->await_open();
    begin(device_, "building");
    begin_screening(pool_.choose(queued_options_), best_ms);
  }
  const Begun begun = *std::exchange(begun_, std::nullopt);
  Screened screened{begun.parameters, begun.choice.failure ? Outcome{begun.choice.failure} : device_.worker->finish()};
  begin(device_, "planning");
  if (begun.choice.unbuilt) pool_.observe(screened.outcome.build_ms);
  screened.outcome.build_ms += begun.choice.build_ms;

  // The device gets its next job before this result is stored, unless it shares the host's cores, or this is a new
  // leader, which is vetted first and changes the time to beat.
  const Outcome& outcome = screened.outcome;
  const bool leads = !outcome.failure && (!best_ms || summarise(outcome.samples_ms).median < *best_ms);
  if (device_.info.type == DeviceType::gpu && !outcome.failure && !leads && unfit_.empty()) {
    pool_.staff();
    if (const auto choice = pool_.choose_built(queued_options_)) begin_screening(*choice, best_ms);
  }
  return screened;
}

void LocalEvaluator::begin_screening(const BuildPool::Choice& choice, std::optional<double> best_ms) {
  Begun begun{std::move(queued_[choice.index]), choice, {}};
  queued_.erase(queued_.begin() + static_cast<std::ptrdiff_t>(choice.index));
  queued_options_.erase(queued_options_.begin() + static_cast<std::ptrdiff_t>(choice.index));
  if (!choice.failure) {
    const Planned planned = plan(begun.parameters, problem_);
    begun.data = data_for(planned);
    device_.worker->begin({Task::screen, space_.source, planned.plan, best_ms}, begun.data, host_data_.live_arrays());
  }
  begun_ = std::move(begun);
}

void LocalEvaluator::end_screening() {
  if (const auto begun = std::exchange(begun_, std::nullopt); begun && !begun->choice.failure) device_.worker->finish();
  queued_.clear();
  queued_options_.clear();
  unfit_.clear();
  pool_.dismiss();
}

Outcome LocalEvaluator::verify(const Parameters& parameters, const Problem& problem) {
  return run(Task::verify, plan(parameters, problem));
}

Outcome LocalEvaluator::sample(const Parameters& parameters) {
  // A driver that is tearing a builder's context down is not at rest.
  begin(device_, "ending the builders");
  pool_.await_dismissed();
  return run(Task::sample, plan(parameters, problem_));
}

JobData LocalEvaluator::data_for(const Planned& planned) {
  begin(device_, "inputs and references");
  return host_data_.for_plan(planned.scope, planned.plan);
}

Outcome LocalEvaluator::run(Task task, const Planned& planned) {
  if (planned.failure) return {planned.failure};
  const JobData data = data_for(planned);
  Outcome outcome = device_.worker->run({task, space_.source, planned.plan}, data, host_data_.live_arrays());
  begin(device_, "planning");
  return outcome;
}

void LocalEvaluator::run_reference(const Scope& scope, const KernelReference& reference, std::size_t checked,
                                   const JobData& data) {
  // The baseline's values, so that the reference is the same for all, but this configuration's buffers.
  Scope bound = scope;
  if (admits(scope, baseline_)) {
    bound.bind(baseline_);
    for (const std::size_t slot : buffer_reads(space_)) {
      if (space_.slots.is_parameter(slot)) bound.set(slot, scope.values()[slot]);
    }
    bound.work_out_variables();
  }
  const Job job{Task::produce, reference.source_files.empty() ? space_.source : reference.source,
                make_reference_plan(bound, reference), std::nullopt, checked};
  std::optional<Failure> failure;
  if (const auto cause = misfit(job.plan, device_.info.limits)) {
    failure = {Status::unfit, Phase::plan, *cause};
  } else {
    failure = device_.worker->run(job, data, host_data_.live_arrays()).failure;
  }
  if (!failure) return;
  throw InputError(fmt::format("{}: the reference failed with the options '{}' ({}): {}{}{}", reference.place,
                               job.plan.options, keyword(failure->status), failure->detail,
                               failure->log.empty() ? "" : "\n", failure->log));
}

}  // namespace cltune
