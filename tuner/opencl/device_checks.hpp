#pragma once

#include <optional>

#include "arrays/compare.hpp"
#include "opencl/buffer_cache.hpp"
#include "opencl/programs.hpp"

namespace cltune {

/// Runs cltune's own kernels, which flush the caches, poison local memory, and check buffers on the device.
class DeviceChecks {
 public:
  DeviceChecks(const OpenDevice& device, ProgramCache& programs) : device_(device), programs_(programs) {}

  /// Builds and allocates what flush() needs.
  void prepare_flush();

  /// Builds what checksum() needs.
  void prepare_checksum() { kernel(checksum_, "checksum", ""); }

  /// Enqueues a kernel that evicts everything from the device's caches.
  void flush();

  /// Enqueues a kernel on `queue` that overwrites what a kernel with `bytes` of local memory would find there.
  void poison_local_memory(const cl::CommandQueue& queue, std::uint64_t bytes, std::uint32_t salt);

  /// A sum over the block's contents, which any change is all but certain to alter.
  std::uint32_t checksum(const Block& block);

  /// The largest difference, but only if the host's comparison would pass. After nothing, the host must compare.
  std::optional<double> if_surely_matches(const Block& actual, const Block& expected, ScalarType type,
                                          Tolerance tolerance);

 private:
  cl::Kernel& kernel(cl::Kernel& known, const char* name, const char* options);
  template <class... Arguments>
  std::uint32_t run(cl::Kernel& kernel, const Arguments&... arguments);

  const OpenDevice& device_;
  ProgramCache& programs_;
  cl::Kernel sweep_;
  cl::Kernel poison_local_;
  cl::Kernel checksum_;
  cl::Kernel compare_;
  cl::Buffer result_;
  cl::Buffer zeros_;
  std::uint64_t zeros_bytes_ = 0;
};

}  // namespace cltune
