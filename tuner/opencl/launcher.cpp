#include "opencl/launcher.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "opencl/images.hpp"
#include "support/text.hpp"

namespace cltune {
namespace {

constexpr std::size_t copy_in = 0;
constexpr std::size_t execute = 1;
constexpr std::size_t copy_out = 2;
constexpr std::size_t commands_kept = 1200;

[[noreturn]] void reject(Status status, std::string detail) {
  throw Rejected{{status, Phase::setup, std::move(detail)}};
}

cl::NDRange to_range(const std::vector<std::uint64_t>& sizes) {
  if (sizes.empty()) return cl::NullRange;
  if (sizes.size() == 1) return {sizes[0]};
  return sizes.size() == 2 ? cl::NDRange(sizes[0], sizes[1]) : cl::NDRange(sizes[0], sizes[1], sizes[2]);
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
  std::vector<TimelineEvent> timeline;
  std::vector<std::array<cl_ulong, 2>> stamps;
  cl_ulong origin = std::numeric_limits<cl_ulong>::max();
  cl_ulong left_out = 0;
  bool backwards = false;
  for (std::size_t k = 0; k < commands.size(); ++k) {
    if (!commands[k].timed) continue;
    const cl_ulong start = commands[k].event.getProfilingInfo<CL_PROFILING_COMMAND_START>();
    const cl_ulong end = commands[k].event.getProfilingInfo<CL_PROFILING_COMMAND_END>();
    if (!stamps.empty() && !commands[k - 1].timed) left_out = start - stamps.back()[1];
    stamps.push_back({start - left_out, end - left_out});
    origin = std::min(origin, start - left_out);
    backwards |= end < start;
    timeline.push_back(commands[k].label);
  }
  for (std::size_t k = 0; k < timeline.size(); ++k) {
    timeline[k].start_ms = static_cast<double>(stamps[k][0] - origin) * 1e-6;
    timeline[k].end_ms = static_cast<double>(stamps[k][1] - origin) * 1e-6;
  }
  if (backwards || span_ms(timeline) < least_real_ms) {
    throw Rejected{{Status::launch_failed, Phase::launch,
                    "the driver's profiling clock gave no time (END is not after START); a larger problem may help"}};
  }
  return timeline;
}

Launcher::Launcher(const OpenDevice& device, const BuiltProgram& program, const LaunchPlan& plan,
                   std::vector<cl::CommandQueue>& queues, StructSizes& struct_sizes)
    : device_(device), program_(program), plan_(plan), queues_(queues), struct_sizes_(struct_sizes) {
  for (const auto& step : plan.chunks.front().steps) {
    if (step.kind == StepKind::kernel) kernel_for(step);
  }
  while (plan.stream && queues.size() < plan.stream->queues) {
    queues.emplace_back(device.context, device.device, CL_QUEUE_PROFILING_ENABLE);
  }
}

Launcher::CheckedKernel& Launcher::kernel_for(const StepPlan& step) {
  std::vector<std::uint64_t> shape = step.local;
  for (const auto& argument : step.arguments) {
    const auto* local = std::get_if<LocalArgument>(&argument);
    const auto* named = std::get_if<BufferArgument>(&argument);
    const auto* value = std::get_if<ValueArgument>(&argument);
    const auto* fields = std::get_if<StructArgument>(&argument);
    shape.push_back(argument.index());
    shape.push_back(local    ? local->bytes
                    : named  ? named->buffer
                    : value  ? value->bytes.size() * 16 + static_cast<int>(value->type.scalar)
                    : fields ? fields->bytes.size()
                             : 0);
  }
  const auto [known, is_new] = kernels_.try_emplace({step.kernel, std::move(shape)});
  if (!is_new) return known->second;
  if (const auto cause = why_unfit(step, plan_, device_.info.limits)) reject(Status::unfit, *cause);
  Signature signature = find_signature(program_, step.kernel);
  cl::Kernel kernel(program_.handle, step.kernel.c_str());
  signature.count = kernel.getInfo<CL_KERNEL_NUM_ARGS>();
  if (const auto cause = explain_mismatch(signature, step, plan_.buffers)) reject(Status::launch_failed, *cause);
  struct_sizes_.check(program_, signature, step, plan_.buffers);
  const std::uint64_t local_bytes = check_resources(signature, step, kernel);
  return known->second = {std::move(kernel), local_bytes};
}

// CL_KERNEL_WORK_GROUP_SIZE is not checked: drivers launch kernels well beyond it, so the launch itself decides.
std::uint64_t Launcher::check_resources(const Signature& signature, const StepPlan& step, cl::Kernel& kernel) const {
  const DeviceLimits& limits = device_.info.limits;
  for (cl_uint k = 0; k < step.arguments.size(); ++k) {
    if (const auto* local = std::get_if<LocalArgument>(&step.arguments[k])) kernel.setArg(k, local_space(*local));
    const auto* named = std::get_if<BufferArgument>(&step.arguments[k]);
    if (named == nullptr || k >= signature.arguments.size() || signature.arguments[k].space != AddressSpace::constant)
      continue;
    const BufferPlan& buffer = plan_.buffers[named->buffer];
    const std::uint64_t bytes = named->part ? named->part->bytes : plan_.bytes_of(buffer, plan_.chunks.front().count);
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

void Launcher::enqueue_kernel(const LaunchBuffers& buffers, const StepPlan& step, std::size_t chunk,
                              const std::vector<cl::Event>& after, const BeforeKernel& before_kernel, Launch& launch) {
  auto& [kernel, local_bytes] = kernel_for(step);
  for (cl_uint index = 0; index < step.arguments.size(); ++index) {
    const Argument& argument = step.arguments[index];
    if (const auto* named = std::get_if<BufferArgument>(&argument)) {
      const cl::Memory& memory = buffers.memory(named->buffer, chunk);
      kernel.setArg(index, named->part ? parts_.of(device_, memory(), *named->part) : memory);
    } else if (const auto* value = std::get_if<ValueArgument>(&argument)) {
      kernel.setArg(index, value->bytes.size(), value->bytes.data());
    } else if (const auto* fields = std::get_if<StructArgument>(&argument)) {
      kernel.setArg(index, fields->bytes.size(), fields->bytes.data());
    } else if (const auto* sampler = std::get_if<SamplerArgument>(&argument)) {
      cl::Sampler& made = samplers_[{sampler->address, sampler->filter, sampler->normalized}];
      if (made() == nullptr) made = create_sampler(device_, *sampler);
      kernel.setArg(index, made);
    } else {
      kernel.setArg(index, local_space(std::get<LocalArgument>(argument)));
    }
  }
  const std::uint32_t queue = queue_of(chunk, execute);
  if (before_kernel && chunk == 0) before_kernel(queues_[queue], local_bytes);
  auto& command = launch.commands.emplace_back(
      Launch::Command{{step.kernel, queue, static_cast<std::uint32_t>(chunk)}, {}, /*is_kernel=*/true, step.timed});
  queues_[queue].enqueueNDRangeKernel(kernel, cl::NullRange, to_range(step.global), to_range(step.local), &after,
                                      &command.event);
}

void Launcher::enqueue_step(const LaunchBuffers& buffers, const StepPlan& step, const BeforeKernel& before_kernel,
                            Launch& launch) {
  if (std::count(step.global.begin(), step.global.end(), 0) > 0) return;  // A late pass may have nothing left to do.
  auto& commands = launch.commands;
  if (commands.size() >= commands_kept && commands.back().timed == step.timed && commands.end()[-2].timed == step.timed)
    commands.pop_back();
  if (step.kind == StepKind::kernel) {
    return enqueue_kernel(buffers, step, 0, {}, commands.size() + 1 < commands_kept ? before_kernel : BeforeKernel(),
                          launch);
  }
  const auto end_at = [&](const Argument& argument) {
    const std::size_t buffer = std::get<BufferArgument>(argument).buffer;
    const auto& image = plan_.buffers[buffer].image;
    const Block& block = buffers.block(buffer, 0);
    return image ? CopyEnd{buffers.memory(buffer, 0), image} : CopyEnd{block.whole, image, block.guard};
  };
  const CopyEnd first = end_at(step.arguments.front());
  const std::uint64_t bytes = plan_.buffers[std::get<BufferArgument>(step.arguments.front()).buffer].bytes();
  cl_event& event = commands.emplace_back(Launch::Command{.label = {step.kernel}, .timed = step.timed}).event();
  if (step.kind == StepKind::copy)
    return enqueue_copy(device_.queue, first, end_at(step.arguments.back()), bytes, &event);
  const std::string& pattern = std::get<ValueArgument>(step.arguments.back()).bytes;
  const cl_int code = clEnqueueFillBuffer(device_.queue(), first.memory(), pattern.data(), pattern.size(), first.offset,
                                          bytes, 0, nullptr, &event);
  if (code != CL_SUCCESS) throw cl::Error(code, "clEnqueueFillBuffer");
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

Launch Launcher::enqueue_stream(const LaunchBuffers& buffers, bool return_inputs, const BeforeKernel& before_kernel) {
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
    std::vector<cl::Event> after = events_of({user, last_kernel}, queue_of(chunk, execute));
    for (const auto& step : plan_.chunks[chunk].steps)
      enqueue_kernel(buffers, step, chunk, std::exchange(after, {}), before_kernel, launch);
    last_kernel = launch.commands.size() - 1;
    enqueue_copies(buffers, chunk, true, return_inputs, events_of({last_kernel}, queue_of(chunk, copy_out)), launch);
    user = launch.commands.size() - 1;
    queues_[launch.commands.back().label.queue].flush();
  }
  return launch;
}

}  // namespace cltune
