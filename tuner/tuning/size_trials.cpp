#include "tuning/size_trials.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <ranges>

#include "core/values.hpp"
#include "space/awkward_problem.hpp"
#include "support/text.hpp"

namespace cltune {
namespace {

// A trial can need a build, or run into the time-out. The finalists that are left over are tried by a later run.
constexpr std::chrono::seconds time_after_a_pass{1};
constexpr std::chrono::seconds time_without_a_pass{30};

// Where a configuration stands in for the reference, a tail that all of them skip would go unnoticed. So an output
// whose last values must all change at the tuned problem must change to its end at another. One byte can stay so by
// chance.
std::vector<std::size_t> outputs_changed_to_the_end(const LaunchPlan& plan, const JobData& data) {
  constexpr std::uint64_t last_values = 64;
  std::vector<std::size_t> outputs;
  for (std::size_t k = 0; k < plan.checks.size(); ++k) {
    const CheckPlan& check = plan.checks[k];
    const BufferPlan& buffer = plan.buffers[check.buffer];
    if (check.reduce || check.partial || check.verify_command || size_of(buffer.type.scalar) == 1) continue;
    const auto& initial = data.initial[check.buffer];
    bool all_change = !initial || (!check.unordered && buffer.size >= last_values);
    for (std::uint64_t back = 1; initial && all_change && back <= last_values; ++back) {
      const std::uint64_t place = buffer.scalars() - back * buffer.type.slots();
      all_change = bits_at(initial->view(), place) != bits_at(data.expected[k]->view(), place);
    }
    if (all_change) outputs.push_back(check.buffer);
  }
  return outputs;
}

std::optional<db::SizeTrial> trial_of(const Outcome& outcome, const Problem& problem, Occasion occasion) {
  if (outcome.status() == Status::unfit) return std::nullopt;
  const Failure* failure = outcome.failure();
  return db::SizeTrial{problem, occasion, outcome.status(), failure != nullptr ? first_line(failure->detail) : ""};
}

// Gives nothing if the device cannot take the launch, or if not even its inputs can be made there, since that shows
// nothing.
std::optional<db::SizeTrial> launch_trial(Scheduler& scheduler, Space space, const Parameters& parameters,
                                          const Problem& problem) {
  for (;;) {
    try {
      return trial_of(scheduler.verify(space, parameters, problem), problem, trial_occasion(space.test));
    } catch (const InputError&) {
      // A reference that fails at this size leaves the guard bytes and the poison.
      if (space.test.checks.empty()) return std::nullopt;
      space.test.checks.clear();
    }
  }
}

// Launches one configuration at awkward problems. The arguments must outlive it.
class TrialLauncher {
 public:
  TrialLauncher(Scheduler& scheduler, const Scope& scope, const Parameters& parameters, const Parameters& baseline)
      : scheduler_(scheduler),
        scope_(scope),
        parameters_(parameters),
        space_(with_scaling_test(scheduler.space(), scope, parameters, baseline)) {}

  std::optional<db::SizeTrial> launch_at(const Problem& problem) {
    if (auto trial = launch_with_own_references(problem)) return trial;
    // Where one size gives the grid and an equal one the output's length, the end is written only while they are equal.
    const Problem ordered = in_tuned_order(problem, scope_.problem());
    if (space_.test.data_problem && admits(scope_.program(), ordered, scheduler_.device(), parameters_) &&
        !changed_to_the_end().empty()) {
      Space to_the_end = space_;
      to_the_end.test.changed_to_the_end = changed_to_the_end();
      auto trial = launch_trial(scheduler_, std::move(to_the_end), parameters_, ordered);
      if (ordered == problem || (trial && trial->status != Status::ok)) return trial;
    }
    return launch_trial(scheduler_, space_, parameters_, problem);
  }

 private:
  // An application's own reference is a better judge than the default configuration, which may be the wrong one.
  std::optional<db::SizeTrial> launch_with_own_references(const Problem& problem) try {
    const Space& space = scheduler_.space();
    if (!space.in_memory || !space.in_memory->makes_other_problems) return std::nullopt;
    return trial_of(scheduler_.verify(parameters_, problem), problem, Occasion::cut_data);
  } catch (const InputError&) {
    return std::nullopt;
  }

  // It needs the tuned problem's references, which a run that reuses all its trials never makes.
  const std::vector<std::size_t>& changed_to_the_end() {
    if (changed_to_the_end_) return *changed_to_the_end_;
    JobFactory::Planned planned = scheduler_.plan(parameters_);
    const auto [job, data] = scheduler_.job_for(Task::verify, planned);
    return changed_to_the_end_.emplace(outputs_changed_to_the_end(job.plan, data));
  }

  Scheduler& scheduler_;
  const Scope& scope_;
  const Parameters& parameters_;
  const Space space_;
  std::optional<std::vector<std::size_t>> changed_to_the_end_;
};

// The finalists, and then the runners-up, which a look-up falls back on where the finalists are invalid or refuted.
std::vector<ValueIndices> in_serving_order(const RunResults& results, const std::vector<Finalist>& finalists) {
  std::vector<ValueIndices> order;
  order.reserve(finalists.size());
  for (const auto& finalist : finalists) order.push_back(finalist.configuration);
  if (order.empty()) return order;
  const std::set<ValueIndices> in_finals(order.begin(), order.end());
  for (auto& configuration : results.ranked()) {
    if (order.size() < db::most_runners_up && !in_finals.contains(configuration))
      order.push_back(std::move(configuration));
  }
  return order;
}

// A look-up serves nothing that is not known to be right at the check_at problems.
bool passes_check_at(RunResults& results, Scheduler& scheduler, const ValueIndices& configuration) {
  if (results.entries().at(configuration).passed_check_at) return true;
  Outcome outcome;
  verify_other_sizes(results.domain().scope(), scheduler, results.domain().parameters_of(configuration), outcome);
  outcome.failure() ? results.reject(configuration, outcome) : results.mark_passed_check_at(configuration);
  return !outcome.failure();
}

class SizeTrials {
 public:
  SizeTrials(RunResults& results, Scheduler& scheduler, bool force, Parameters baseline)
      : scope_(results.domain().scope()),
        writer_(results.writer()),
        scheduler_(scheduler),
        limits_(results.limits()),
        force_(force),
        baseline_(std::move(baseline)) {}

  bool is_late() const {
    return std::chrono::steady_clock::now() - began_ > (passed_.empty() ? time_without_a_pass : time_after_a_pass);
  }

  // A runner-up is worth a trial if it is valid where none that has passed is. While all faster ones have failed, it is
  // worth one if it has a value that none of them has, since the fault may lie in code that the value replaces.
  bool needs(const Parameters& runner_up, double score) const {
    const auto is_new = [&](const auto& value) {
      return std::ranges::none_of(failed_, [&](const auto& one) { return one.first.at(value.first) == value.second; });
    };
    if (!failed_.empty() && score < best_passed_score_ && std::ranges::any_of(runner_up, is_new)) return true;
    if (passed_.empty() || scope_.program().constraints.empty()) return false;
    const std::vector<Problem> problems = awkward_problems(scope_, runner_up);
    if (problems.empty()) return false;
    const Scope there = scope_.at(problems.front());
    return std::ranges::none_of(passed_, [&](const Parameters& faster) { return admits(there, faster); });
  }

  // A configuration gets all its trials or none, since a pass in the first would vouch for the others' problems.
  // `look_for_races` is called if it is the first that would be served at some other size.
  void make(const Parameters& parameters, double score, const std::function<const RaceFindings&()>& look_for_races) {
    TrialLauncher launcher(scheduler_, scope_, parameters, baseline_);
    const bool may_launch = !is_late();
    bool has_passed = false;
    for (const Problem& problem : awkward_problems(scope_, parameters)) {
      const auto trial = trial_at(parameters, problem, may_launch ? &launcher : nullptr);
      has_passed |= trial && trial->status == Status::ok;
      if (!trial || trial->status == Status::ok) continue;
      has_passed &= changes_a_small_size(scope_.problem(), problem);
      failed_.emplace_back(parameters, *trial);
      break;
    }
    if (has_passed &&
        (passed_.empty() || (!failed_.empty() && score < best_passed_score_) || needs(parameters, score))) {
      const RaceFindings& findings = look_for_races();
      if (findings.failed_trial) to_store_.push_back(failed_.emplace_back(parameters, *findings.failed_trial));
      has_passed = !findings.failure && !findings.failed_trial;
    }
    if (!has_passed) return;
    passed_.push_back(parameters);
    best_passed_score_ = std::min(best_passed_score_, score);
  }

  std::optional<std::string> finish(const Parameters& winner) {
    writer_.record_size_trials(to_store_);
    if (failed_.empty()) return std::nullopt;
    const auto& [parameters, trial] = failed_.front();
    return fmt::format(
        "{}{}{} is right at {}, but fails at {}{}: {}: {}\nAt such sizes, look-ups {}. Mend the kernel's indices and "
        "bounds checks, or add a constraint on the sizes.{}",
        parameters == winner ? "the winner" : "the runner-up", parameters.empty() ? "" : " ", to_text(parameters),
        to_text(scope_.problem()), to_text(trial.problem),
        failed_.size() > 1 ? fmt::format(" ({} configurations fail)", failed_.size()) : "", keyword(trial.status),
        trial.detail, passed_.empty() ? "give nothing" : "give only a configuration that passed",
        trial.kind == Occasion::cut_data
            ? " The trial ran on this problem's data, cut to fit; if that is unfair, list a "
              "size that has data of its own in `check_at`."
            : "");
  }

 private:
  // The earlier trials that can stand in for one at `problem`, and this tuning's own pass.
  Evidence earlier_trials(const Parameters& parameters, const Problem& problem) {
    Evidence evidence = stored_.of(parameters);
    const auto is_much_larger = [&](const auto& size) {
      return problem.contains(size.first) && size.second / 2 > problem.at(size.first);
    };
    std::erase_if(evidence.passes, [&](const auto& entry) {
      const Verdict& pass = entry.second;
      if (!pass.is_chosen_by_cltune()) return pass.occasion != Occasion::tuning || pass.tuning != writer_.tuning();
      return pass.has_old_check || !is_here(pass) || std::ranges::any_of(pass.problem, is_much_larger);
    });
    std::erase_if(evidence.failures, [&](const Verdict& failure) {
      return !failure.is_chosen_by_cltune() ||
             changes_a_small_size(failure.tuned, failure.problem) != changes_a_small_size(scope_.problem(), problem);
    });
    return evidence;
  }

  // Without a launcher, only an earlier trial can answer.
  std::optional<db::SizeTrial> trial_at(const Parameters& parameters, const Problem& problem, TrialLauncher* launcher) {
    const Evidence evidence = earlier_trials(parameters, problem);
    const auto [known, failure] = standing(evidence, {}, writer_.device(), problem);
    if (failure != nullptr && !deserves_another_try(*failure)) return reuse(parameters, *failure);
    if (known == Standing::verified) {
      for (const auto& pass : evidence.passes) reuse(parameters, pass.second);
      return db::SizeTrial();
    }
    if (launcher == nullptr) return std::nullopt;
    auto trial = launcher->launch_at(failure != nullptr ? failure->problem : problem);
    if (trial) to_store_.emplace_back(parameters, *trial);
    return trial;
  }

  bool deserves_another_try(const Verdict& failure) const {
    return !is_wrong_output(failure.status) && is_here(failure) &&
           (force_ || failure.driver != writer_.device().driver ||
            (failure.status == Status::timed_out && limits_.exceeds(TimeLimits::Seconds(failure.timeout_s))));
  }

  db::SizeTrial reuse(const Parameters& parameters, const Verdict& earlier) {
    db::SizeTrial trial{earlier.problem, earlier.occasion, earlier.status, earlier.detail};
    const auto is_own_copy = [&](const Verdict& other) {
      return other.tuning == writer_.tuning() && other.problem == earlier.problem && other.status == earlier.status;
    };
    const Evidence& all = stored_.of(parameters);
    if (is_here(earlier) && std::ranges::none_of(all.failures, is_own_copy) &&
        std::ranges::none_of(all.passes | std::views::values, is_own_copy))
      to_store_.emplace_back(parameters, trial);
    return trial;
  }

  bool is_here(const Verdict& verdict) const { return same_product(verdict.device, writer_.device().name); }

  const Scope& scope_;
  db::RunWriter& writer_;
  Scheduler& scheduler_;
  const TimeLimits limits_;
  const bool force_;
  const Parameters baseline_;
  db::EvidenceReader stored_ = writer_.evidence();
  const std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  std::vector<std::pair<Parameters, db::SizeTrial>> to_store_;
  std::vector<std::pair<Parameters, db::SizeTrial>> failed_;
  std::vector<Parameters> passed_;
  double best_passed_score_ = HUGE_VAL;
};

}  // namespace

std::optional<std::string> try_awkward_sizes(RunResults& results, Scheduler& scheduler, WinnerCheck& check,
                                             const std::vector<Finalist>& finalists, bool force, bool only_the_winner) {
  const Domain& domain = results.domain();
  std::vector<ValueIndices> order = in_serving_order(results, finalists);
  if (order.empty()) return std::nullopt;
  if (only_the_winner) order.resize(1);
  // Where the references do not scale, the default's output stands in for them, unless the default has failed.
  const auto given = domain.default_configuration();
  SizeTrials trials(results, scheduler, force,
                    domain.parameters_of(given && results.may_win(*given) ? *given : order.front()));
  for (std::size_t k = 0; k < order.size() && (k < finalists.size() || !trials.is_late()); ++k) {
    const Parameters parameters = domain.parameters_of(order[k]);
    const double score = results.entries().at(order[k]).score;
    if (k >= finalists.size() && !(trials.needs(parameters, score) && passes_check_at(results, scheduler, order[k])))
      continue;
    trials.make(parameters, score, [&]() -> const RaceFindings& {
      return check.findings(order[k], WinnerCheck::Launching::only_if_watched);
    });
  }
  return trials.finish(domain.parameters_of(order.front()));
}

}  // namespace cltune
