#pragma once

#include "core/launch_plan.hpp"
#include "opencl/bindings.hpp"

namespace cltune {

/// Creates the image of a buffer that is one. Throws Rejected if the device lacks its format or its size.
cl::Memory create_image(const OpenDevice& device, const BufferPlan& buffer);

/// A buffer or an image, as one end of a copy. A sub-buffer is given as its parent and an offset, since PoCL 3 crashes
/// in a copy between a sub-buffer and an image.
struct CopyEnd {
  const cl::Memory& memory;
  const std::optional<ImagePlan>& image;
  std::uint64_t offset = 0;
};

/// Enqueues a copy of everything. Both ends have `bytes` bytes. `event` may be null.
void enqueue_copy(const cl::CommandQueue& queue, const CopyEnd& from, const CopyEnd& to, std::uint64_t bytes,
                  cl_event* event);

cl::Sampler create_sampler(const OpenDevice& device, const SamplerArgument& sampler);

}  // namespace cltune
