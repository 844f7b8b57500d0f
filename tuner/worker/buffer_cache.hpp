#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "worker/own_queue.hpp"

namespace cltune {

/// One block of memory that a plan uses.
struct Block {
  std::string key;
  std::uint64_t bytes = 0;
  std::shared_ptr<DeviceMemory> whole;   ///< `buffer` with `guard` bytes before it and after it.
  std::shared_ptr<DeviceMemory> buffer;  ///< The buffer that is passed to kernels.
  std::uint64_t guard = 0;
  std::uint64_t guard_pattern = 0;         ///< One scalar's bits.
  std::vector<std::uint64_t> guard_words;  ///< The host's last copy of the guard before `buffer`, and of the one after.

  /// For an image: what kernels get instead, once a step has used it. `buffer` then holds a copy for filling and
  /// checking.
  Owned<DeviceMemory> image;

  std::shared_ptr<char> host;  ///< The host's side of a streamed buffer: `buffer` mapped, or else pageable memory.

  std::optional<std::uint64_t> holds;     ///< The id of the array that was uploaded to this block.
  std::optional<std::uint32_t> checksum;  ///< DeviceChecks::checksum of that array.
};

/// Keeps blocks from one configuration to the next, so that inputs are allocated and uploaded once.
class BufferCache {
 public:
  BufferCache(OwnQueue queue, std::uint64_t guard_bytes, std::uint64_t most_slack_bytes);

  /// A device buffer with guards. `salt` gives each buffer its own guard pattern, so that a copy from one buffer's
  /// guard into another's is detected. `slot` tells a streamed buffer's device buffers apart.
  std::shared_ptr<Block> guarded(const BufferPlan& buffer, std::uint64_t bytes, std::size_t slot, std::uint32_t salt);

  /// Host memory for a streamed buffer.
  std::shared_ptr<Block> host_side(const BufferPlan& buffer, HostMemory kind);

  /// A device copy of the array `id`, or null if the device has no memory to spare.
  std::shared_ptr<Block> copy_of(std::uint64_t id, const void* data, std::uint64_t bytes);

  /// Frees every block that no launch holds.
  void clear() { blocks_.clear(); }

  /// Whether new buffers ask for huge pages, which a CPU device fills several times faster. They also change a
  /// kernel's speed, so they are only for a launch that is not timed.
  void use_huge_pages(bool are_used) { uses_huge_pages_ = are_used; }

 private:
  std::shared_ptr<Block> find(const std::string& key);
  std::shared_ptr<Block> create(const std::string& key, std::uint64_t bytes);

  /// Frees unused blocks, oldest first, and returns the bytes that remain taken.
  std::uint64_t make_room(std::uint64_t bytes);

  OwnQueue queue_;
  std::uint64_t guard_bytes_;
  std::uint64_t most_slack_bytes_;
  bool uses_huge_pages_ = false;
  std::list<std::shared_ptr<Block>> blocks_;  ///< Most recently used first.
};

}  // namespace cltune
