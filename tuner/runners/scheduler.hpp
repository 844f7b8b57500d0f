#pragma once

#include <deque>
#include <map>
#include <set>

#include "runners/job_factory.hpp"
#include "runners/runner.hpp"
#include "support/blocking_queue.hpp"
#include "support/diagnostic.hpp"
#include "support/time_sheet.hpp"

/// Gets jobs to devices, and keeps every device and builder busy.
///
/// A build can take a thousand times as long as a launch, and a run may have many devices. If the loop measured one
/// configuration at a time, nearly all of that hardware would be idle. So the loop submits configurations well ahead,
/// and takes their results in whatever order they come:
///
///   for (const auto& parameters : batch) scheduler.submit(parameters);  // Plans them. Their builds can start.
///   const Screened first = scheduler.next(best_ms);                     // Whichever is measured first.
///   scheduler.end_screening();                                          // Drops the rest.
///   const Outcome sample = scheduler.sample(first.parameters);          // One job at a time, on a quiet machine.
///
/// A submitted configuration moves from `queued_` to `given_` when a runner (runners/runner.hpp) has room for it, and
/// to `screened_` when the runner answers. Any other job, such as a verification, is waited for at once, and the other
/// devices go on screening meanwhile.
///
/// Caveats:
///  - The scheduler has no thread. Runners put their answers in a queue, which is read only during a call.
///  - A CPU device shares its cores with this process. It gets no work while the caller has a result to deal with.
///  - A device that breaks is left out, and its jobs go back to `queued_`. The finals cannot move in that way, since
///    samples from two devices must not be ranked together.
namespace cltune {

/// Runners whose devices are the same product under the same driver. A single device also forms a group.
using DeviceGroup = std::vector<Runner*>;

/// Measures one space at one problem on a group of devices. The finals are held on the first. Any call may
/// throw Interrupted, or DeviceError once no device is left.
class Scheduler {
 public:
  struct Settings {
    Parameters baseline;  ///< The configuration whose macros a reference's kernels are built with.
    std::chrono::duration<double> timeout{10};
    Stop stop;
    Audience audience;
    std::function<void()> pass_time;  ///< For simulations: called instead of waiting for an answer.
    std::size_t least_samples = 0;    ///< See Job.
    bool screens_many = false;        ///< See BuildAhead.
    bool cuts_launches = false;    ///< A part of its launch may dismiss a configuration. See runners/launch_parts.hpp.
    bool another_follows = false;  ///< See EndScreening.
  };

  struct Screened {
    Parameters parameters;
    Ending ending;
    std::size_t device = 0;             ///< The position in the group of the device that measured it.
    bool is_control = false;            ///< It answers queue_control(), not submit().
    std::optional<Parameters> twin_of;  ///< Set if the ending is that of a twin, which next() has returned before.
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

  /// Says that no further configuration will be submitted, so that builders may end when they run out of work.
  void end_submissions();

  /// Names the configurations to build next, submitted or likely to be, in place of those named before.
  void forecast(const std::vector<Parameters>& likely);

  /// Screens one queued configuration, not always the oldest: a verified launch, and then more samples the nearer its
  /// time is to `best_ms`. `while_waiting` is called now and then if that takes long, and may submit more.
  Screened next(std::optional<double> best_ms, const std::function<void()>& while_waiting = {});

  /// The builds that have ended since the last call, and those that are under way.
  std::vector<BuildState> build_states();

  /// Has a device time a correct configuration again before its next screening. next() returns the outcome, unless the
  /// device fails.
  void queue_control(std::size_t device, const Parameters& parameters, double expected_ms);

  /// Screens one configuration by whole launches, unless it has an estimate, and a part of its launch then proves that
  /// it is far slower than `best_ms`. Call it only after end_screening().
  Screened screen_again(const Parameters& parameters, std::optional<double> best_ms,
                        std::optional<double> estimated_ms);

  /// Drops what is still queued. Afterwards nothing else competes for the machine.
  void end_screening();

  /// Launches a configuration once at `problem`, and checks the outputs on the host.
  Outcome verify(const Parameters& parameters, const Problem& problem) {
    return run(Task::verify, space_, parameters, problem);
  }

  /// The same with another test of the space.
  Outcome verify(const Space& space, const Parameters& parameters, const Problem& problem) {
    return run(Task::verify, space, parameters, problem);
  }

  /// Runs Task::provoke for a correct configuration.
  Outcome provoke(const Parameters& parameters) { return run(Task::provoke, space_, parameters, problem_); }

  /// Takes one more sample of a configuration that was verified.
  Outcome sample(const Parameters& parameters) { return sample(space_, parameters); }

  /// The same for another revision of the space, which has no checks.
  Outcome sample(const Space& revision, const Parameters& parameters);

  /// Runs Task::control for a correct configuration, which this device need not have launched before.
  Outcome time_control(const Space& revision, const Parameters& parameters, std::optional<double> expected_ms = {}) {
    return run(Task::control, revision, parameters, problem_, expected_ms);
  }

  /// Runs Task::energy for a correct configuration.
  Outcome measure_energy(const Space& revision, const Parameters& parameters, std::chrono::milliseconds window) {
    return run(Task::energy, revision, parameters, problem_, std::nullopt, window);
  }

  /// A configuration's plan, and the space that has its source.
  JobFactory::Planned plan(const Parameters& parameters) { return plan(space_, parameters, problem_); }
  JobFactory::Planned plan(const Space& space, const Parameters& parameters, const Problem& problem) {
    return factory_.plan(space, parameters, problem);
  }

  /// A text that only twins (runners/twins.hpp) have in common. The device must be able to take the configuration.
  std::string twin_key(const Parameters& parameters) { return factory_.twin_key(plan(parameters)); }

  /// A plan's job, with its arrays. The device must be able to take the plan. Throws InputError.
  JobWithData job_for(Task task, JobFactory::Planned& planned, std::optional<double> best_ms = {});

  /// Runs a job on the device that verifies and samples.
  Outcome await(const Job& job, const JobData& data);

  const DeviceInfo& device() const { return members_.front().runner->info().device; }
  JobFactory& factory() { return factory_; }
  TimeSheet& time_sheet() { return sheet_; }
  const Space& space() const { return space_; }

  /// Whether the first screening has shown that a kernel which computes nothing would pass every check.
  bool checks_prove_nothing() const { return checks_prove_nothing_; }

  /// The device that verifies and samples.
  std::size_t sampling_device() const { return verifying_member_; }

 private:
  using Ticket = std::uint64_t;

  struct Member {
    Runner* runner = nullptr;
    std::size_t load = 0;  ///< The number of its unanswered screening jobs.
    bool awaits_proceed = true;
    bool left_out = false;
    std::size_t faults_in_a_row = 0;
    std::set<BuildOptions> builds;  ///< The options of every screening that it was given.
  };

  struct Queued {
    Parameters parameters;
    JobFactory::Planned planned;
    std::optional<double> estimated_ms;
  };

  struct DueControl {
    std::size_t member = 0;
    Parameters parameters;
    double expected_ms = 0;
  };

  struct Answered {
    Ticket ticket = 0;
    std::size_t member = 0;
    RunnerAnswer answer;
  };

  void keep_busy(const Member* except);
  Member* least_busy(const Member* except);
  std::deque<Queued>::iterator best_for(const Member& member);
  void warn_of_vacuous_checks(const LaunchPlan& plan, const JobData& data);
  Ticket give(Member& member, Job job, JobData data);
  void look_for_an_answer();
  bool receive();
  void record(Answered answered);
  void leave_out(std::size_t member, const std::string& cause);
  Outcome run(Task task, const Space& space, const Parameters& parameters, const Problem& problem,
              std::optional<double> best_ms = {}, std::chrono::milliseconds energy_window = {});

  const Space& space_;
  Problem problem_;
  TimeSheet& sheet_;
  Settings settings_;
  JobFactory factory_;
  std::vector<Member> members_;
  /// Shared with the runners' replies, which may outlive the scheduler.
  std::shared_ptr<BlockingQueue<Answered>> answers_ = std::make_shared<BlockingQueue<Answered>>();
  Ticket tickets_ = 0;
  std::vector<BuildAhead> unrequested_builds_;
  std::optional<Forecast> unsent_forecast_;
  bool has_forecast_ = false;
  bool has_ended_submissions_ = false;
  TwinOutcomes twins_;
  std::deque<Queued> queued_;
  std::map<Ticket, Queued> given_;
  std::vector<DueControl> due_controls_;
  std::map<Ticket, Parameters> given_controls_;
  std::deque<Screened> screened_;
  std::map<Ticket, RunnerAnswer> awaited_;  ///< Answers to jobs that are not screenings.
  std::optional<double> best_ms_;
  std::size_t verifying_member_ = 0;  ///< The member that verifies and samples.
  std::size_t results_without_a_look_ = 0;
  bool has_screened_ = false;
  bool checks_prove_nothing_ = false;
  bool sampled_ = false;
};

}  // namespace cltune
