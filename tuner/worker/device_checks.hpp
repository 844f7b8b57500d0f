#pragma once

#include <optional>

#include "arrays/compare.hpp"
#include "launch/programs.hpp"
#include "worker/buffer_cache.hpp"

namespace cltune {

/// Runs cltune's own kernels, which flush the caches, poison local memory, and check buffers on the device.
class DeviceChecks {
 public:
  DeviceChecks(OwnQueue queue, ProgramCache& programs)
      : queue_(queue), info_(queue.device.info()), programs_(programs) {}

  /// Builds and allocates what flush() needs.
  void prepare_flush();

  /// Builds what checksum() needs.
  void prepare_checksum() { kernel("checksum"); }

  /// Enqueues a kernel that evicts everything from the device's caches.
  void flush();

  /// Keeps the commands that are enqueued from now on waiting while the result lives, so that the host leaves no gaps
  /// between them. They wait for a few milliseconds at most, since a driver's call may itself wait for them. CUDA only.
  std::shared_ptr<void> hold();

  /// Enqueues a kernel on `queue` that overwrites what a kernel with `bytes` of local memory would find there.
  void poison_local_memory(DeviceQueue* queue, std::uint64_t bytes, std::uint32_t salt);

  /// A sum over the block's contents, which any change is all but certain to alter.
  std::uint32_t checksum(const Block& block);

  /// The largest difference, but only if the host's comparison would pass. After nothing, the host must compare.
  std::optional<double> if_surely_matches(const Block& actual, const Block& expected, ScalarType type,
                                          Tolerance tolerance);

 private:
  struct OwnKernel {
    std::shared_ptr<BuiltProgram> program;
    DeviceKernel* handle = nullptr;
    std::size_t group_size = 0;
  };

  const OwnKernel& kernel(const std::string& name);
  /// Launches `groups` groups of `size` work-items, with `result_` as a further last argument.
  void launch(DeviceQueue* queue, const OwnKernel& kernel, std::vector<BoundArgument> arguments, std::size_t groups,
              std::size_t size);
  std::uint32_t result_of(const OwnKernel& kernel, std::vector<BoundArgument> arguments);

  OwnQueue queue_;
  const DeviceInfo& info_;
  ProgramCache& programs_;
  std::map<std::string, OwnKernel> kernels_;
  Owned<DeviceMemory> result_;
  Owned<DeviceMemory> zeros_;
  std::uint64_t zeros_bytes_ = 0;
  Owned<DeviceMemory> released_;  ///< The number of the last hold that has ended, in the host's memory.
  std::shared_ptr<char> released_on_host_;
  std::uint32_t holds_ = 0;
};

}  // namespace cltune
