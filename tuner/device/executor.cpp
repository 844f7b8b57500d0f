#include "device/executor.hpp"

#include <fmt/core.h>

#include <chrono>
#include <thread>

#include <cltune/error.hpp>

#include "device/device_lock.hpp"
#include "device/launcher.hpp"
#include "device/verifier.hpp"
#include "stats/screening.hpp"

namespace cltune {
namespace {

using Clock = std::chrono::steady_clock;

bool exceeds_device(cl_int code) {
  return code == CL_INVALID_WORK_GROUP_SIZE || code == CL_INVALID_WORK_ITEM_SIZE || code == CL_OUT_OF_RESOURCES ||
         code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_INVALID_GLOBAL_WORK_SIZE ||
         code == CL_INVALID_BUFFER_SIZE;
}

std::string describe(const cl::Error& error) {
  return fmt::format("{} gave {}", error.what(), error_name(error.err()));
}

}  // namespace

class Executor::State {
 public:
  State(DeviceAddress address, const DeviceSettings& settings, Announce announce)
      : settings_(settings),
        announce_(std::move(announce)),
        device_(open_device(address)),
        lock_(hardware_identity(device_, address)),
        queues_{device_.queue},
        programs_(device_, settings.binary_cache),
        workspace_(device_, settings.guard_bytes),
        inspector_(device_, programs_),
        is_host_(shares_cores(device_.info.type)) {}

  bool sound() const { return sound_; }

  void warm_up() {
    if (settings_.cache == CacheMode::warm) return;
    const auto turn = take_turn(DeviceLock::Mode::exclusive);
    enter({Phase::build});
    inspector_.prepare_flush();
  }

  // The one place where a throw becomes a configuration's failure.
  template <class Work>
  Outcome attempt(Work work) {
    Outcome outcome;
    try {
      work(outcome);
      return outcome;
    } catch (const Rejected& rejected) {
      outcome.failure = rejected.failure;
      // Where guards were hit, memory beyond them may be too. On the host, any wrong kernel may have hit the heap.
      const bool wrote_wrongly = rejected.failure.phase == Phase::verify;
      if (rejected.failure.status == Status::out_of_bounds || (wrote_wrongly && is_host_)) sound_ = false;
    } catch (const cl::Error& error) {
      outcome.failure = classify(error);
    }
    outcome.samples_ms.clear();
    return outcome;
  }

  std::shared_ptr<const Program> build(const std::string& source, const std::string& options, bool for_others,
                                       Outcome& outcome) {
    // On a CPU device, a build would disturb another process's timing.
    const auto turn = is_host_ ? take_turn(DeviceLock::Mode::shared) : DeviceLock::Turn();
    enter({Phase::build});
    const auto start = Clock::now();
    auto program = programs_.get(source, options, for_others);
    outcome.build_ms = std::chrono::duration<double, std::milli>(Clock::now() - start).count();
    outcome.build_log = program->log;
    return program;
  }

  void run(const Job& job, const JobData& data, Outcome& outcome) {
    const auto program = build(job.source, job.plan.options, false, outcome);
    const auto turn = take_turn(DeviceLock::Mode::exclusive);
    enter({Phase::setup});
    Launcher launcher(device_, *program, job.plan, queues_);
    const bool on_device = settings_.compare_on_device.value_or(!is_host_);
    const Stage stage(device_, workspace_, job.plan, data, on_device);
    try {
      if (job.task == Task::sample) {
        if (settings_.cache == CacheMode::warm) launch(launcher, stage, false, outcome);
        outcome.samples_ms = {launch(launcher, stage, false, outcome)};
      } else {
        const Verifier verifier(device_, workspace_, stage,
                                on_device && job.task == Task::screen ? &inspector_ : nullptr);
        verify_and_sample(job, data, launcher, stage, verifier, outcome);
      }
    } catch (...) {
      stage.distrust_inputs();
      throw;
    }
  }

 private:
  void enter(Activity activity) {
    phase_ = activity.phase;
    announce_(activity);
  }

  DeviceLock::Turn take_turn(DeviceLock::Mode mode) {
    return lock_.take(mode, [this] { announce_({.waiting = true}); });
  }

  void verify_and_sample(const Job& job, const JobData& data, Launcher& launcher, const Stage& stage,
                         const Verifier& verifier, Outcome& outcome) {
    // The second look has another poison, in case the first was a right answer by chance.
    const std::uint32_t salt = job.task == Task::verify ? 1 : 0;
    stage.poison(salt);
    const double first_ms = launch(launcher, stage, true, outcome);
    enter({Phase::verify});
    verifier.check_memory();
    if (job.task == Task::produce) return produce(job.produced, *data.product, launcher, stage, verifier, outcome);
    outcome.checks = verifier.check_outputs(data, salt);

    // Between the commands of a first launch the driver may compile, so there its span is no fair time.
    if (job.task == Task::verify || (outcome.timeline.size() == 1 && hopeless(first_ms, job.best_ms))) {
      outcome.samples_ms = {first_ms};
      return;
    }
    while (!screened(outcome.samples_ms, job.best_ms))
      outcome.samples_ms.push_back(launch(launcher, stage, false, outcome));
    // Damage from a later launch must be laid at this configuration's door, not the next one's.
    enter({Phase::verify});
    verifier.check_memory();
  }

  // Takes a reference's result from its first launch. A right answer can equal one poison by chance, but not two.
  void produce(std::size_t buffer, SharedArray& product, Launcher& launcher, const Stage& stage,
               const Verifier& verifier, Outcome& outcome) {
    verifier.read(buffer, product);
    const ElementType type = stage.plan().buffers[buffer].type;
    if (find_pattern(product.view(), odd_pattern(type.scalar, 0), true, type.width).count == 0) return;
    stage.poison(1);
    launch(launcher, stage, false, outcome);
    enter({Phase::verify});
    verifier.check_written(buffer, product);
  }

  double launch(Launcher& launcher, const Stage& stage, bool first, Outcome& outcome) {
    enter({Phase::setup});
    stage.restore();
    device_.queue.finish();
    enter({Phase::launch, true});
    // Not waited for, so that the steps are enqueued while it runs and the host leaves no gap between them.
    if (settings_.cache == CacheMode::cold) inspector_.flush();
    if (stage.plan().stream) device_.queue.finish();
    const Launch launch = launcher.enqueue(stage, /*return_inputs=*/first);
    if (first && device_.info.type == DeviceType::cpu) wait_out_compilation(launch);
    outcome.timeline = launch.finish();
    return span_ms(outcome.timeline);
  }

  // A CPU driver compiles a kernel for its local size once it is enqueued. That is not the kernel's own time.
  void wait_out_compilation(const Launch& launch) {
    for (const auto& command : launch.commands) {
      if (!command.is_kernel) continue;
      enter({Phase::launch, false});
      while (command.event.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() > CL_RUNNING) {
        std::this_thread::sleep_for(std::chrono::microseconds(500));
      }
      enter({Phase::launch, true});
      command.event.wait();
    }
  }

  // A refusal leaves the context working. A fault does not, and then every later call would fail too.
  Failure classify(const cl::Error& error) {
    Failure failure{exceeds_device(error.err()) ? Status::unfit : Status::launch_failed, phase_, describe(error),
                    error.err()};
    if (phase_ == Phase::build) failure.status = Status::build_failed;
    try {
      for (const auto& queue : queues_) queue.finish();
      cl_uint word = 0;
      device_.queue.enqueueWriteBuffer(cl::Buffer(device_.context, CL_MEM_READ_WRITE, sizeof word), CL_TRUE, 0,
                                       sizeof word, &word);
      // Memory may have run out only because of what earlier configurations left here.
      if (error.err() == CL_MEM_OBJECT_ALLOCATION_FAILURE || !exceeds_device(error.err())) sound_ = false;
    } catch (const cl::Error&) {
      sound_ = false;
      failure.status = Status::crashed;
      failure.detail = "the device faulted: " + failure.detail;
    }
    return failure;
  }

  DeviceSettings settings_;
  Announce announce_;
  OpenDevice device_;
  DeviceLock lock_;
  std::vector<cl::CommandQueue> queues_;
  Programs programs_;
  Workspace workspace_;
  Inspector inspector_;
  bool is_host_;
  Phase phase_ = Phase::setup;
  bool sound_ = true;
};

Executor::Executor(DeviceAddress address, const DeviceSettings& settings, Announce announce) {
  try {
    state_ = std::make_unique<State>(address, settings, std::move(announce));
  } catch (const cl::Error& error) {
    throw DeviceError(describe(error));
  }
}

Executor::~Executor() = default;

void Executor::warm_up() {
  try {
    state_->warm_up();
  } catch (const cl::Error& error) {
    throw DeviceError(describe(error));
  }
}

Outcome Executor::build(const std::string& source, const std::string& options) {
  return state_->attempt([&](Outcome& outcome) { state_->build(source, options, true, outcome); });
}

Outcome Executor::run(const Job& job, const JobData& data) {
  return state_->attempt([&](Outcome& outcome) { state_->run(job, data, outcome); });
}

bool Executor::sound() const { return state_->sound(); }

}  // namespace cltune
