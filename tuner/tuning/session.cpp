#include "tuning/session.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <exception>
#include <thread>

#include "core/values.hpp"
#include "db/reader.hpp"
#include "platform/host.hpp"
#include "search/strategy.hpp"
#include "space/lint.hpp"
#include "space/objective.hpp"
#include "tuning/advice.hpp"
#include "tuning/data_races.hpp"
#include "tuning/energy.hpp"
#include "tuning/finals.hpp"
#include "tuning/function_references.hpp"
#include "tuning/preflight.hpp"

namespace cltune {

Session::Session(Space space, RunOptions options, mpi::RankCoordinator* ranks)
    : options_(with_serial_callbacks(std::move(options))),
      space_(std::move(space)),
      devices_(options_, space_.language, /*one_queue=*/!space_.stream),
      ranks_(ranks) {
  check_search_options(options_.strategy, options_.budget, options_.time);
  if (options_.least_samples > 100'000) throw Diagnosed<InputError>({Option::least_samples, ": give at most 100,000"});
  attach_references(space_, options_.references);
  for (const auto& warning : warnings_about(space_)) options_.audience.warn(warning);
}

// Puts a lock around the caller's callbacks, which need not be thread-safe, since each group has its own thread.
RunOptions Session::with_serial_callbacks(RunOptions options) {
  const auto guard = [this](auto& function) {
    if (!function) return;
    function = [this, inner = std::move(function)](const auto&... arguments) {
      const std::lock_guard lock(callback_mutex_);
      inner(arguments...);
    };
  };
  guard(options.on_progress);
  guard(options.on_finals);
  guard(options.audience.note);
  guard(options.audience.warn);
  for (auto& reference : options.references) guard(reference.compute);
  return options;
}

void Session::start_runners(bool only_first) {
  if (!runners_.empty()) return;
  if (ranks_ != nullptr) {
    const mpi::Setup setup{options_.device,      options_.time_limits(), options_.cache,
                           options_.guard_bytes, options_.builders,      space_.language};
    const auto start_own = [&](const mpi::Setup&) {
      return devices_.start_rank_runner(ranks_->place().local_rank, ranks_->place().local_ranks);
    };
    runners_ = ranks_->start_runners(setup, start_own, Stop(options_.cancel), options_.audience);
  } else {
    std::vector<DeviceInfo> chosen = devices_.chosen();
    if (only_first) chosen.resize(1);
    runners_ = devices_.start_runners(chosen);
  }
  for (const auto& runner : runners_) {
    const auto alike = [&](const DeviceGroup& group) {
      return same_device(group.front()->info().device, runner->info().device);
    };
    const auto group = std::ranges::find_if(groups_, alike);
    (group != groups_.end() ? *group : groups_.emplace_back()).push_back(runner.get());
  }
}

Problem Session::problem_for_database(const Problem& sizes) {
  Problem problem = with_sizes(space_.problem, sizes, "sizes");
  if (options_.database.empty()) options_.database = db::default_path();
  return problem;
}

std::vector<RunReport> Session::tune(const Problem& sizes, const std::optional<std::string>& one_model_advice) {
  const Problem problem = problem_for_database(sizes);
  try {
    start_runners(/*only_first=*/false);
  } catch (const Interrupted&) {
    return {labelled({{.interrupted = true}}, problem, {})};
  }
  if (options_.widens) return {tune_and_widen(problem)};
  if (groups_.size() == 1) return {tune_group(problem, groups_.front(), devices_.sheet(), options_)};
  if (one_model_advice) throw InputError("the devices are of several models, " + *one_model_advice);
  return tune_side_by_side(problem);
}

RunReport Session::tune_and_widen(const Problem& problem) {
  constexpr int most_rounds = 12;
  if (groups_.size() > 1) throw InputError("--widen: the devices are of several models; choose one with --device");
  if (const auto cause = why_not_to_widen(space_)) throw InputError("--widen: " + *cause);
  RunOptions options = options_;
  RunReport report = tune_group(problem, groups_.front(), devices_.sheet(), options);
  options.force = false;
  for (int round = 0; round < most_rounds && !report.next_values.empty(); ++round) {
    if (!report.verified) {
      options.audience.warn("--widen needs a check that can fail, so the lists stay as they are");
      break;
    }
    auto lists = report.widened_lists;
    for (const auto& [name, value] : report.next_values) {
      const bool is_lower = number_of(value) < number_of(report.ranking.front().parameters.at(name));
      lists[name] = widen_list(space_, name, value, is_lower);
    }
    options.audience.note("Widening to " + to_text(report.next_values));
    RunReport next = tune_group(problem, groups_.front(), devices_.sheet(), options);
    if (next.interrupted && next.ranking.empty()) {
      report.interrupted = true;
      break;
    }
    const std::size_t measured = std::exchange(report, std::move(next)).measured;
    report.measured += measured;
    report.reused -= std::min(report.reused, measured);
    report.widened_lists = std::move(lists);
  }
  if (report.verified && !report.interrupted) {
    options.audience.note(
        report.next_values.empty()
            ? "No list is widened further: at no end do the scores still fall towards a value that the "
              "space and the device allow."
            : fmt::format("Widening ends at its limit of {} rounds.", most_rounds));
  }
  return report;
}

std::vector<RangeReport> Session::tune_ranges(const SizeRanges& ranges, const Problem& sizes) {
  if (options_.widens) throw InputError("--widen takes single sizes; widen the lists first, and then tune the range");
  const Problem problem = problem_for_database(sizes);
  start_runners(/*only_first=*/false);
  std::vector<RangeReport> reports;
  for (const DeviceGroup& group : groups_) {
    const auto tune = [&](const Problem& at, const RunOptions& options, const Shortlist& shortlist) {
      return tune_group(at, group, devices_.sheet(), options, shortlist);
    };
    reports.push_back(tune_range(space_, group.front()->info().device, ranges, problem, options_, tune));
    if (reports.back().interrupted) break;
  }
  return reports;
}

RunReport Session::tune_group(const Problem& problem, const DeviceGroup& group, TimeSheet& sheet, RunOptions options,
                              const Shortlist& shortlist) const {
  if (options.on_progress) {
    options.on_progress = [&](Progress progress) {
      progress.device = group.front()->info().device.name;
      progress.problem = problem;
      progress.models = groups_.size();
      options_.on_progress(progress);
    };
  }
  RunReport report{{.interrupted = true}};
  try {
    report = tune_problem(space_, problem, options, group, sheet, shortlist);
  } catch (const Interrupted&) {
    // Nothing was measured yet.
  }
  report.time_spent = sheet.take();
  return labelled(std::move(report), problem, group);
}

// A group that cannot take the problem, or whose devices all break, does not stop the others.
std::vector<RunReport> Session::tune_side_by_side(const Problem& problem) const {
  std::vector<RunReport> reports(groups_.size());
  std::vector<std::exception_ptr> errors(groups_.size());
  const auto attempt = [&](std::size_t k) {
    try {
      TimeSheet sheet;
      reports[k] = tune_group(problem, groups_[k], sheet, options_);
    } catch (...) {
      errors[k] = std::current_exception();
    }
  };
  // Builds for this machine's GPUs would disturb the timing on its CPU, so CPU devices are tuned afterwards.
  for (const bool on_the_host : {false, true}) {
    std::vector<std::jthread> threads;
    for (std::size_t k = 0; k < groups_.size(); ++k) {
      if (on_the_host == (ranks_ == nullptr && shares_cores(groups_[k].front()->info().device.type)))
        threads.emplace_back(attempt, k);
    }
  }
  if (std::ranges::count(errors, nullptr) == 0) std::rethrow_exception(errors.front());
  for (std::size_t k = 0; k < groups_.size(); ++k) {
    try {
      if (errors[k]) std::rethrow_exception(errors[k]);
    } catch (const InputError& error) {
      reports[k] = labelled({{.error = diagnostic_of(error).render(options_.audience.front_end)}}, problem, groups_[k]);
    } catch (const DeviceError& error) {
      reports[k] = labelled({{.error = diagnostic_of(error).render(options_.audience.front_end)}}, problem, groups_[k]);
    }
  }
  return reports;
}

RunReport Session::labelled(RunReport report, const Problem& problem, const DeviceGroup& group) const {
  report.space = space_.name;
  report.problem = problem;
  report.cache = options_.cache;
  report.database = options_.database;
  if (report.measured + report.reused == 0) report.verified = space_.verified();
  if (space_.objective) report.objective = space_.objective->text;
  if (!group.empty()) {
    report.device = group.front()->info().device.name;
    report.devices = group.size();
  }
  return report;
}

const DeviceInfo& Session::first_device() {
  start_runners(/*only_first=*/true);
  return runners_.front()->info().device;
}

Scheduler Session::scheduler_on_first_device(const Domain& domain) {
  return {space_,
          domain.scope().problem(),
          {runners_.front().get()},
          devices_.sheet(),
          scheduler_settings(options_, baseline_of(domain, Enumeration(domain)))};
}

ComparisonResult Session::compare(const Problem& sizes, const std::string& other_database) {
  const Problem problem = problem_for_database(sizes);
  const Domain domain(Scope(space_, problem, first_device()), Stop(options_.cancel));
  Scheduler scheduler = scheduler_on_first_device(domain);
  return compare_winners(domain, first_device(), scheduler, options_, other_database);
}

Trial Session::try_configuration(const Problem& sizes, const std::function<Parameters(const Domain&)>& choose,
                                 bool wants_code) {
  const Problem problem = with_sizes(space_.problem, sizes, "sizes");
  const DeviceInfo& device = first_device();
  const Domain domain(Scope(space_, problem, device), Stop(options_.cancel));
  const Parameters parameters = choose(domain);
  Scope scope = domain.scope();
  if (const Formula* broken = scope.broken_constraint(parameters)) scope.fail(*broken, "this constraint is not met");
  scope.bind(parameters);
  Trial trial{parameters, device, make_plan(scope, space_.test), workload_of(scope)};
  if (const auto cause = too_large(space_, trial.plan, device, available_host_memory()))
    throw InputError(space_.path + ": " + *cause);
  options_.audience.note(fmt::format("Trying {}{} on {}", space_.name, problem.empty() ? "" : " at " + to_text(problem),
                                     describe(device)));

  Scheduler scheduler = scheduler_on_first_device(domain);
  if (space_.generator) trial.plan.options = scheduler.plan(parameters).plan.options;
  if (JobFactory::Planned planned = scheduler.plan(parameters); wants_code && !planned.failure)
    trial.code = scheduler.await({Task::compile, planned.scope.program().source, planned.plan}, {}).code;
  trial.outcome = scheduler.verify(parameters, problem);
  if (trial.outcome.failure()) return trial;
  scheduler.submit(parameters);
  scheduler.end_submissions();
  Ending ending = scheduler.next(std::nullopt).ending;
  if (const auto* fault = std::get_if<EnvironmentFault>(&ending)) throw DeviceError(fault->cause);
  // Keep what the single verified launch printed, rather than the same text repeated for every sample.
  std::get<Outcome>(ending).printed = std::move(trial.outcome.printed);
  trial.outcome = std::get<Outcome>(std::move(ending));
  if (!trial.outcome.failure()) verify_other_sizes(scope, scheduler, parameters, trial.outcome);
  add_energy(scheduler, space_, parameters, finals_energy_window, trial.outcome);
  if (const auto settings = race_settings(options_, device, parameters); settings && !trial.outcome.failure()) {
    const RaceFindings findings = look_for_races(scheduler, {domain.scope(), parameters}, *settings);
    if (findings.failure) trial.outcome.verdict = *findings.failure;
    trial.race_check = findings.check;
  }
  if (trial.outcome.failure()) return trial;
  trial.metrics = other_metrics_of(trial.outcome);
  if (space_.objective)
    trial.metrics.objective = objective_of(scope, estimate_median(trial.outcome.times_ms()).median, trial.metrics);
  return trial;
}

}  // namespace cltune
