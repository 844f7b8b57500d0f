#include "library/session.hpp"

#include <algorithm>
#include <exception>
#include <thread>

#include "db/reader.hpp"
#include "library/host_reference.hpp"
#include "search/strategy.hpp"
#include "space/oversights.hpp"
#include "tuning/local_evaluator.hpp"
#include "tuning/team_evaluator.hpp"

namespace cltune {
namespace {

TunerOptions checked(TunerOptions options) {
  check_budget(options.budget);
  if (options.time && !(options.time->count() > 0)) throw InputError("--time: give a positive number of seconds");
  named_strategy(options.strategy);
  if (options.database.empty()) options.database = db::default_path();
  return options;
}

}  // namespace

Session::Session(const std::string& space_file, TunerOptions options, Recruit recruit)
    : options_(one_at_a_time(checked(std::move(options)))),
      space_(load_space(space_file)),
      rig_(options_, /*one_queue=*/!space_.stream),
      recruit_(std::move(recruit)) {
  attach_references(space_, options_.references);
  for (const auto& warning : warnings_about(space_)) {
    if (options_.on_warning) options_.on_warning(warning);
  }
}

// Several models are tuned on threads of their own, which the caller's functions need not be ready for.
TunerOptions Session::one_at_a_time(TunerOptions options) {
  const auto guard = [this](auto& function) {
    if (!function) return;
    function = [this, inner = std::move(function)](const auto& argument) {
      const std::lock_guard lock(callback_mutex_);
      inner(argument);
    };
  };
  guard(options.on_progress);
  guard(options.on_note);
  guard(options.on_warning);
  for (auto& reference : options.references) guard(reference.compute);
  return options;
}

void Session::gather() {
  if (gathered_) return;
  if (recruit_) {
    stations_ = recruit_(rig_);
  } else if (const auto devices = rig_.chosen_devices(); devices.size() > 1) {
    // A CPU device is tuned when the others are done, and then has all cores.
    const auto cards = static_cast<std::size_t>(std::count_if(
        devices.begin(), devices.end(), [](const DeviceInfo& device) { return !shares_cores(device.type); }));
    for (const auto& device : devices) {
      stations_.push_back(rig_.station(device, shares_cores(device.type) ? devices.size() - cards : cards));
    }
  }
  for (const auto& station : stations_) {
    const auto alike = [&](const Team& team) {
      return same_device(team.front()->info().device, station->info().device);
    };
    const auto team = std::find_if(teams_.begin(), teams_.end(), alike);
    (team != teams_.end() ? *team : teams_.emplace_back()).push_back(station.get());
  }
  gathered_ = true;
}

std::vector<Report> Session::tune(const Problem& sizes, bool one_model) {
  const Problem problem = with_sizes(space_.problem, sizes, "--set");
  try {
    gather();
    if (teams_.empty()) return {tune_alone(problem)};
  } catch (const Interrupted&) {
    return {labelled({.interrupted = true}, problem)};
  }
  if (teams_.size() == 1) return {tune_team(problem, teams_.front())};
  if (one_model) throw InputError("the devices are of several models, each with its own report; call tune_all");
  return tune_side_by_side(problem);
}

Report Session::labelled(Report report, const Problem& problem) const {
  report.space = space_.name;
  report.problem = problem;
  report.cache = options_.cache;
  report.database = options_.database;
  report.verified = space_.verified();
  return report;
}

Report Session::tune_on(const Problem& problem, const Target& target) const {
  TunerOptions options = options_;
  if (options.on_progress) {
    options.on_progress = [&](Progress progress) {
      progress.device = target.device.name;
      progress.models = std::max<std::size_t>(teams_.size(), 1);
      options_.on_progress(progress);
    };
  }
  Report report{.interrupted = true};
  try {
    report = run_problem(space_, problem, options, target);
  } catch (const Interrupted&) {
    // Before anything was measured.
  }
  report.device = target.device.name;
  report.devices = target.count;
  report.time_spent = target.sheet->take();
  return labelled(std::move(report), problem);
}

Report Session::tune_alone(const Problem& problem) {
  const LocalDevice& device = rig_.open();
  const auto make_evaluator = [&](Parameters baseline) {
    return std::make_unique<LocalEvaluator>(space_, problem, device, std::move(baseline));
  };
  return tune_on(problem, {device.info, 1, &rig_.sheet(), make_evaluator});
}

Report Session::tune_team(const Problem& problem, const Team& team) const {
  TimeSheet sheet;
  const WorkerSettings settings{"", options_.timeout, Stop(options_.cancel), &sheet};
  const auto make_evaluator = [&](Parameters baseline) {
    return std::make_unique<TeamEvaluator>(space_, problem, team, std::move(baseline), settings, options_.on_warning);
  };
  return tune_on(problem, {team.front()->info().device, team.size(), &sheet, make_evaluator});
}

// A model that cannot take the problem, or whose devices all break, does not stop the others.
std::vector<Report> Session::tune_side_by_side(const Problem& problem) const {
  std::vector<Report> reports(teams_.size());
  std::vector<std::exception_ptr> errors(teams_.size());
  const auto attempt = [&](std::size_t k) {
    try {
      reports[k] = tune_team(problem, teams_[k]);
    } catch (...) {
      errors[k] = std::current_exception();
    }
  };
  // Builds for this machine's cards would disturb the timing on its CPU.
  for (const bool on_the_host : {false, true}) {
    std::vector<std::jthread> threads;
    for (std::size_t k = 0; k < teams_.size(); ++k) {
      if (on_the_host == (!recruit_ && shares_cores(teams_[k].front()->info().device.type)))
        threads.emplace_back(attempt, k);
    }
  }
  if (std::count(errors.begin(), errors.end(), nullptr) == 0) std::rethrow_exception(errors.front());
  for (std::size_t k = 0; k < teams_.size(); ++k) {
    if (!errors[k]) continue;
    reports[k] = labelled({.device = teams_[k].front()->info().device.name, .devices = teams_[k].size()}, problem);
    try {
      std::rethrow_exception(errors[k]);
    } catch (const InputError& error) {
      reports[k].error = error.what();
    } catch (const DeviceError& error) {
      reports[k].error = error.what();
    }
  }
  return reports;
}

}  // namespace cltune
