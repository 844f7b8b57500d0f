#include "opencl/launcher.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>

#include "support/text.hpp"

namespace cltune {
namespace {

constexpr std::size_t copy_in = 0;
constexpr std::size_t execute = 1;
constexpr std::size_t copy_out = 2;

[[noreturn]] void reject(Status status, std::string detail) {
  throw Rejected{{status, Phase::setup, std::move(detail)}};
}

cl::NDRange to_range(const std::vector<std::uint64_t>& sizes) {
  if (sizes.empty()) return cl::NullRange;
  if (sizes.size() == 1) return {sizes[0]};
  return sizes.size() == 2 ? cl::NDRange(sizes[0], sizes[1]) : cl::NDRange(sizes[0], sizes[1], sizes[2]);
}

const Signature& find_signature(const BuiltProgram& program, const std::string& kernel) {
  std::vector<std::string> names;
  for (const auto& signature : program.signatures) {
    if (signature.kernel == kernel) return signature;
    names.push_back(signature.kernel);
  }
  reject(Status::launch_failed, unknown_word("kernel", kernel, names));
}

// OpenCL refuses a local argument of zero bytes, which is natural for a configuration that uses no local memory.
cl::LocalSpaceArg local_space(const LocalArgument& argument) {
  return cl::Local(std::max<std::uint64_t>(argument.bytes, 1));
}

}  // namespace

void Launch::wait() const {
  for (auto command = commands.rbegin(); command != commands.rend(); ++command) command->event.wait();
  for (const auto& command : commands) {
    const cl_int status = command.event.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>();
    if (status < 0) throw cl::Error(status, "the launch");
  }
}

std::vector<TimelineEvent> Launch::timeline() const {
  std::vector<std::array<cl_ulong, 2>> stamps;
  cl_ulong origin = std::numeric_limits<cl_ulong>::max();
  for (const auto& command : commands) {
    stamps.push_back({command.event.getProfilingInfo<CL_PROFILING_COMMAND_START>(),
                      command.event.getProfilingInfo<CL_PROFILING_COMMAND_END>()});
    origin = std::min(origin, stamps.back()[0]);
  }
  std::vector<TimelineEvent> timeline;
  bool backwards = false;
  for (const auto& [start, end] : stamps) {
    TimelineEvent& event = timeline.emplace_back(commands[timeline.size()].label);
    event.start_ms = static_cast<double>(start - origin) * 1e-6;
    event.end_ms = static_cast<double>(end - origin) * 1e-6;
    backwards |= end < start;
  }
  if (backwards || span_ms(timeline) < least_real_ms) {
    throw Rejected{{Status::launch_failed, Phase::launch,
                    "the driver's profiling clock gave no time (END is not after START); a larger problem may help"}};
  }
  return timeline;
}

Launcher::Launcher(const OpenDevice& device, const BuiltProgram& program, const LaunchPlan& plan,
                   std::vector<cl::CommandQueue>& queues)
    : device_(device), plan_(plan), queues_(queues), may_use_local_memory_(program.mentions_local_memory) {
  for (const auto& step : plan.chunks.front().steps) {
    Signature signature = find_signature(program, step.kernel);
    cl::Kernel& kernel = kernels_.emplace_back(program.handle, step.kernel.c_str());
    signature.count = kernel.getInfo<CL_KERNEL_NUM_ARGS>();
    if (const auto cause = explain_mismatch(signature, step, plan.buffers)) reject(Status::launch_failed, *cause);
    local_bytes_.push_back(check_resources(signature, step, kernel));
  }
  while (plan.stream && queues.size() < plan.stream->queues) {
    queues.emplace_back(device.context, device.device, CL_QUEUE_PROFILING_ENABLE);
  }
}

// CL_KERNEL_WORK_GROUP_SIZE is not checked: drivers launch kernels well beyond it, so the launch itself decides.
std::uint64_t Launcher::check_resources(const Signature& signature, const StepPlan& step, cl::Kernel& kernel) const {
  const DeviceLimits& limits = device_.info.limits;
  for (cl_uint k = 0; k < step.arguments.size(); ++k) {
    if (const auto* local = std::get_if<LocalArgument>(&step.arguments[k])) kernel.setArg(k, local_space(*local));
    if (k >= signature.arguments.size() || signature.arguments[k].space != AddressSpace::constant) continue;
    const BufferPlan& buffer = plan_.buffers[std::get<BufferArgument>(step.arguments[k]).buffer];
    const std::uint64_t bytes = plan_.bytes_of(buffer, plan_.chunks.front().count);
    if (bytes > limits.max_constant_buffer_size) {
      reject(Status::unfit, fmt::format("{}: the {} bytes of '{}' exceed the device's {} of constant memory",
                                        step.kernel, bytes, buffer.name, limits.max_constant_buffer_size));
    }
  }
  // PoCL aborts the process rather than refuse this.
  const cl_ulong local_bytes = kernel.getWorkGroupInfo<CL_KERNEL_LOCAL_MEM_SIZE>(device_.device);
  if (local_bytes > limits.local_mem_size) {
    reject(Status::unfit, fmt::format("{}: {} bytes of local memory exceed the device's {}", step.kernel, local_bytes,
                                      limits.local_mem_size));
  }
  const auto stated = kernel.getWorkGroupInfo<CL_KERNEL_COMPILE_WORK_GROUP_SIZE>(device_.device);
  const std::vector<std::uint64_t> required(stated.begin(), stated.end());
  std::vector<std::uint64_t> local = step.local;
  local.resize(3, step.local.empty() ? 0 : 1);
  if (required.front() != 0 && required != local) {
    reject(Status::launch_failed,
           fmt::format("{} has reqd_work_group_size {}, but the launch {}", step.kernel, format_sizes(required),
                       step.local.empty() ? "gives no local size" : "has " + format_sizes(step.local)));
  }
  return local_bytes;
}

std::uint32_t Launcher::queue_of(std::size_t chunk, std::size_t phase) const {
  const std::uint32_t queues = plan_.stream ? plan_.stream->queues : 1;
  if (queues == 1 || plan_.stream->schedule == Schedule::chunks) return static_cast<std::uint32_t>(chunk % queues);
  if (queues == 2) return phase == copy_out ? 1 : 0;
  return static_cast<std::uint32_t>((3 * chunk + phase) % queues);
}

void Launcher::enqueue_steps(const LaunchBuffers& buffers, std::size_t chunk, const std::vector<cl::Event>& after,
                             const BeforeKernel& before_kernel, Launch& launch) {
  const std::uint32_t queue = queue_of(chunk, execute);
  for (std::size_t k = 0; k < kernels_.size(); ++k) {
    const StepPlan& step = plan_.chunks[chunk].steps[k];
    for (cl_uint index = 0; index < step.arguments.size(); ++index) {
      if (const auto* named = std::get_if<BufferArgument>(&step.arguments[index])) {
        kernels_[k].setArg(index, buffers.block(named->buffer, chunk).buffer);
      } else if (const auto* value = std::get_if<ValueArgument>(&step.arguments[index])) {
        kernels_[k].setArg(index, value->bytes.size(), value->bytes.data());
      } else {
        kernels_[k].setArg(index, local_space(std::get<LocalArgument>(step.arguments[index])));
      }
    }
    if (before_kernel && chunk == 0) before_kernel(queues_[queue], local_bytes_[k]);
    auto& command = launch.commands.emplace_back(
        Launch::Command{{step.kernel, queue, static_cast<std::uint32_t>(chunk)}, {}, /*is_kernel=*/true});
    queues_[queue].enqueueNDRangeKernel(kernels_[k], cl::NullRange, to_range(step.global), to_range(step.local),
                                        k == 0 ? &after : nullptr, &command.event);
  }
}

void Launcher::enqueue_copies(const LaunchBuffers& buffers, std::size_t chunk, bool out, bool return_inputs,
                              const std::vector<cl::Event>& after, Launch& launch) const {
  const std::uint32_t queue = queue_of(chunk, out ? copy_out : copy_in);
  for (std::size_t k = 0; k < plan_.buffers.size(); ++k) {
    const BufferPlan& buffer = plan_.buffers[k];
    const bool copied = out ? buffer.is_output() || return_inputs : buffer.access != Access::out;
    if (!buffer.streamed || !copied) continue;
    const Block& block = buffers.block(k, chunk);
    char* host = buffers.buffers()[k].host->host + plan_.bytes_of(buffer, plan_.chunks[chunk].first);
    auto& command = launch.commands.emplace_back(
        Launch::Command{{(out ? "read " : "write ") + buffer.name, queue, static_cast<std::uint32_t>(chunk)}});
    if (out) {
      queues_[queue].enqueueReadBuffer(block.buffer, CL_FALSE, 0, block.bytes, host, &after, &command.event);
    } else {
      queues_[queue].enqueueWriteBuffer(block.buffer, CL_FALSE, 0, block.bytes, host, &after, &command.event);
    }
  }
}

Launch Launcher::enqueue(const LaunchBuffers& buffers, bool return_inputs, const BeforeKernel& before_kernel) {
  Launch launch;
  // Positions in `launch.commands`: each slot's last user, and the last kernel.
  std::vector<std::optional<std::size_t>> slot_user(plan_.chunks.size() + 1);
  std::optional<std::size_t> last_kernel;

  // A queue keeps its own order, so only commands on other queues need their events.
  const auto events_of = [&](std::initializer_list<std::optional<std::size_t>> earlier, std::uint32_t queue) {
    std::vector<cl::Event> events;
    for (const auto& position : earlier) {
      if (!position || launch.commands[*position].label.queue == queue) continue;
      queues_[launch.commands[*position].label.queue].flush();
      events.push_back(launch.commands[*position].event);
    }
    return events;
  };
  for (std::size_t chunk = 0; chunk < plan_.chunks.size(); ++chunk) {
    auto& user = slot_user[buffers.slot_of(chunk)];
    const std::size_t before = launch.commands.size();
    enqueue_copies(buffers, chunk, false, return_inputs, events_of({user}, queue_of(chunk, copy_in)), launch);
    if (launch.commands.size() > before) user = launch.commands.size() - 1;
    // Kernels stay in order across chunks, since they share the buffers that are not streamed.
    enqueue_steps(buffers, chunk, events_of({user, last_kernel}, queue_of(chunk, execute)), before_kernel, launch);
    last_kernel = launch.commands.size() - 1;
    enqueue_copies(buffers, chunk, true, return_inputs, events_of({last_kernel}, queue_of(chunk, copy_out)), launch);
    user = launch.commands.size() - 1;
    queues_[launch.commands.back().label.queue].flush();
  }
  return launch;
}

}  // namespace cltune
