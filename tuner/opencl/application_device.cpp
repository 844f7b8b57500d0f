#include "opencl/application_device.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <system_error>

#include "opencl/application_launch.hpp"
#include "opencl/query.hpp"
#include "platform/installation.hpp"

namespace cltune {
namespace {

constexpr std::size_t most_remembered_queues = 16;

// Turns what the code below throws into the library's own errors.
template <class Action>
auto with_public_errors(const std::string& name, Action action) {
  try {
    return action();
  } catch (const InputError& error) {
    throw InputError(name + ": " + error.what());
  } catch (const Rejected& rejected) {
    throw DeviceError(fmt::format("{}: {}{}{}", name, rejected.failure.detail, rejected.failure.log.empty() ? "" : "\n",
                                  rejected.failure.log));
  } catch (const cl::Error& error) {
    throw DeviceError(fmt::format("{}: {} gave {}", name, error.what(), error_name(error.err())));
  } catch (const std::system_error& error) {
    throw DeviceError(name + ": " + error.what());
  }
}

OpenDevice adopt_device(cl_context context, cl_device_id device) {
  if (context == nullptr || device == nullptr) throw InputError("the context or the device is null");
  OpenDevice adopted{query_device(device), cl::Device(device, /*retainObject=*/true),
                     cl::Context(context, /*retainObject=*/true)};
  const auto members = adopted.context.getInfo<CL_CONTEXT_DEVICES>();
  if (std::none_of(members.begin(), members.end(), [&](const cl::Device& member) { return member() == device; }))
    throw InputError("the device is not one of the context's");
  return adopted;
}

}  // namespace

std::optional<std::size_t> bytes_of(cl_mem memory) {
  std::size_t bytes = 0;
  if (memory == nullptr || clGetMemObjectInfo(memory, CL_MEM_SIZE, sizeof bytes, &bytes, nullptr) != CL_SUCCESS)
    return std::nullopt;
  return bytes;
}

struct ApplicationDevice::State {
  State(cl_context context, cl_device_id id, std::string space_name)
      : name(std::move(space_name)),
        device(with_public_errors(name, [&] { return adopt_device(context, id); })),
        programs(device, writable_cache_folder().value_or("")) {}

  QueueState& state_of(cl_command_queue queue) {
    if (const auto known = queues.find(queue); known != queues.end()) return known->second;
    if (queue == nullptr) throw InputError("the queue is null");
    QueueState added{cl::CommandQueue(queue, /*retainObject=*/true)};
    if (added.queue.getInfo<CL_QUEUE_DEVICE>()() != device.device() ||
        added.queue.getInfo<CL_QUEUE_CONTEXT>()() != device.context())
      throw InputError("the queue belongs to another device or context");
    added.properties = added.queue.getInfo<CL_QUEUE_PROPERTIES>();
    if (queues.size() >= most_remembered_queues) queues.clear();
    return queues[queue] = std::move(added);
  }

  std::string name;
  OpenDevice device;
  ProgramCache programs;
  std::map<cl_command_queue, QueueState> queues;
};

ApplicationDevice::ApplicationDevice(cl_context context, cl_device_id device, std::string name)
    : state_(std::make_unique<State>(context, device, std::move(name))) {}

ApplicationDevice::~ApplicationDevice() = default;

const DeviceInfo& ApplicationDevice::info() const { return state_->device.info; }

std::shared_ptr<ReadyPlan> ApplicationDevice::prepare(const std::string& source, LaunchPlan plan,
                                                      std::vector<ScratchNeeds> scratch, LoopWalk loops) {
  return with_public_errors(state_->name, [&] {
    auto program = state_->programs.get(source, plan.options);
    auto ready = std::make_shared<ReadyPlan>(
        ReadyPlan{std::move(program), std::move(plan), std::move(scratch), std::move(loops)});
    for (const auto& step : ready->plan.chunks.front().steps) {
      if (step.kind == StepKind::kernel) ready->kernel_for(step);
    }
    return ready;
  });
}

void ApplicationDevice::enqueue(ReadyPlan& ready, const ApplicationCall& call, LaunchTimer* timer) {
  with_public_errors(state_->name, [&] {
    enqueue_application_launch(state_->device, ready, state_->state_of(call.queue), call, timer);
  });
}

}  // namespace cltune
