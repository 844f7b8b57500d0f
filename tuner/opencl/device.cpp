#include "opencl/device.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <thread>
#include <utility>

#include "opencl/device_checks.hpp"
#include "opencl/launcher.hpp"

namespace cltune {
namespace {

// Below this size, a copy to the host is as quick as a launch of a checking kernel.
constexpr std::uint64_t least_bytes_checked_on_device = 1 << 18;
constexpr std::size_t steps_in_a_batch = 1 << 15;

DriverError::Kind kind_of(cl_int code) {
  switch (code) {
    case CL_OUT_OF_HOST_MEMORY: return DriverError::Kind::out_of_host_memory;
    case CL_MEM_OBJECT_ALLOCATION_FAILURE: return DriverError::Kind::out_of_device_memory;
    case CL_INVALID_WORK_GROUP_SIZE:
    case CL_INVALID_WORK_ITEM_SIZE:
    case CL_INVALID_GLOBAL_WORK_SIZE:
    case CL_INVALID_BUFFER_SIZE:
    case CL_OUT_OF_RESOURCES: return DriverError::Kind::exceeds_device_limit;
    default: return DriverError::Kind::other;
  }
}

// Some drivers give every command the same timestamps, or none. No device fills a buffer in under 0.1 us.
bool profiling_clock_works(const OpenDevice& device) {
  constexpr std::size_t bytes = 1 << 18;
  const cl::Buffer buffer(device.context, CL_MEM_READ_WRITE, bytes);
  const auto stamps_of_fill = [&] {
    cl::Event event;
    device.queue.enqueueFillBuffer(buffer, cl_uint{0}, 0, bytes, nullptr, &event);
    event.wait();
    return std::pair(event.getProfilingInfo<CL_PROFILING_COMMAND_START>(),
                     event.getProfilingInfo<CL_PROFILING_COMMAND_END>());
  };
  try {
    const auto first = stamps_of_fill();
    const auto second = stamps_of_fill();
    return first != second && (first.second > first.first + 100 || second.second > second.first + 100);
  } catch (const cl::Error& error) {
    if (error.err() != CL_PROFILING_INFO_NOT_AVAILABLE) throw;
    return false;
  }
}

}  // namespace

DriverError current_driver_error() {
  try {
    throw;
  } catch (const cl::Error& error) {
    return {kind_of(error.err()), error.err(), fmt::format("{} gave {}", error.what(), error_name(error.err()))};
  }
}

struct Device::State {
  State(DeviceAddress where, const DeviceSettings& settings)
      : address(where), programs(open, settings.binary_cache), cache(open, settings.guard_bytes) {}

  DeviceAddress address;
  OpenDevice open = open_device(address);
  std::vector<cl::CommandQueue> queues{open.queue};
  ProgramCache programs;
  BufferCache cache;
  DeviceChecks checks{open, programs};
  StructSizes struct_sizes{open, programs};
  bool has_poisoned_local_memory = false;
  bool has_profiling_clock = true;
};

Device::Device(DeviceAddress address, const DeviceSettings& settings)
    : state_(std::make_unique<State>(address, settings)) {}

Device::~Device() = default;

const DeviceInfo& Device::info() const { return state_->open.info; }

std::string Device::hardware_identity() const { return cltune::hardware_identity(state_->open, state_->address); }

SensorAddress Device::sensor_address() const { return cltune::sensor_address(state_->open); }

bool Device::check_profiling_clock() { return state_->has_profiling_clock = profiling_clock_works(state_->open); }

void Device::prepare_flush() { state_->checks.prepare_flush(); }

void Device::prepare_checks() { state_->checks.prepare_checksum(); }

std::shared_ptr<const BuiltProgram> Device::build(const std::string& source, const std::string& options,
                                                  bool for_others, std::string& log) {
  auto program = state_->programs.get(source, options, for_others);
  log = program->log;
  return program;
}

Inspection Device::inspect(const BuiltProgram& program, std::size_t probe_bytes) const {
  return {program.signatures, probe_bytes > 0 ? run_probe(state_->open, program, probe_bytes) : ""};
}

bool Device::still_works() {
  try {
    for (const auto& queue : state_->queues) queue.finish();
    cl_uint word = 0;
    const cl::Buffer buffer(state_->open.context, CL_MEM_READ_WRITE, sizeof word);
    state_->open.queue.enqueueWriteBuffer(buffer, CL_TRUE, 0, sizeof word, &word);
    return true;
  } catch (const cl::Error&) {
    return false;
  }
}

struct PreparedLaunch::State {
  Device::State& device;
  Launcher launcher;
  LaunchBuffers buffers;
  LoopWalk loops;
  bool device_checks = false;
  std::uint32_t salt = 0;
  std::vector<std::size_t> holders;  // For each name, the buffer that it stands for. Empty if nothing was swapped.

  const LaunchBuffer& named(std::size_t index) const {
    return buffers.buffers()[holders.empty() ? index : holders[index]];
  }

  // `begin_timing` is called once, just before the first timed step is enqueued.
  Launch enqueue(bool first, const Launcher::BeforeKernel& before_kernel, const std::function<void()>& begin_timing) {
    const LaunchPlan& plan = buffers.plan();
    if (plan.stream) {
      begin_timing();
      device.open.queue.finish();
      return launcher.enqueue_stream(buffers, /*return_inputs=*/first, before_kernel);
    }
    Launch launch;
    bool is_timing = false;
    const auto enqueue_all = [&](const std::vector<StepPlan>& steps) {
      for (const auto& step : steps) {
        if (step.timed && !std::exchange(is_timing, true)) begin_timing();
        launcher.enqueue_step(buffers, step, before_kernel, launch);
      }
    };
    if (!loops) enqueue_all(plan.chunks.front().steps);
    // Steps are worked out in batches before they are enqueued, so that this work does not slow the launch down.
    std::vector<StepPlan> batch;
    std::vector<std::uint64_t> words;
    const auto run = [&](StepPlan step) {
      batch.push_back(std::move(step));
      if (batch.size() < steps_in_a_batch) return;
      device.open.queue.finish();
      enqueue_all(std::exchange(batch, {}));
    };
    const auto read = [&](std::size_t buffer) {
      enqueue_all(std::exchange(batch, {}));
      const Block& block = buffers.block(buffer, 0);
      words.resize(block.bytes / sizeof(std::uint64_t) + 1);
      device.open.queue.enqueueReadBuffer(block.buffer, CL_TRUE, 0, block.bytes, words.data());
      return ArrayView{plan.buffers[buffer].type.scalar, words.data(), plan.buffers[buffer].scalars()};
    };
    if (loops) holders = loops(run, read);
    enqueue_all(batch);
    if (!is_timing) throw Rejected{{Status::unfit, Phase::launch, "no timed step runs"}};
    return launch;
  }

  // The buffer's block if it is worth checking on the device, or else null.
  Block* checked_on_device(std::size_t index) const {
    const LaunchBuffer& buffer = named(index);
    const bool worth_it = device_checks && !buffer.host && buffer.plan->bytes() >= least_bytes_checked_on_device;
    return worth_it ? buffer.slots.front().get() : nullptr;
  }
};

PreparedLaunch::PreparedLaunch(Device& device, const BuiltProgram& program, const LaunchPlan& plan, const JobData& data,
                               bool spare_copies, LoopWalk loops)
    : state_(new State{*device.state_,
                       Launcher(device.state_->open, program, plan, device.state_->queues, device.state_->struct_sizes),
                       LaunchBuffers(device.state_->open, device.state_->cache, plan, data, spare_copies),
                       std::move(loops)}) {}

PreparedLaunch::~PreparedLaunch() = default;

void PreparedLaunch::reset(std::uint32_t salt) {
  state_->salt = salt;
  state_->buffers.poison(salt);
  state_->buffers.restore();
  state_->buffers.load_images();
  state_->device.open.queue.finish();
}

void PreparedLaunch::invalidate_inputs() { state_->buffers.invalidate_inputs(); }

std::vector<TimelineEvent> PreparedLaunch::launch(bool flush_caches, bool first,
                                                  const std::function<void(LaunchState)>& on_state) {
  Device::State& device = state_->device;
  Launcher::BeforeKernel poison_local_memory;
  if (first && state_->launcher.may_use_local_memory()) {
    poison_local_memory = [&](const cl::CommandQueue& queue, std::uint64_t bytes) {
      device.checks.poison_local_memory(queue, bytes, state_->salt);
    };
    // The poisoning kernel's own first launch compiles it, which must not count against the plan's deadline.
    if (!std::exchange(device.has_poisoned_local_memory, true)) {
      on_state(LaunchState::preparing);
      poison_local_memory(device.open.queue, 1);
      device.open.queue.finish();
    }
  }
  on_state(LaunchState::running);
  std::chrono::steady_clock::time_point start;
  const Launch launch = state_->enqueue(first, poison_local_memory, [&] {
    // The flush is not waited for, so that the steps are enqueued while it runs and the host leaves no gap between
    // them.
    if (flush_caches) device.checks.flush();
    if (!device.has_profiling_clock) device.open.queue.finish();
    start = std::chrono::steady_clock::now();
  });
  std::set<std::string> compiled;  // A loop must not renew its deadline with every pass.
  for (const auto& command : launch.commands) {
    if (!first || device.open.info.type != DeviceType::cpu || !command.is_kernel) continue;
    if (state_->loops && !compiled.insert(command.label.name).second) continue;
    for (int polls = 0; command.event.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() > CL_RUNNING; ++polls) {
      if (polls % 200 == 0) on_state(LaunchState::compiling);
      std::this_thread::sleep_for(std::chrono::microseconds(500));
    }
    on_state(LaunchState::running);
    command.event.wait();
  }
  launch.wait();
  const std::chrono::duration<double, std::milli> span = std::chrono::steady_clock::now() - start;
  state_->buffers.store_images(/*with_inputs=*/first);
  if (device.has_profiling_clock) return launch.timeline();
  return {{.name = "the whole launch, by the host's clock", .end_ms = span.count()}};
}

double PreparedLaunch::launch_back_to_back(std::size_t count) {
  const auto start = std::chrono::steady_clock::now();
  std::vector<Launch> launches;
  while (launches.size() < count) {
    if (state_->buffers.restore()) state_->buffers.load_images();
    launches.push_back(state_->enqueue(/*first=*/false, {}, [] {}));
    if (state_->buffers.plan().stream) launches.back().wait();  // The host restores a streamed buffer.
  }
  launches.back().wait();
  const std::chrono::duration<double, std::milli> wall = std::chrono::steady_clock::now() - start;
  state_->buffers.store_images(/*with_inputs=*/false);
  double total_ms = 0;
  for (const Launch& launch : launches) {
    launch.wait();
    if (state_->device.has_profiling_clock) total_ms += span_ms(launch.timeline());
  }
  return (state_->device.has_profiling_clock ? total_ms : wall.count()) / static_cast<double>(count);
}

bool PreparedLaunch::is_all_timed() const {
  const std::vector<StepPlan>& steps = state_->buffers.plan().chunks.front().steps;
  return !state_->loops && std::all_of(steps.begin(), steps.end(), [](const StepPlan& step) { return step.timed; });
}

BufferContents PreparedLaunch::contents(std::size_t index) const {
  const LaunchBuffer& buffer = state_->named(index);
  const Block& block = buffer.host ? *buffer.host : *buffer.slots.front();
  const cl::CommandQueue& queue = state_->device.open.queue;
  const ScalarType type = buffer.plan->type.scalar;
  const auto view = [&](const void* data) { return ArrayView{type, data, block.bytes / size_of(type)}; };
  if (block.host != nullptr) return {view(block.host)};
  if (block.bytes < least_bytes_checked_on_device) {
    const auto copy = std::make_shared<std::vector<std::uint64_t>>(block.bytes / sizeof(std::uint64_t) + 1);
    queue.enqueueReadBuffer(block.buffer, CL_TRUE, 0, block.bytes, copy->data());
    return {view(copy->data()), copy};
  }
  void* mapped = queue.enqueueMapBuffer(block.buffer, CL_TRUE, CL_MAP_READ, 0, block.bytes);
  const auto unmap = [&](void* data) { clEnqueueUnmapMemObject(queue(), block.buffer(), data, 0, nullptr, nullptr); };
  return {view(mapped), std::shared_ptr<void>(mapped, unmap)};
}

std::vector<GuardContents> PreparedLaunch::guards(std::size_t index) const {
  const cl::CommandQueue& queue = state_->device.open.queue;
  std::vector<GuardContents> all;
  for (const auto& block : state_->buffers.buffers()[index].slots) {
    if (block->guard == 0) continue;
    const std::size_t count = block->guard / sizeof(std::uint64_t);
    std::vector<std::uint64_t> words(2 * count);
    queue.enqueueReadBuffer(block->whole, CL_TRUE, 0, block->guard, words.data());
    queue.enqueueReadBuffer(block->whole, CL_TRUE, block->guard + block->bytes, block->guard, &words[count]);
    all.push_back({std::move(words), block->guard_pattern, block->bytes});
  }
  return all;
}

void PreparedLaunch::enable_device_checks() {
  state_->device_checks = true;
  const std::vector<BufferPlan>& buffers = state_->buffers.plan().buffers;
  for (std::size_t k = 0; k < buffers.size(); ++k) {
    Block* input = buffers[k].access == Access::in ? state_->checked_on_device(k) : nullptr;
    if (input != nullptr && !input->checksum) input->checksum = state_->device.checks.checksum(*input);
  }
}

bool PreparedLaunch::surely_unchanged(std::size_t buffer) const {
  const Block* block = state_->checked_on_device(buffer);
  return block != nullptr && block->checksum == state_->device.checks.checksum(*block);
}

std::optional<double> PreparedLaunch::if_surely_matches(const CheckPlan& check, const SharedArray& expected) const {
  const Block* block = state_->checked_on_device(check.buffer);
  const auto copy =
      block ? state_->device.cache.copy_of(expected.id(), expected.view().data, expected.bytes()) : nullptr;
  if (!copy) return std::nullopt;
  return state_->device.checks.if_surely_matches(*block, *copy, expected.view().type, check.tolerance);
}

}  // namespace cltune
