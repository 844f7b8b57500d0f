#pragma once

#include <memory>
#include <vector>

#include "core/job.hpp"
#include "opencl/buffer_cache.hpp"

namespace cltune {

/// One buffer's memory.
struct LaunchBuffer {
  const BufferPlan* plan = nullptr;
  const SharedArray* initial = nullptr;
  std::vector<std::shared_ptr<Block>> slots;  ///< Device memory: one block, or one per slot if streamed.
  std::shared_ptr<Block> host;                ///< For a streamed buffer.
  std::shared_ptr<Block> initial_copy;        ///< The initial contents on the device, to restore from.
};

/// A plan's buffers, allocated and holding their inputs.
class LaunchBuffers {
 public:
  /// `plan` and `data` must outlive this object. With `spare_copies`, restore() copies from a spare buffer on the
  /// device.
  LaunchBuffers(const OpenDevice& device, BufferCache& cache, const LaunchPlan& plan, const JobData& data,
                bool spare_copies);

  const LaunchPlan& plan() const { return plan_; }
  const std::vector<LaunchBuffer>& buffers() const { return buffers_; }

  /// The slot that a chunk's streamed buffers use. A short last chunk has its own smaller slot, so that its guards fit.
  std::size_t slot_of(std::size_t chunk) const;

  /// The device memory that a buffer has during a chunk.
  Block& block(std::size_t buffer, std::size_t chunk) const;

  /// What a command gets for a buffer during a chunk. An image is created at its first use, so that a configuration
  /// which does without it also runs on a device that lacks its format. Throws Rejected.
  const cl::Memory& memory(std::size_t buffer, std::size_t chunk) const;

  /// Copies each image that kernels may change from its buffer, which holds its starting state.
  void load_images() const;

  /// Copies the images to their buffers, where they are checked. Those of inputs only `with_inputs`.
  void store_images(bool with_inputs) const;

  /// Fills each buffer that has no initial contents with poison_pattern(type, salt).
  void poison(std::uint32_t salt) const;

  /// Restores the initial contents of every buffer that kernels may change. Returns false if there is none.
  bool restore() const;

  /// Makes the next job upload its inputs again.
  void invalidate_inputs() const;

 private:
  void copy_image(const LaunchBuffer& buffer, bool to_image) const;
  void upload(const LaunchBuffer& buffer) const;

  const OpenDevice& device_;
  const LaunchPlan& plan_;
  std::size_t full_chunks_;
  std::size_t full_slots_;
  std::vector<LaunchBuffer> buffers_;
};

}  // namespace cltune
