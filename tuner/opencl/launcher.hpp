#pragma once

#include <functional>
#include <map>
#include <vector>

#include "opencl/launch_buffers.hpp"
#include "opencl/programs.hpp"
#include "opencl/struct_sizes.hpp"
#include "opencl/sub_buffers.hpp"

namespace cltune {

/// The commands of one launch, in flight.
struct Launch {
  struct Command {
    TimelineEvent label;
    cl::Event event;
    bool is_kernel = false;
    bool timed = true;
  };
  std::vector<Command> commands;

  /// Waits for every command. Throws cl::Error if one has failed.
  void wait() const;

  /// The finished commands' times, as if the untimed ones took none. Throws Rejected if the driver's clock gives none.
  std::vector<TimelineEvent> timeline() const;
};

/// Enqueues a plan: its steps, and for a streamed plan each chunk's copies, joined by events.
class Launcher {
 public:
  /// Checks each step against its kernel's signature and the device's limits. Throws Rejected. `queues` starts with the
  /// device's main queue, and grows to as many queues as the plan needs.
  Launcher(const OpenDevice& device, const BuiltProgram& program, const LaunchPlan& plan,
           std::vector<cl::CommandQueue>& queues, StructSizes& struct_sizes);

  /// Called with a queue and a kernel's bytes of local memory, just before that kernel is enqueued there.
  using BeforeKernel = std::function<void(const cl::CommandQueue&, std::uint64_t local_bytes)>;

  /// Enqueues a streamed plan. With `return_inputs`, streamed inputs are copied out again too, so that the host sees
  /// what kernels did to them before the next chunk takes their place. `before_kernel` is optional, and is called for
  /// the first chunk only.
  Launch enqueue_stream(const LaunchBuffers& buffers, bool return_inputs, const BeforeKernel& before_kernel);

  /// Enqueues one step of a plan that is not streamed. A long launch keeps only its first commands, and those at which
  /// timing starts or stops. Throws Rejected.
  void enqueue_step(const LaunchBuffers& buffers, const StepPlan& step, const BeforeKernel& before_kernel,
                    Launch& launch);

  /// Whether any of the steps may use local memory.
  bool may_use_local_memory() const { return program_.mentions_local_memory; }

 private:
  struct CheckedKernel {
    cl::Kernel kernel;
    std::uint64_t local_bytes = 0;
  };

  /// The step's kernel. It is checked the first time that a step has this kernel, local size and shape of arguments.
  CheckedKernel& kernel_for(const StepPlan& step);
  /// Returns the bytes of local memory that the kernel uses.
  std::uint64_t check_resources(const Signature& signature, const StepPlan& step, cl::Kernel& kernel) const;
  void enqueue_kernel(const LaunchBuffers& buffers, const StepPlan& step, std::size_t chunk,
                      const std::vector<cl::Event>& after, const BeforeKernel& before_kernel, Launch& launch);
  void enqueue_copies(const LaunchBuffers& buffers, std::size_t chunk, bool out, bool return_inputs,
                      const std::vector<cl::Event>& after, Launch& launch) const;
  std::uint32_t queue_of(std::size_t chunk, std::size_t phase) const;

  const OpenDevice& device_;
  const BuiltProgram& program_;
  const LaunchPlan& plan_;
  std::vector<cl::CommandQueue>& queues_;
  StructSizes& struct_sizes_;
  std::map<std::pair<std::string, std::vector<std::uint64_t>>, CheckedKernel> kernels_;
  SubBuffers parts_;
  std::map<std::tuple<Addressing, Filtering, bool>, cl::Sampler> samplers_;
};

}  // namespace cltune
