#pragma once

#include <map>
#include <tuple>

#include "opencl/application_device.hpp"
#include "opencl/programs.hpp"

namespace cltune {

struct ReadyPlan {
  struct NamedKernel {
    cl::Kernel kernel;
    const Signature* signature = nullptr;
  };

  std::shared_ptr<const BuiltProgram> program;
  LaunchPlan plan;
  std::vector<ScratchNeeds> scratch;
  LoopWalk loops;
  std::map<std::string, NamedKernel> kernels;
  std::map<std::tuple<Addressing, Filtering, bool>, cl::Sampler> samplers;

  /// Creates the step's kernel if it is new. Throws Rejected if the step does not fit its signature.
  NamedKernel& kernel_for(const StepPlan& step);
};

/// What launches on one of the application's queues share. They run one after the other, so they share scratch buffers.
struct QueueState {
  struct Scratch {
    cl::Memory memory;
    BufferPlan plan;
  };

  cl::CommandQueue queue;
  cl_command_queue_properties properties = 0;
  cl::CommandQueue in_order;  ///< Made if `queue` is out of order, or cannot time a launch that must be timed.
  std::map<std::size_t, Scratch> scratch;
  std::vector<cl_mem> memory;  ///< For each buffer of the launch that is being enqueued.
};

/// Enqueues one launch. Throws InputError, Rejected or cl::Error.
void enqueue_application_launch(const OpenDevice& device, ReadyPlan& ready, QueueState& queue,
                                const ApplicationCall& call, LaunchTimer* timer);

}  // namespace cltune
