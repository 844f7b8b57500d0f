#pragma once

#include <deque>
#include <map>
#include <set>

#include "runners/job_factory.hpp"
#include "runners/runner.hpp"
#include "support/blocking_queue.hpp"
#include "support/time_sheet.hpp"

namespace cltune {

/// Runners whose devices are the same product under the same driver. A single device also forms a group.
using DeviceGroup = std::vector<Runner*>;

/// Measures one space at one problem on a group of devices. Each device is given work as it comes free, and the finals
/// are held on the first. A device that breaks is left out, and its work goes to the others.
///
/// Any call may throw Interrupted, or DeviceError once no device is left.
class Scheduler {
 public:
  struct Settings {
    Parameters baseline;  ///< The configuration whose macros a reference's kernels are built with.
    std::chrono::duration<double> timeout{10};
    Stop stop;
    std::function<void(const std::string&)> on_note;
    std::function<void(const std::string&)> on_warning;
    std::function<void()> pass_time;  ///< For simulations: called instead of waiting for an answer.
  };

  struct Screened {
    Parameters parameters;
    Ending ending;
  };

  /// `space`, the runners and `sheet` must outlive it.
  Scheduler(const Space& space, Problem problem, const DeviceGroup& group, TimeSheet& sheet, Settings settings);
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  ~Scheduler();

  /// How many configurations it takes to keep all devices and builders busy.
  Capacity capacity() const;

  /// Queues a configuration for screening, so that its build can start early.
  void submit(const Parameters& parameters);

  /// Screens one queued configuration, not always the oldest: a verified launch, and then more samples the nearer its
  /// time is to `best_ms`.
  Screened next(std::optional<double> best_ms);

  /// Drops what is still queued. Afterwards nothing else competes for the machine.
  void end_screening();

  /// Launches a configuration once at `problem`, and checks the outputs on the host.
  Outcome verify(const Parameters& parameters, const Problem& problem) {
    return run(Task::verify, parameters, problem);
  }

  /// Takes one more sample of a configuration that was verified.
  Outcome sample(const Parameters& parameters);

 private:
  using Ticket = std::uint64_t;

  struct Member {
    Runner* runner = nullptr;
    std::size_t load = 0;  ///< The number of its unanswered screening jobs.
    bool awaits_proceed = true;
    bool left_out = false;
    std::size_t faults_in_a_row = 0;
    std::set<std::string> builds;  ///< The options of every screening that it was given.
  };

  struct Queued {
    Parameters parameters;
    JobFactory::Planned planned;
  };

  struct Answered {
    Ticket ticket = 0;
    std::size_t member = 0;
    RunnerAnswer answer;
  };

  void keep_busy(const Member* except);
  Member* least_busy(const Member* except);
  std::deque<Queued>::iterator best_for(const Member& member);
  JobData data_for(const JobFactory::Planned& planned);
  void warn_of_vacuous_checks(const LaunchPlan& plan, const JobData& data) const;
  Ticket give(Member& member, Job job, JobData data);
  void receive();
  void leave_out(std::size_t member, const std::string& cause);
  Outcome run(Task task, const Parameters& parameters, const Problem& problem);
  Outcome await(const Job& job, const JobData& data);

  const Space& space_;
  Problem problem_;
  TimeSheet& sheet_;
  Settings settings_;
  JobFactory factory_;
  std::vector<Member> members_;
  /// Shared with the runners' replies, which may outlive the scheduler.
  std::shared_ptr<BlockingQueue<Answered>> answers_ = std::make_shared<BlockingQueue<Answered>>();
  Ticket tickets_ = 0;
  std::vector<std::string> unrequested_builds_;
  std::deque<Queued> queued_;
  std::map<Ticket, Queued> given_;
  std::deque<std::pair<std::size_t, Screened>> screened_;  ///< Each with the member that measured it.
  std::map<Ticket, RunnerAnswer> awaited_;                 ///< Answers to jobs that are not screenings.
  std::optional<double> best_ms_;
  std::size_t verifying_member_ = 0;  ///< The member that verifies and samples.
  bool has_screened_ = false;
  bool sampled_ = false;
};

}  // namespace cltune
