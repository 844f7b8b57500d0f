#pragma once

#include <memory>
#include <span>
#include <vector>

#include "capture/layer/objects.hpp"

namespace cltune::capture::layer {

/// The contents of a launch's memory, before and after it. The reads are only enqueued, because waiting for them could
/// deadlock a program that holds its launch back with a user event.
class Snapshot {
 public:
  /// `launch` has the sizes. Throws Refusal.
  Snapshot(const KernelState& kernel, LaunchRecord launch);

  /// Enqueues a read of all memory after `events`, and returns an event for their end, which the caller releases, or
  /// null if nothing was enqueued. The object must live until then. After a failure, finish() throws.
  cl_event read(cl_command_queue queue, std::span<const cl_event> events, bool after_launch);

  /// Stores the contents, once both reads have ended. Throws Refusal.
  LaunchRecord finish();

 private:
  struct Region {
    cl_mem memory = nullptr;  ///< What is read: an image, a buffer, or the parent of overlapping sub-buffers.
    cl_mem root = nullptr;
    std::uint64_t offset = 0;  ///< In `root`.
    bool swaps_red_and_blue = false;
    std::string before;
    std::string after;
  };

  void add_image(cl_mem image, ArgumentRecord& argument);
  void add_buffers(const KernelState& kernel);
  cl_int enqueue_read(cl_command_queue queue, std::size_t region, char* to, std::span<const cl_event> events,
                      cl_event* end) const;

  LaunchRecord launch_;
  std::vector<Region> regions_;  ///< One for each of `launch_.memory`.
  cl_int error_ = CL_SUCCESS;
};

}  // namespace cltune::capture::layer
