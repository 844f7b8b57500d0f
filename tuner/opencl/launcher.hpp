#pragma once

#include <functional>
#include <vector>

#include "opencl/launch_buffers.hpp"
#include "opencl/programs.hpp"

namespace cltune {

/// The commands of one launch, in flight.
struct Launch {
  struct Command {
    TimelineEvent label;
    cl::Event event;
    bool is_kernel = false;
  };
  std::vector<Command> commands;

  /// Waits for every command. Throws cl::Error if one has failed.
  void wait() const;

  /// The finished commands' times. Throws Rejected if the driver's clock gives none.
  std::vector<TimelineEvent> timeline() const;
};

/// Enqueues a plan: its steps, and for a streamed plan each chunk's copies, joined by events.
class Launcher {
 public:
  /// Checks each step against its kernel's signature and the device's limits. Throws Rejected. `queues` starts with the
  /// device's main queue, and grows to as many queues as the plan needs.
  Launcher(const OpenDevice& device, const BuiltProgram& program, const LaunchPlan& plan,
           std::vector<cl::CommandQueue>& queues);

  /// Called with a queue and a kernel's bytes of local memory, just before that kernel is enqueued there.
  using BeforeKernel = std::function<void(const cl::CommandQueue&, std::uint64_t local_bytes)>;

  /// With `return_inputs`, streamed inputs are copied out again too, so that the host sees what kernels did to them
  /// before the next chunk takes their place. `before_kernel` is optional, and is called for the first chunk only.
  Launch enqueue(const LaunchBuffers& buffers, bool return_inputs, const BeforeKernel& before_kernel);

  /// Whether any of the steps may use local memory.
  bool may_use_local_memory() const { return may_use_local_memory_; }

 private:
  /// Returns the bytes of local memory that the kernel uses.
  std::uint64_t check_resources(const Signature& signature, const StepPlan& step, cl::Kernel& kernel) const;
  void enqueue_steps(const LaunchBuffers& buffers, std::size_t chunk, const std::vector<cl::Event>& after,
                     const BeforeKernel& before_kernel, Launch& launch);
  void enqueue_copies(const LaunchBuffers& buffers, std::size_t chunk, bool out, bool return_inputs,
                      const std::vector<cl::Event>& after, Launch& launch) const;
  std::uint32_t queue_of(std::size_t chunk, std::size_t phase) const;

  const OpenDevice& device_;
  const LaunchPlan& plan_;
  std::vector<cl::CommandQueue>& queues_;
  bool may_use_local_memory_;
  std::vector<cl::Kernel> kernels_;         ///< For each step.
  std::vector<std::uint64_t> local_bytes_;  ///< For each step.
};

}  // namespace cltune
