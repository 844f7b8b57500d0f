#pragma once

#include <map>
#include <tuple>

#include "opencl/bindings.hpp"

namespace cltune {

/// The device seam on OpenCL 1.2. Its functions are in programs.cpp, memory.cpp and commands.cpp.
class OpenclDevice final : public Device {
 public:
  /// Takes over one reference to `context`.
  OpenclDevice(DeviceFacts facts, cl_context context, cl_device_id id);
  ~OpenclDevice() override;

  Owned<DeviceProgram> build(const std::string& source, const BuildOptions& options, bool with_binary,
                             BuildProducts& products) override;
  Owned<DeviceProgram> load(const std::string& binary, const std::string& options) override;
  Owned<DeviceKernel> make_kernel(DeviceProgram* program, const std::string& name, std::span<const Argument> arguments,
                                  KernelFacts& facts) override;
  std::pair<DeviceMemory*, std::uint64_t> symbol(DeviceProgram* /*program*/, const std::string& /*name*/) override {
    throw std::logic_error("an OpenCL build gives no symbols");
  }

  std::optional<std::string> why_no_image(const BufferPlan& buffer) override;
  Owned<DeviceMemory> allocate(std::uint64_t bytes, Memory where, const BufferPlan* image) override;
  Owned<DeviceMemory> part_of(DeviceMemory* buffer, BufferPart part) override;
  std::shared_ptr<char> map(DeviceQueue* queue, DeviceMemory* buffer, std::uint64_t bytes, bool writable) override;
  std::optional<MemoryFacts> describe(DeviceMemory* memory, const BufferPlan& use) override;
  void fill(const Order& order, DeviceMemory* buffer, BufferPart part, std::string_view pattern) override;
  void copy(const Order& order, const CopyEnd& from, const CopyEnd& to, std::uint64_t bytes) override;

  OpenQueue open_queue(DeviceQueue* existing) override;
  void flush(DeviceQueue* queue, bool wait) override;
  void launch(const Order& order, DeviceKernel* kernel, std::span<const BoundArgument> arguments,
              const Grid& grid) override;
  void mark(const Order& order) override;
  EventStage stage_of(DeviceEvent* event, bool wait) override;
  EventTimes times_of(DeviceEvent* event) override;

 private:
  std::string with_own_options(const std::string& options) const;
  bool has_images() const { return ask<cl_bool>(clGetDeviceInfo, id_, CL_DEVICE_IMAGE_SUPPORT) != CL_FALSE; }
  cl_int set_argument(cl_kernel kernel, cl_uint index, const BoundArgument& argument);
  cl_sampler sampler_for(const SamplerArgument& sampler);

  cl_context context_;
  cl_device_id id_;
  bool takes_nvidias_options_;
  std::map<std::tuple<Addressing, Filtering, bool>, cl_sampler> samplers_;
};

/// Calls a clEnqueue function. `arguments` are those between the queue and the wait list.
template <class Function, class... Arguments>
void enqueue_command(const char* call, Function function, const Order& order, Arguments... arguments) {
  const auto* waits = order.after.empty() ? nullptr : reinterpret_cast<const cl_event*>(order.after.data());
  cl_event event = nullptr;
  succeed(function(native(order.queue), arguments..., static_cast<cl_uint>(order.after.size()), waits,
                   order.event != nullptr ? &event : nullptr),
          call);
  if (order.event != nullptr) *order.event = own<DeviceEvent, clReleaseEvent>(event);
}

}  // namespace cltune
