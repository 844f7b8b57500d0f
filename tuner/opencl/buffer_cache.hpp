#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/launch_plan.hpp"
#include "opencl/bindings.hpp"

namespace cltune {

/// One block of memory that a plan uses.
struct Block {
  Block() = default;
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;
  ~Block();

  std::string key;
  std::uint64_t bytes = 0;
  cl::Buffer buffer;  ///< The buffer that is passed to kernels.

  /// For an image: what kernels get instead, once a step has used it. `buffer` then holds a copy for filling and
  /// checking.
  cl::Memory image;

  cl::Buffer whole;  ///< `buffer` with `guard` bytes before it and after it.
  std::uint64_t guard = 0;
  std::uint64_t guard_pattern = 0;  ///< One scalar's bits.

  char* host = nullptr;  ///< The host's side of a streamed buffer: `buffer` mapped, or else `pageable`.
  std::vector<char> pageable;
  cl::CommandQueue mapped_by;

  std::optional<std::uint64_t> holds;     ///< The id of the array that was uploaded to this block.
  std::optional<std::uint32_t> checksum;  ///< DeviceChecks::checksum of that array.
};

/// Keeps blocks from one configuration to the next, so that inputs are allocated and uploaded once.
class BufferCache {
 public:
  BufferCache(const OpenDevice& device, std::uint64_t guard_bytes);

  /// A device buffer with guards. `salt` gives each buffer its own guard pattern, so that a copy from one buffer's
  /// guard into another's is detected. `slot` tells a streamed buffer's device buffers apart.
  std::shared_ptr<Block> guarded(const BufferPlan& buffer, std::uint64_t bytes, std::size_t slot, std::uint32_t salt);

  /// Host memory for a streamed buffer.
  std::shared_ptr<Block> on_host(const BufferPlan& buffer, HostMemory kind);

  /// A device copy of the array `id`, or null if the device has no memory to spare.
  std::shared_ptr<Block> copy_of(std::uint64_t id, const void* data, std::uint64_t bytes);

 private:
  std::shared_ptr<Block> find(const std::string& key);
  std::shared_ptr<Block> create(const std::string& key, std::uint64_t bytes);

  /// Frees unused blocks, oldest first, and returns the bytes that remain taken.
  std::uint64_t make_room(std::uint64_t bytes);

  const OpenDevice& device_;
  std::uint64_t guard_bytes_;
  std::list<std::shared_ptr<Block>> blocks_;  ///< Most recently used first.
};

/// Enqueues filling a range of a buffer with one scalar.
void fill(const cl::CommandQueue& queue, const cl::Buffer& buffer, ScalarType type, std::uint64_t pattern,
          std::uint64_t offset, std::uint64_t bytes);

}  // namespace cltune
