#include "tuning/local_evaluator.hpp"

#include <utility>

#include "stats/summary.hpp"

namespace cltune {

LocalEvaluator::LocalEvaluator(const Space& space, Problem problem, const LocalDevice& device, Parameters baseline)
    : problem_(std::move(problem)),
      device_(device),
      maker_(space, device.info, std::move(baseline), device.worker_settings,
             [this](const Work& work) { return screener_.run(work); }),
      screener_(device, space.source) {}

Width LocalEvaluator::width() const { return width_for(device_.builders.most(device_.info.type)); }

void LocalEvaluator::submit(const Parameters& parameters) {
  WorkMaker::Planned planned = maker_.plan(parameters, problem_);
  if (planned.failure) return unfit_.push_back({parameters, {std::move(planned.failure)}});
  queued_[++tickets_] = parameters;
  screener_.submit(tickets_, std::move(planned.plan.options),
                   [this, parameters] { return maker_.make(Task::screen, maker_.plan(parameters, problem_)); });
}

Evaluator::Screened LocalEvaluator::next(std::optional<double> best_ms) {
  if (!unfit_.empty()) {
    Screened screened = std::move(unfit_.front());
    unfit_.pop_front();
    return screened;
  }
  if (std::exchange(first_, false)) {
    // The first inputs and references take long, and meanwhile the workers can start and build.
    screener_.staff();
    maker_.make(Task::screen, maker_.plan(queued_.begin()->second, problem_));
  }
  auto [ticket, outcome] = screener_.next(best_ms);
  note_activity(device_.worker_settings.sheet, "planning");

  // The device gets its next job before this result is stored, unless it shares the host's cores, or this is a new
  // leader, which is vetted first and changes the time to beat.
  const bool leads = !outcome.failure && (!best_ms || summarise(outcome.samples_ms).median < *best_ms);
  if (device_.info.type == DeviceType::gpu && !outcome.failure && !leads) screener_.prefetch(best_ms);
  return {std::move(queued_.extract(ticket).mapped()), std::move(outcome)};
}

void LocalEvaluator::end_screening() {
  screener_.end();
  queued_.clear();
  unfit_.clear();
}

Outcome LocalEvaluator::verify(const Parameters& parameters, const Problem& problem) {
  return run(Task::verify, parameters, problem);
}

Outcome LocalEvaluator::sample(const Parameters& parameters) { return run(Task::sample, parameters, problem_); }

Outcome LocalEvaluator::run(Task task, const Parameters& parameters, const Problem& problem) {
  const WorkMaker::Planned planned = maker_.plan(parameters, problem);
  if (planned.failure) return {planned.failure};
  Outcome outcome = screener_.run(maker_.make(task, planned));
  note_activity(device_.worker_settings.sheet, "planning");
  return outcome;
}

}  // namespace cltune
