#include "opencl/launch_buffers.hpp"

#include <algorithm>
#include <cstring>

#include "opencl/images.hpp"

namespace cltune {
namespace {

// Lower salts are reserved for the poison in output buffers.
constexpr std::uint32_t first_guard_salt = 16;

}  // namespace

LaunchBuffers::LaunchBuffers(const OpenDevice& device, BufferCache& cache, const LaunchPlan& plan, const JobData& data,
                             bool spare_copies)
    : device_(device),
      plan_(plan),
      full_chunks_(plan.chunks.size() - (plan.chunks.back().count < plan.chunks.front().count ? 1 : 0)),
      full_slots_(plan.stream ? std::min(plan.stream->depth(), full_chunks_) : 1) {
  for (std::uint32_t k = 0; k < plan.buffers.size(); ++k) {
    const BufferPlan& buffer = plan.buffers[k];
    LaunchBuffer& memory = buffers_.emplace_back(LaunchBuffer{&buffer, data.initial[k].get()});
    const std::size_t slots = buffer.streamed ? full_slots_ + plan.chunks.size() - full_chunks_ : 1;
    for (std::size_t slot = 0; slot < slots; ++slot) {
      const ChunkPlan& chunk = slot < full_slots_ ? plan.chunks.front() : plan.chunks.back();
      memory.slots.push_back(cache.guarded(buffer, plan.bytes_of(buffer, chunk.count), slot, first_guard_salt + k));
    }
    if (buffer.streamed) memory.host = cache.on_host(buffer, plan.stream->host);
  }
  for (auto& buffer : buffers_) {
    if (buffer.initial == nullptr) continue;
    if (buffer.plan->access == Access::in) {
      Block& block = buffer.host ? *buffer.host : *buffer.slots.front();
      if (block.holds == buffer.initial->id()) continue;
      block.holds.reset();
      block.checksum.reset();
      upload(buffer);
      copy_image(buffer, /*to_image=*/true);
      block.holds = buffer.initial->id();
    } else if (spare_copies && !buffer.host) {
      buffer.initial_copy = cache.copy_of(buffer.initial->id(), buffer.initial->view().data, buffer.initial->bytes());
    }
  }
}

std::size_t LaunchBuffers::slot_of(std::size_t chunk) const {
  return chunk < full_chunks_ ? chunk % full_slots_ : full_slots_;
}

Block& LaunchBuffers::block(std::size_t buffer, std::size_t chunk) const {
  return *buffers_[buffer].slots[buffers_[buffer].host ? slot_of(chunk) : 0];
}

const cl::Memory& LaunchBuffers::memory(std::size_t buffer, std::size_t chunk) const {
  Block& held = block(buffer, chunk);
  if (!plan_.buffers[buffer].image) return held.buffer;
  if (held.image() == nullptr) {
    held.image = create_image(device_, plan_.buffers[buffer]);
    copy_image(buffers_[buffer], /*to_image=*/true);
  }
  return held.image;
}

void LaunchBuffers::copy_image(const LaunchBuffer& buffer, bool to_image) const {
  const Block& held = *buffer.slots.front();
  if (held.image() == nullptr) return;
  const std::optional<ImagePlan> none;
  const CopyEnd plain{held.whole, none, held.guard};
  const CopyEnd image{held.image, buffer.plan->image};
  enqueue_copy(device_.queue, to_image ? plain : image, to_image ? image : plain, held.bytes, nullptr);
}

void LaunchBuffers::load_images() const {
  for (const auto& buffer : buffers_) {
    if (buffer.plan->access != Access::in) copy_image(buffer, /*to_image=*/true);
  }
}

void LaunchBuffers::store_images(bool with_inputs) const {
  for (const auto& buffer : buffers_) {
    if (buffer.plan->access != Access::in || with_inputs) copy_image(buffer, /*to_image=*/false);
  }
}

void LaunchBuffers::upload(const LaunchBuffer& buffer) const {
  const std::size_t bytes = buffer.initial->bytes();
  if (buffer.host) {
    std::memcpy(buffer.host->host, buffer.initial->view().data, bytes);
  } else if (buffer.initial_copy) {
    device_.queue.enqueueCopyBuffer(buffer.initial_copy->buffer, buffer.slots.front()->buffer, 0, 0, bytes);
  } else {
    device_.queue.enqueueWriteBuffer(buffer.slots.front()->buffer, CL_TRUE, 0, bytes, buffer.initial->view().data);
  }
}

void LaunchBuffers::poison(std::uint32_t salt) const {
  for (const auto& buffer : buffers_) {
    if (buffer.initial != nullptr) continue;
    buffer.slots.front()->holds.reset();  // Another revision of the space may use the block as an input.
    const ScalarType type = buffer.plan->type.scalar;
    const std::uint64_t pattern = poison_pattern(type, salt);
    for (const auto& slot : buffer.slots) fill(device_.queue, slot->buffer, type, pattern, 0, slot->bytes);
    if (!buffer.host) continue;
    visit_type(type, [&]<class T>(T scalar) {
      std::memcpy(&scalar, &pattern, sizeof scalar);
      std::fill_n(reinterpret_cast<T*>(buffer.host->host), buffer.plan->scalars(), scalar);
    });
  }
}

bool LaunchBuffers::restore() const {
  bool any = false;
  for (const auto& buffer : buffers_) {
    if (buffer.initial == nullptr || buffer.plan->access == Access::in) continue;
    buffer.slots.front()->holds.reset();
    upload(buffer);
    any = true;
  }
  return any;
}

void LaunchBuffers::invalidate_inputs() const {
  for (const auto& buffer : buffers_) (buffer.host ? buffer.host : buffer.slots.front())->holds.reset();
}

}  // namespace cltune
