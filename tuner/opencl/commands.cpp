#include <algorithm>

#include <cltune/error.hpp>

#include "opencl/handles.hpp"
#include "opencl/opencl_device.hpp"

namespace cltune {
namespace {

bool has_property(cl_command_queue queue, cl_command_queue_properties property) {
  return (ask<cl_command_queue_properties>(clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES) & property) != 0;
}

bool is_in_order(cl_command_queue queue) { return !has_property(queue, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE); }

}  // namespace

cl_event for_application(DeviceEvent* event) {
  clRetainEvent(native(event));
  return native(event);
}

OpenclDevice::OpenclDevice(DeviceFacts facts, cl_context context, cl_device_id id)
    : Device(std::move(facts)),
      context_(context),
      id_(id),
      takes_nvidias_options_(ask_text(clGetDeviceInfo, id, CL_DEVICE_EXTENSIONS).find("cl_nv_compiler_options") !=
                             std::string::npos) {
  clRetainDevice(id_);
}

OpenclDevice::~OpenclDevice() {
  for (const auto& entry : samplers_) clReleaseSampler(entry.second);
  clReleaseContext(context_);
  clReleaseDevice(id_);
}

OpenQueue OpenclDevice::open_queue(DeviceQueue* existing) {
  if (existing == nullptr) {
    return {own<DeviceQueue, clReleaseCommandQueue>(
        create("clCreateCommandQueue", clCreateCommandQueue, context_, id_, CL_QUEUE_PROFILING_ENABLE))};
  }
  cl_command_queue queue = native(existing);
  if (whole_device(ask<cl_device_id>(clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE)) != whole_device(id_) ||
      ask<cl_context>(clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT) != context_)
    throw InputError("the queue belongs to another device or context");
  succeed(clRetainCommandQueue(queue), "clRetainCommandQueue");
  return {own<DeviceQueue, clReleaseCommandQueue>(queue), is_in_order(queue),
          has_property(queue, CL_QUEUE_PROFILING_ENABLE)};
}

void OpenclDevice::flush(DeviceQueue* queue, bool wait) {
  wait ? succeed(clFinish(native(queue)), "clFinish") : succeed(clFlush(native(queue)), "clFlush");
}

cl_sampler OpenclDevice::sampler_for(const SamplerArgument& sampler) {
  constexpr std::array<cl_addressing_mode, 5> modes{CL_ADDRESS_NONE, CL_ADDRESS_CLAMP_TO_EDGE, CL_ADDRESS_CLAMP,
                                                    CL_ADDRESS_REPEAT, CL_ADDRESS_MIRRORED_REPEAT};
  const std::tuple key(sampler.address, sampler.filter, sampler.normalized);
  if (const auto known = samplers_.find(key); known != samplers_.end()) return known->second;
  const cl_filter_mode filter = sampler.filter == Filtering::linear ? CL_FILTER_LINEAR : CL_FILTER_NEAREST;
  cl_sampler made = create("clCreateSampler", clCreateSampler, context_, sampler.normalized,
                           modes.at(static_cast<std::size_t>(sampler.address)), filter);
  return samplers_[key] = made;
}

cl_int OpenclDevice::set_argument(cl_kernel kernel, cl_uint index, const BoundArgument& argument) {
  using Kind = BoundArgument::Kind;
  if (argument.kind == Kind::memory) return clSetKernelArg(kernel, index, sizeof(cl_mem), &argument.data);
  if (argument.kind == Kind::sampler) {
    cl_sampler sampler = sampler_for(*static_cast<const SamplerArgument*>(argument.data));
    return clSetKernelArg(kernel, index, sizeof(cl_sampler), &sampler);
  }
  // OpenCL refuses a local argument of zero bytes, which is natural for a configuration that uses no local memory.
  return clSetKernelArg(kernel, index, std::max<std::size_t>(argument.bytes, 1), argument.data);
}

void OpenclDevice::launch(const Order& order, DeviceKernel* kernel, std::span<const BoundArgument> arguments,
                          const Grid& grid) {
  for (cl_uint k = 0; k < arguments.size(); ++k)
    succeed(set_argument(native(kernel), k, arguments[k]), "clSetKernelArg");
  enqueue_command("clEnqueueNDRangeKernel", clEnqueueNDRangeKernel, order, native(kernel), grid.dimensions, nullptr,
                  grid.global.data(), grid.local[0] == 0 ? nullptr : grid.local.data());
}

// On a queue that is out of order, a marker waits for all earlier commands if it has no wait list, and with PoCL even
// if it has one. So there the command is a fill of a buffer that nothing else uses.
void OpenclDevice::mark(const Order& order) {
  if (is_in_order(native(order.queue)))
    return enqueue_command("clEnqueueMarkerWithWaitList", clEnqueueMarkerWithWaitList, order);
  constexpr std::string_view word = "mark";
  fill(order, allocate(word.size(), Memory::device, nullptr).get(), {0, word.size()}, word);
}

EventStage OpenclDevice::stage_of(DeviceEvent* event, bool wait) {
  cl_event handle = native(event);
  if (wait) succeed(clWaitForEvents(1, &handle), "clWaitForEvents");
  const auto status = ask<cl_int>(clGetEventInfo, handle, CL_EVENT_COMMAND_EXECUTION_STATUS);
  if (status < 0) throw_driver_error(status, "the launch");
  return status == CL_COMPLETE ? EventStage::ended : status == CL_RUNNING ? EventStage::running : EventStage::waiting;
}

bool has_ended_well(DeviceEvent* event) {
  return ask<cl_int>(clGetEventInfo, native(event), CL_EVENT_COMMAND_EXECUTION_STATUS) == CL_COMPLETE;
}

bool is_ahead_in(cl_command_queue queue, DeviceEvent* event) {
  return ask<cl_command_queue>(clGetEventInfo, native(event), CL_EVENT_COMMAND_QUEUE) == queue &&
         (ask<cl_command_queue_properties>(clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES) &
          CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;
}

EventTimes OpenclDevice::times_of(DeviceEvent* event) {
  const auto stamp = [&](cl_profiling_info name) {
    cl_ulong time = 0;
    const cl_int code = clGetEventProfilingInfo(native(event), name, sizeof time, &time, nullptr);
    if (code != CL_PROFILING_INFO_NOT_AVAILABLE) succeed(code, "clGetEventProfilingInfo");
    return time;
  };
  return {stamp(CL_PROFILING_COMMAND_START), stamp(CL_PROFILING_COMMAND_END)};
}

}  // namespace cltune
