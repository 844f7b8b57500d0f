#pragma once

#include <map>
#include <tuple>

#include "core/launch_plan.hpp"
#include "opencl/bindings.hpp"

namespace cltune {

/// The sub-buffers that a launch passes. A kernel does not keep its arguments alive, so this does.
class SubBuffers {
 public:
  /// `buffer` may be a sub-buffer itself. Throws Rejected if the device cannot start a sub-buffer at that offset.
  const cl::Memory& of(const OpenDevice& device, cl_mem buffer, BufferPart part);

 private:
  std::map<std::tuple<cl_mem, std::uint64_t, std::uint64_t>, cl::Memory> made_;
};

}  // namespace cltune
