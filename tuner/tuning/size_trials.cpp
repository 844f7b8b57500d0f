#include "tuning/size_trials.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "core/values.hpp"
#include "space/awkward_problem.hpp"

namespace cltune {
namespace {

// A trial can need a build, or run into the time-out. The finalists that are left over are tried by a later run.
constexpr std::chrono::seconds time_after_a_pass{1};
constexpr std::chrono::seconds time_without_a_pass{30};

// Sets the trial's failure, if it has one. Returns false if the device cannot take the launch, which shows nothing.
bool run_size_trial(Scheduler& scheduler, db::SizeTrial& trial) {
  try {
    const Outcome outcome = scheduler.verify(trial.parameters, trial.problem);
    if (const Failure* failure = outcome.failure())
      trial.failure = keyword(failure->status) + ": " + failure->detail.substr(0, failure->detail.find('\n'));
    return outcome.status() != Status::unfit;
  } catch (const InputError& error) {
    const std::string_view cause = error.what();
    trial.failure = fmt::format("it cannot be checked: {}", cause.substr(0, cause.find('\n')));
    return true;
  }
}

std::optional<db::SizeTrial> stored_trial(const db::RunWriter& writer, const db::SizeTrial& wanted) {
  for (auto& trial : writer.reader().size_trials(wanted.configuration)) {
    if (trial.device == writer.key().device && trial.problem == wanted.problem) return std::move(trial);
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> try_awkward_sizes(RunResults& results, Scheduler& scheduler, const Standings& standings) {
  const Scope& scope = results.domain().scope();
  const Space& space = scope.space();
  if (!space.verified() || !space.check_at.empty() || !scales_by_itself(space)) return std::nullopt;
  db::RunWriter& writer = results.writer();
  const auto began = std::chrono::steady_clock::now();
  std::vector<db::SizeTrial> made;
  std::vector<db::SizeTrial> failed;
  bool any_passed = false;
  for (const auto& standing : standings) {
    const Parameters parameters = results.domain().parameters_of(standing.configuration);
    const auto problem = awkward_problem(scope, parameters);
    const auto configuration = writer.reader().configuration(writer.key().space, parameters);
    if (!problem || !configuration) continue;
    db::SizeTrial trial{.parameters = parameters, .problem = *problem, .configuration = *configuration};
    if (auto stored = stored_trial(writer, trial)) {
      trial = std::move(*stored);
    } else {
      if (std::chrono::steady_clock::now() - began > (any_passed ? time_after_a_pass : time_without_a_pass)) continue;
      if (!run_size_trial(scheduler, trial)) continue;
      made.push_back(trial);
    }
    any_passed |= !trial.failure;
    if (trial.failure) failed.push_back(std::move(trial));
  }
  writer.record_size_trials(made);
  if (failed.empty()) return std::nullopt;
  const db::SizeTrial& first = failed.front();
  const bool is_winner = first.parameters == results.domain().parameters_of(standings.front().configuration);
  return fmt::format(
      "{} {} is right at {}, but fails at {}{}: {}\nAt other sizes, look-ups {}. Mend the kernel's bounds checks, or "
      "add "
      "a constraint on the sizes.",
      is_winner ? "the winner" : "the finalist", to_text(first.parameters), to_text(scope.problem()),
      to_text(first.problem), failed.size() > 1 ? fmt::format(" ({} finalists fail)", failed.size()) : "",
      first.failure.value_or(""), any_passed ? "prefer a finalist that passed" : "say that their answer is unverified");
}

}  // namespace cltune
