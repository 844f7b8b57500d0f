#include "opencl/buffer_cache.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace cltune {
namespace {

constexpr std::size_t unused_blocks_kept = 32;

}  // namespace

Block::~Block() {
  if (mapped_by() == nullptr) return;
  clEnqueueUnmapMemObject(mapped_by(), buffer(), host, 0, nullptr, nullptr);
  clFinish(mapped_by());
}

void fill(const cl::CommandQueue& queue, const cl::Buffer& buffer, ScalarType type, std::uint64_t pattern,
          std::uint64_t offset, std::uint64_t bytes) {
  const cl_int code =
      clEnqueueFillBuffer(queue(), buffer(), &pattern, size_of(type), offset, bytes, 0, nullptr, nullptr);
  if (code != CL_SUCCESS) throw cl::Error(code, "clEnqueueFillBuffer");
}

BufferCache::BufferCache(const OpenDevice& device, std::uint64_t guard_bytes) : device_(device) {
  // A sub-buffer starts at a multiple of this, which the driver gives in bits.
  const std::uint64_t alignment = std::max(device.device.getInfo<CL_DEVICE_MEM_BASE_ADDR_ALIGN>() / 8, 128U);
  guard_bytes_ = (guard_bytes + alignment - 1) / alignment * alignment;
}

std::shared_ptr<Block> BufferCache::guarded(const BufferPlan& buffer, std::uint64_t bytes, std::size_t slot,
                                            std::uint32_t salt) {
  // Streamed buffers never share a block with resident buffers: chunks would overwrite an input that is cached there.
  const std::string key = fmt::format(
      "{} {} {} {} {} {}", buffer.name, name_of(buffer.type), bytes,
      buffer.image ? format_sizes(buffer.image->extents) + (buffer.image->normalized ? " normalized" : " image") : "",
      keyword(buffer.memory), buffer.streamed ? std::to_string(slot) : "resident");
  if (auto known = find(key)) return known;
  const auto block = create(key, bytes);
  block->guard = bytes + 2 * guard_bytes_ <= device_.info.limits.max_mem_alloc_size ? guard_bytes_ : 0;
  block->guard_pattern = poison_pattern(buffer.type.scalar, salt);
  const cl_mem_flags flags = CL_MEM_READ_WRITE | (buffer.memory == Memory::mapped ? CL_MEM_ALLOC_HOST_PTR : 0);
  block->buffer = block->whole = cl::Buffer(device_.context, flags, bytes + 2 * block->guard);
  if (block->guard > 0) {
    const cl_buffer_region inside{block->guard, bytes};
    block->buffer = block->whole.createSubBuffer(0, CL_BUFFER_CREATE_TYPE_REGION, &inside);
    for (const std::uint64_t offset : {std::uint64_t{0}, block->guard + bytes}) {
      fill(device_.queue, block->whole, buffer.type.scalar, block->guard_pattern, offset, block->guard);
    }
  }
  return blocks_.emplace_front(block);
}

std::shared_ptr<Block> BufferCache::on_host(const BufferPlan& buffer, HostMemory kind) {
  const std::string key = fmt::format("{} {} on the {} host", buffer.name, buffer.bytes(), keyword(kind));
  if (auto known = find(key)) return known;
  const auto block = create(key, buffer.bytes());
  if (kind == HostMemory::pinned) {
    block->buffer = cl::Buffer(device_.context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, block->bytes);
    block->host = static_cast<char*>(
        device_.queue.enqueueMapBuffer(block->buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, block->bytes));
    block->mapped_by = device_.queue;
  } else {
    block->pageable.resize(block->bytes);
    block->host = block->pageable.data();
  }
  return blocks_.emplace_front(block);
}

std::shared_ptr<Block> BufferCache::copy_of(std::uint64_t id, const void* data, std::uint64_t bytes) {
  const std::string key = fmt::format("array #{}", id);
  if (auto known = find(key)) return known;
  if (make_room(bytes) + bytes > device_.info.limits.global_mem_size / 4 * 3) return nullptr;
  const auto block = create(key, bytes);
  try {
    block->buffer = cl::Buffer(device_.context, CL_MEM_READ_WRITE, bytes);
    device_.queue.enqueueWriteBuffer(block->buffer, CL_TRUE, 0, bytes, data);
  } catch (const cl::Error& error) {
    if (error.err() != CL_MEM_OBJECT_ALLOCATION_FAILURE) throw;
    return nullptr;
  }
  return blocks_.emplace_front(block);
}

std::shared_ptr<Block> BufferCache::find(const std::string& key) {
  const auto found = std::find_if(blocks_.begin(), blocks_.end(), [&](const auto& block) { return block->key == key; });
  if (found == blocks_.end()) return nullptr;
  blocks_.splice(blocks_.begin(), blocks_, found);
  return blocks_.front();
}

std::shared_ptr<Block> BufferCache::create(const std::string& key, std::uint64_t bytes) {
  make_room(bytes);
  auto block = std::make_shared<Block>();
  block->key = key;
  block->bytes = bytes;
  return block;
}

std::uint64_t BufferCache::make_room(std::uint64_t bytes) {
  const auto unused = [](const std::shared_ptr<Block>& block) { return block.use_count() == 1; };
  auto spare = static_cast<std::size_t>(std::count_if(blocks_.begin(), blocks_.end(), unused));
  std::uint64_t taken = 0;
  for (const auto& block : blocks_) taken += block->bytes;
  // A CPU device's memory is the host's, which also holds the inputs and the references.
  const std::uint64_t allowed = device_.info.limits.global_mem_size / (device_.info.type == DeviceType::gpu ? 2 : 4);
  for (auto block = blocks_.end(); block != blocks_.begin();) {
    if (spare <= unused_blocks_kept && taken + bytes <= allowed) break;
    if (!unused(*--block)) continue;
    taken -= (*block)->bytes;
    --spare;
    block = blocks_.erase(block);
  }
  return taken;
}

}  // namespace cltune
