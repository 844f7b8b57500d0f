#include "opencl/sub_buffers.hpp"

#include <fmt/core.h>

namespace cltune {

const cl::Memory& SubBuffers::of(const OpenDevice& device, cl_mem buffer, BufferPart part) {
  cl::Memory& made = made_[{buffer, part.offset, part.bytes}];
  if (made() != nullptr) return made;
  const cl_uint alignment = device.device.getInfo<CL_DEVICE_MEM_BASE_ADDR_ALIGN>() / 8;
  if (part.offset % alignment != 0) {
    throw Rejected{{Status::unfit, Phase::setup,
                    fmt::format("a part starts at byte {}, but this device's sub-buffers start at multiples of {}",
                                part.offset, alignment)}};
  }
  const cl::Buffer given(buffer, /*retainObject=*/true);
  const cl::Memory parent = given.getInfo<CL_MEM_ASSOCIATED_MEMOBJECT>();
  const cl_buffer_region region{given.getInfo<CL_MEM_OFFSET>() + part.offset, part.bytes};
  cl::Buffer whole(parent() != nullptr ? parent() : buffer, /*retainObject=*/true);
  return made = whole.createSubBuffer(0, CL_BUFFER_CREATE_TYPE_REGION, &region);
}

}  // namespace cltune
