#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include <cltune/error.hpp>

#include "cuda/cuda_device.hpp"

namespace cltune::cuda {
namespace {

constexpr unsigned mapped_into_the_device = 2;
constexpr unsigned usable_as_surface = 2;
constexpr unsigned layers_or_faces = 1 | 4;
constexpr unsigned reads_integers = 1;
constexpr unsigned normalized_coordinates = 2;

constexpr std::array<std::pair<int, ScalarType>, 8> array_formats{{{0x01, ScalarType::u8},
                                                                   {0x02, ScalarType::u16},
                                                                   {0x03, ScalarType::u32},
                                                                   {0x08, ScalarType::i8},
                                                                   {0x09, ScalarType::i16},
                                                                   {0x0a, ScalarType::i32},
                                                                   {0x10, ScalarType::f16},
                                                                   {0x20, ScalarType::f32}}};

char* address_of(DeviceMemory* memory) { return reinterpret_cast<char*>(memory); }
CUarray_st* array_of(DeviceMemory* image) { return reinterpret_cast<CUarray_st*>(image); }

// What the driver knows of an address. It is all zeros for memory that is not the driver's.
struct Allocation {
  explicit Allocation(const void* address) {
    using Asked = PointerAttribute;
    constexpr std::array asked{Asked::memory_type, Asked::is_managed, Asked::ordinal, Asked::start, Asked::bytes};
    std::array<void*, asked.size()> answers{&type, &managed, &device, &start, &bytes};
    driver().pointer_attributes(asked.size(), asked.data(), answers.data(), address);
  }

  MemoryType type = MemoryType::unknown;
  unsigned managed = 0;
  int device = 0;
  char* start = nullptr;
  std::size_t bytes = 0;
};

// Commands may still use the memory.
template <auto free>
void free_when_idle(DeviceMemory* memory) {
  const PointerAttribute asked = PointerAttribute::context;
  CUctx_st* context = nullptr;
  void* answer = &context;
  driver().pointer_attributes.unchecked(1, &asked, &answer, memory);
  if (context == nullptr) return;  // The application has reset the device, or is ending.
  const InContext current(context);
  driver().finish_context.unchecked();
  (driver().*free).unchecked(memory);
}

ArrayCopy copy_with_array(const CopyEnd& from, const CopyEnd& to, std::uint64_t bytes) {
  const ImagePlan& image = from.image != nullptr ? *from.image : *to.image;
  ArrayCopy copy{.extents = {1, 1, 1}};
  std::ranges::copy(image.extents, copy.extents.begin());
  copy.extents[0] = bytes / copy.extents[1] / copy.extents[2];
  const auto end_for = [&](const CopyEnd& end) -> ArrayCopy::End {
    if (end.image != nullptr) return {.type = MemoryType::array, .array = array_of(end.memory)};
    return {.device = address_of(end.memory) + end.offset, .pitch = copy.extents[0], .height = copy.extents[1]};
  };
  copy.from = end_for(from);
  copy.to = end_for(to);
  return copy;
}

MemoryFacts describe_array(CUarray_st* array, const BufferPlan& use) {
  ArrayDescription description;
  driver().describe_array(&description, array);
  if ((description.flags & layers_or_faces) != 0)
    throw InputError(fmt::format("'{}' is a layered array or a cubemap, which no image of a space is", use.name));
  // Whether integers are read as floats belongs to the texture object, and not to the array.
  MemoryFacts facts{.bytes = use.type.bytes(),
                    .kernels_may_write = (description.flags & usable_as_surface) != 0,
                    .image = ImagePlan{.normalized = use.image && use.image->normalized}};
  for (const std::size_t extent : description.extents) {
    if (extent > 0) facts.bytes *= facts.image->extents.emplace_back(extent);
  }
  for (const auto& [format, scalar] : array_formats) {
    if (format == description.format) facts.pixel = {scalar, static_cast<std::uint8_t>(description.channels)};
  }
  return facts;
}

template <class Word>
Word word_at(std::string_view pattern, std::size_t offset) {
  Word word = 0;
  std::memcpy(&word, &pattern[offset], sizeof word);
  return word;
}

}  // namespace

std::shared_ptr<const std::uint64_t> image_object(const BoundArgument& image, const SamplerArgument* sampler) {
  constexpr std::array modes{1, 1, 3, 0, 2};  // By Addressing: clamp, clamp, border, wrap and mirror.
  const BufferPlan& plan = *image.image;
  const ArrayResource resource{.array = static_cast<CUarray_st*>(const_cast<void*>(image.data))};
  const bool is_texture = sampler != nullptr || plan.access == Access::in;
  std::uint64_t handle = 0;
  if (is_texture) {
    const SamplerArgument how = sampler != nullptr ? *sampler : SamplerArgument();
    const int mode = modes.at(static_cast<std::size_t>(how.address));
    const Sampling sampling{{mode, mode, mode},
                            static_cast<int>(how.filter == Filtering::linear),
                            (is_floating(plan.type.scalar) || plan.image->normalized ? 0 : reads_integers) |
                                (how.normalized ? normalized_coordinates : 0)};
    driver().make_texture(&handle, &resource, &sampling, nullptr);
  } else {
    driver().make_surface(&handle, &resource);
  }
  return {new std::uint64_t(handle), [is_texture](const std::uint64_t* held) {
            (is_texture ? driver().destroy_texture : driver().destroy_surface).unchecked(*held);
            delete held;
          }};
}

std::optional<std::string> CudaDevice::why_no_image(const BufferPlan& buffer) {
  const std::vector<std::uint64_t>& extents = buffer.image->extents;
  const auto first =
      buffer.access == Access::in ? DeviceAttribute::texture_1d_width : DeviceAttribute::surface_1d_width;
  std::vector<std::uint64_t> largest;
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    const auto position = static_cast<int>(extents.size() * (extents.size() - 1) / 2 + axis);
    largest.push_back(attribute_of(ordinal(), static_cast<DeviceAttribute>(static_cast<int>(first) + position)));
  }
  if (std::ranges::equal(extents, largest, std::less_equal())) return std::nullopt;
  return fmt::format("{} exceeds the device's {}", format_sizes(extents), format_sizes(largest));
}

Owned<DeviceMemory> CudaDevice::allocate(std::uint64_t bytes, Memory where, const BufferPlan* image) {
  const InContext current(context_);
  if (image != nullptr) {
    ArrayDescription description{
        .format = std::ranges::find(array_formats, image->type.scalar, &std::pair<int, ScalarType>::second)->first,
        .channels = image->type.width,
        .flags = image->access == Access::in ? 0 : usable_as_surface};
    std::ranges::copy(image->image->extents, description.extents.begin());
    CUarray_st* array = nullptr;
    driver().make_array(&array, &description);
    return {reinterpret_cast<DeviceMemory*>(array),
            {[](DeviceMemory* held) { driver().destroy_array.unchecked(array_of(held)); }}};
  }
  void* address = nullptr;
  where == Memory::mapped ? driver().allocate_on_host(&address, bytes, mapped_into_the_device)
                          : driver().allocate(&address, bytes);
  return {static_cast<DeviceMemory*>(address),
          {where == Memory::mapped ? free_when_idle<&Driver::free_on_host> : free_when_idle<&Driver::free>}};
}

Owned<DeviceMemory> CudaDevice::part_of(DeviceMemory* buffer, BufferPart part) {
  return {reinterpret_cast<DeviceMemory*>(address_of(buffer) + part.offset), {[](DeviceMemory* /*part*/) {}}};
}

std::shared_ptr<char> CudaDevice::map(DeviceQueue* queue, DeviceMemory* buffer, std::uint64_t bytes, bool writable) {
  flush(queue, /*wait=*/true);
  if (Allocation(buffer).type == MemoryType::host) return {address_of(buffer), [](char* /*data*/) {}};
  if (writable) throw std::logic_error("only mapped memory can be written through a map");
  if (staging_.use_count() != 1 || staging_bytes_ < bytes) {
    staging_.reset();
    staging_ = allocate(bytes, Memory::mapped, nullptr);
    staging_bytes_ = bytes;
  }
  copy({.queue = queue, .blocks = true}, {buffer}, {staging_.get()}, bytes);
  return {staging_, address_of(staging_.get())};
}

std::optional<MemoryFacts> CudaDevice::describe(DeviceMemory* memory, const BufferPlan& use) {
  if (memory == nullptr) return std::nullopt;
  const Allocation known(memory);
  if (known.type == MemoryType::unknown && use.image) {
    const InContext current(context_);
    return describe_array(array_of(memory), use);
  }
  const bool is_elsewhere = known.type == MemoryType::device && known.managed == 0 && known.device != ordinal();
  if (known.type == MemoryType::unknown || is_elsewhere) return std::nullopt;
  return MemoryFacts{static_cast<std::uint64_t>(known.start + known.bytes - address_of(memory))};
}

// CUDA repeats at most four bytes, so a longer pattern is written once, and then doubled until it fills the part.
void CudaDevice::fill(const Order& order, DeviceMemory* buffer, BufferPart part, std::string_view pattern) {
  while (pattern.size() > 4 && pattern.ends_with(pattern.substr(0, pattern.size() / 2)))
    pattern.remove_suffix(pattern.size() / 2);
  const InContext current(context_);
  SharedStamp start = begin_command(order);
  char* first = address_of(buffer) + part.offset;
  CUstream_st* stream = native(order.queue);
  const std::size_t count = part.bytes / pattern.size();
  if (pattern.size() == 1) driver().fill_8(first, word_at<std::uint8_t>(pattern, 0), count, stream);
  if (pattern.size() == 2) driver().fill_16(first, word_at<std::uint16_t>(pattern, 0), count, stream);
  if (pattern.size() == 4) driver().fill_32(first, word_at<std::uint32_t>(pattern, 0), count, stream);
  if (pattern.size() > 4) {
    for (std::size_t at = 0; at < pattern.size(); at += 4)
      driver().fill_32(first + at, word_at<std::uint32_t>(pattern, at), 1, stream);
    for (std::uint64_t done = pattern.size(); done < part.bytes; done *= 2)
      driver().copy(first + done, first, std::min(done, part.bytes - done), stream);
  }
  end_command(order, std::move(start));
}

void CudaDevice::copy(const Order& order, const CopyEnd& from, const CopyEnd& to, std::uint64_t bytes) {
  const auto place_of = [](const CopyEnd& end) {
    return (end.host != nullptr ? static_cast<char*>(end.host) : address_of(end.memory)) + end.offset;
  };
  const InContext current(context_);
  SharedStamp start = begin_command(order);
  if (from.image != nullptr || to.image != nullptr) {
    const ArrayCopy with_array = copy_with_array(from, to, bytes);
    driver().copy_array(&with_array, native(order.queue));
  } else {
    driver().copy(place_of(to), place_of(from), bytes, native(order.queue));
  }
  end_command(order, std::move(start));
  if (order.blocks) driver().finish_stream(native(order.queue));
}

}  // namespace cltune::cuda
