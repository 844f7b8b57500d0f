// The driver's functions for memory and images.

#include <cstring>

#include "state.hpp"

namespace stand_in {
namespace {

using cltune::cuda::ArrayCopy;
using cltune::cuda::ArrayDescription;
using cltune::cuda::ArrayResource;
using cltune::cuda::MemoryType;
using cltune::cuda::PointerAttribute;
using cltune::cuda::Sampling;

constexpr Word allocation_alignment = 256;
constexpr Word bytes_per_ns = 16;
constexpr unsigned usable_as_surface = 2;

void claim(Context& context, Word bytes) {
  require(bytes <= memory_bytes - context.used_bytes, Error::out_of_memory);
  context.used_bytes += bytes;
}

// The data at an address that a command names, which may be the host's own memory if `may_be_pageable`.
char* data_at(Driver& d, void* pointer, Word bytes, bool may_be_pageable) {
  const auto address = reinterpret_cast<Word>(pointer);
  const auto* found = d.allocation_at(address);
  const bool is_pageable = pointer != nullptr && address >> 40 != d.next_address >> 40;
  if (found == nullptr && may_be_pageable && is_pageable) return static_cast<char*>(pointer);
  require(found != nullptr && found->value.region.holds(address, bytes));
  return &found->value.region.data[address - found->value.region.start];
}

template <class Pattern>
int fill(void* address, Pattern pattern, Word count, Word stream) {
  return call([&](Driver& d) {
    d.context_of(stream);
    require(reinterpret_cast<Word>(address) % sizeof pattern == 0);
    if (count > 0)
      std::fill_n(reinterpret_cast<Pattern*>(data_at(d, address, count * sizeof pattern, false)), count, pattern);
    d.now_ns += count * sizeof pattern / bytes_per_ns;
  });
}

int release(Word start, bool is_on_host) {
  return call([&](Driver& d) {
    Driver::current();
    require(d.allocations.entries.contains(start) && d.allocations.at(start).value.is_on_host == is_on_host);
    d.free(start);
  });
}

char* row_of(Driver& d, const ArrayCopy::End& end, Word bytes, Word y, Word z) {
  const Word x = end.origin_and_level[0];
  y += end.origin_and_level[1];
  z += end.origin_and_level[2];
  if (end.type == MemoryType::array) {
    Image& image = d.images.at(reinterpret_cast<Word>(end.array)).value;
    const Word pitch = image.extent(0) * image.pixel_bytes();
    require(x + bytes <= pitch && y < image.extent(1) && z < image.extent(2));
    return &image.data[(z * image.extent(1) + y) * pitch + x];
  }
  const bool is_on_host = end.type == MemoryType::host;
  const Word offset = (z * end.height + y) * end.pitch + x;
  return data_at(d, is_on_host ? end.host : end.device, offset + bytes, is_on_host) + offset;
}

int make_image_object(Word* handle, const ArrayResource* resource, const Sampling& sampling, unsigned needed_flags) {
  return call([&](Driver& d) {
    const auto image = reinterpret_cast<Word>(resource->array);
    require(resource->type == 0 && (d.images.at(image).value.description.flags & needed_flags) == needed_flags);
    *handle = d.add(d.image_objects, Driver::current(), {image, sampling});
  });
}

}  // namespace

Region Driver::allocate(Word bytes, bool is_on_host) {
  Context& context = current();
  require(bytes > 0);
  if (!is_on_host) claim(context, bytes);
  Allocation made{std::make_unique<char[]>(bytes + allocation_alignment), {}, is_on_host};
  char* data = &made.storage[-reinterpret_cast<Word>(made.storage.get()) % allocation_alignment];
  const Region region = made.region = {is_on_host ? reinterpret_cast<Word>(data) : next_address, {data, bytes}};
  if (!is_on_host)
    next_address += (bytes / allocation_alignment + 16) * allocation_alignment;  // An overrun lands in a gap.
  allocations.entries[region.start] = {&context, std::move(made)};
  return region;
}

void Driver::free(Word start) {
  const auto& [context, allocation] = allocations.at(start);
  if (!allocation.is_on_host) context->used_bytes -= allocation.region.data.size();
  allocations.entries.erase(start);
}

Handles<Allocation>::Entry* Driver::allocation_at(Word address) {
  auto found = allocations.entries.upper_bound(address);
  if (found == allocations.entries.begin()) return nullptr;
  return (--found)->second.value.region.holds(address, 1) ? &found->second : nullptr;
}

extern "C" {

int cuMemAlloc_v2(Word* address, Word bytes) {
  return call([&](Driver& d) { *address = d.allocate(bytes, false).start; });
}
int cuMemHostAlloc(Word* address, Word bytes, unsigned /*flags*/) {
  return call([&](Driver& d) { *address = d.allocate(bytes, true).start; });
}
int cuMemFree_v2(Word address) { return release(address, false); }
int cuMemFreeHost(Word address) { return release(address, true); }

int cuPointerGetAttributes(unsigned count, const PointerAttribute* attributes, void** answers, Word address) {
  return call([&](Driver& d) {
    const auto* found = d.allocation_at(address);
    const Region region = found != nullptr ? found->value.region : Region();
    const MemoryType type = found == nullptr          ? MemoryType::unknown
                            : found->value.is_on_host ? MemoryType::host
                                                      : MemoryType::device;
    for (unsigned k = 0; k < count; ++k) {
      const auto answer = [&]<class Value>(Value value) { *static_cast<Value*>(answers[k]) = value; };
      switch (attributes[k]) {
        case PointerAttribute::context: answer(found != nullptr ? found->context : nullptr); break;
        case PointerAttribute::memory_type: answer(type); break;
        case PointerAttribute::is_managed: answer(0U); break;
        case PointerAttribute::ordinal: answer(found != nullptr ? found->context->ordinal : -2); break;
        case PointerAttribute::start: answer(region.start); break;
        case PointerAttribute::bytes: answer(region.data.size()); break;
        default: throw Error{Error::invalid_value};
      }
    }
  });
}

int cuMemcpyAsync(void* to, void* from, Word bytes, Word stream) {
  return call([&](Driver& d) {
    d.context_of(stream);
    if (bytes > 0) std::memmove(data_at(d, to, bytes, true), data_at(d, from, bytes, true), bytes);
    d.now_ns += bytes / bytes_per_ns;
  });
}

int cuMemsetD8Async(void* to, std::uint8_t value, Word count, Word stream) { return fill(to, value, count, stream); }
int cuMemsetD16Async(void* to, std::uint16_t value, Word count, Word stream) { return fill(to, value, count, stream); }
int cuMemsetD32Async(void* to, std::uint32_t value, Word count, Word stream) { return fill(to, value, count, stream); }

int cuArray3DCreate_v2(Word* handle, const ArrayDescription* description) {
  return call([&](Driver& d) {
    const std::map<int, Type> formats{{0x01, {8}},        {0x02, {16}},       {0x03, {32}}, {0x08, {8, true}},
                                      {0x09, {16, true}}, {0x0a, {32, true}}, {0x10, half}, {0x20, single}};
    require(formats.contains(description->format) && std::has_single_bit(description->channels) &&
            description->channels <= 4);
    require(description->extents[0] > 0 && std::ranges::max(description->extents) <= most_image_extent);
    Image image{*description, formats.at(description->format), {}};
    const Word bytes = image.extent(0) * image.extent(1) * image.extent(2) * image.pixel_bytes();
    claim(Driver::current(), bytes);
    image.data.resize(bytes);
    *handle = d.add(d.images, Driver::current(), std::move(image));
  });
}

int cuArrayDestroy(Word handle) {
  return call([&](Driver& d) {
    const auto& [context, image] = d.images.at(handle);
    healthy(context).used_bytes -= image.data.size();
    d.images.entries.erase(handle);
  });
}

int cuArray3DGetDescriptor_v2(ArrayDescription* description, Word handle) {
  return call([&](Driver& d) {
    Driver::current();
    *description = d.images.at(handle).value.description;
  });
}

int cuMemcpy3DAsync_v2(const ArrayCopy* copy, Word stream) {
  return call([&](Driver& d) {
    d.context_of(stream);
    const auto [bytes, height, depth] = copy->extents;
    for (Word z = 0; z < depth; ++z) {
      for (Word y = 0; y < height; ++y)
        std::memmove(row_of(d, copy->to, bytes, y, z), row_of(d, copy->from, bytes, y, z), bytes);
    }
    d.now_ns += bytes * height * depth / bytes_per_ns;
  });
}

int cuTexObjectCreate(Word* handle, const ArrayResource* resource, const Sampling* sampling, const void* /*view*/) {
  return make_image_object(handle, resource, *sampling, 0);
}

int cuSurfObjectCreate(Word* handle, const ArrayResource* resource) {
  return make_image_object(handle, resource, {}, usable_as_surface);
}

int cuTexObjectDestroy(Word handle) {
  return call([&](Driver& d) {
    Driver::current();
    require(d.image_objects.entries.erase(handle) == 1);
  });
}

int cuSurfObjectDestroy(Word handle) { return cuTexObjectDestroy(handle); }

}  // extern "C"

}  // namespace stand_in
