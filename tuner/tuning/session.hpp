#pragma once

#include <functional>
#include <mutex>

#include "runners/local_devices.hpp"
#include "runners/mpi/rank_coordinator.hpp"
#include "space/plan/planner.hpp"
#include "tuning/comparison.hpp"
#include "tuning/tune_problem.hpp"
#include "tuning/tune_range.hpp"

namespace cltune {

/// What running one configuration showed.
struct Trial {
  Parameters parameters;
  DeviceInfo device;
  LaunchPlan plan;
  Workload workload;
  Outcome outcome;
  OtherMetrics metrics;
  RaceCheck race_check;
  std::string code;  ///< Empty unless it was asked for, and the configuration builds.
};

/// The one way to run anything: a space, and the devices that it runs on. `cltune run`, `cltune try`, MPI jobs and the
/// tuner library all use it.
class Session {
 public:
  /// With `ranks`, which must outlive it, it runs on every MPI rank's device. Throws InputError.
  Session(Space space, RunOptions options, mpi::RankCoordinator* ranks = nullptr);

  const Space& space() const { return space_; }

  /// Tunes the space's problem with `sizes` changed, and gives a report for each model among the devices. A caller that
  /// takes only one report gives `one_model_advice`, with which the InputError for several models ends.
  std::vector<RunReport> tune(const Problem& sizes, const std::optional<std::string>& one_model_advice = {});

  /// Tunes the ranges, with the other sizes as in `sizes` or else in the space, on each product in turn.
  std::vector<RangeReport> tune_ranges(const SizeRanges& ranges, const Problem& sizes);

  /// Verifies and times the configuration that `choose` picks, on the first device, and stores nothing.
  Trial try_configuration(const Problem& sizes, const std::function<Parameters(const Domain&)>& choose,
                          bool wants_code = false);

  /// Compares the stored winner with an earlier one, on the first device. See compare_winners.
  ComparisonResult compare(const Problem& sizes, const std::string& other_database);

  /// The device that try_configuration and compare use.
  const DeviceInfo& first_device();

 private:
  RunOptions with_serial_callbacks(RunOptions options);
  Problem problem_for_database(const Problem& sizes);
  Scheduler scheduler_on_first_device(const Domain& domain);
  void start_runners(bool only_first);
  RunReport tune_group(const Problem& problem, const DeviceGroup& group, TimeSheet& sheet, RunOptions options,
                       const Shortlist& shortlist = {}) const;
  RunReport tune_and_widen(const Problem& problem);
  std::vector<RunReport> tune_side_by_side(const Problem& problem) const;
  RunReport labelled(RunReport report, const Problem& problem, const DeviceGroup& group) const;

  std::recursive_mutex callback_mutex_;
  RunOptions options_;
  Space space_;
  LocalDevices devices_;
  mpi::RankCoordinator* ranks_;
  Runners runners_;
  std::vector<DeviceGroup> groups_;
};

}  // namespace cltune
