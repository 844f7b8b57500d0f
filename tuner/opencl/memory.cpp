#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "opencl/handles.hpp"
#include "opencl/opencl_device.hpp"

namespace cltune {
namespace {

// By the number of dimensions, less one.
constexpr std::array<cl_mem_object_type, 3> image_kinds{CL_MEM_OBJECT_IMAGE1D, CL_MEM_OBJECT_IMAGE2D,
                                                        CL_MEM_OBJECT_IMAGE3D};

struct ChannelType {
  cl_channel_type code;
  ScalarType scalar;
  bool normalized = false;
};

constexpr std::array<ChannelType, 12> channel_types{{
    {CL_SIGNED_INT8, ScalarType::i8},
    {CL_UNSIGNED_INT8, ScalarType::u8},
    {CL_SIGNED_INT16, ScalarType::i16},
    {CL_UNSIGNED_INT16, ScalarType::u16},
    {CL_SIGNED_INT32, ScalarType::i32},
    {CL_UNSIGNED_INT32, ScalarType::u32},
    {CL_HALF_FLOAT, ScalarType::f16},
    {CL_FLOAT, ScalarType::f32},
    {CL_SNORM_INT8, ScalarType::i8, true},
    {CL_UNORM_INT8, ScalarType::u8, true},
    {CL_SNORM_INT16, ScalarType::i16, true},
    {CL_UNORM_INT16, ScalarType::u16, true},
}};

cl_channel_order order_of(int channels) { return channels == 1 ? CL_R : channels == 2 ? CL_RG : CL_RGBA; }

cl_image_format format_of(const BufferPlan& buffer) {
  cl_image_format format{order_of(buffer.type.width), 0};
  for (const auto& [code, scalar, normalized] : channel_types) {
    if (scalar == buffer.type.scalar && normalized == buffer.image->normalized) format.image_channel_data_type = code;
  }
  return format;
}

cl_mem_flags image_flags(const BufferPlan& buffer) {
  return buffer.access == Access::in ? CL_MEM_READ_ONLY : CL_MEM_READ_WRITE;
}

std::array<std::size_t, 3> region_of(const ImagePlan& image) {
  std::array<std::size_t, 3> region{1, 1, 1};
  std::copy(image.extents.begin(), image.extents.end(), region.begin());
  return region;
}

// An image array or an image buffer gets no extents, so that it fits no plan.
void describe_image(cl_mem memory, cl_mem_object_type kind, MemoryFacts& facts) {
  constexpr std::array<cl_image_info, 3> axes{CL_IMAGE_WIDTH, CL_IMAGE_HEIGHT, CL_IMAGE_DEPTH};
  ImagePlan& image = facts.image.emplace();
  const auto* known = std::find(image_kinds.begin(), image_kinds.end(), kind);
  for (std::ptrdiff_t axis = 0; known != image_kinds.end() && axis <= known - image_kinds.begin(); ++axis)
    image.extents.push_back(ask<std::size_t>(clGetImageInfo, memory, axes.at(axis)));
  const auto format = ask<cl_image_format>(clGetImageInfo, memory, CL_IMAGE_FORMAT);
  for (const auto& [code, scalar, normalized] : channel_types) {
    for (const std::uint8_t channels : std::array<std::uint8_t, 3>{1, 2, 4}) {
      if (code != format.image_channel_data_type || order_of(channels) != format.image_channel_order) continue;
      facts.pixel = {scalar, channels};
      image.normalized = normalized;
    }
  }
}

// It is 0 if the object is null, or if the driver refuses it.
std::size_t size_of_memory(cl_mem memory) {
  std::size_t bytes = 0;
  if (memory != nullptr) clGetMemObjectInfo(memory, CL_MEM_SIZE, sizeof bytes, &bytes, nullptr);
  return bytes;
}

// The same place, in the buffer that a sub-buffer is a part of.
CopyEnd in_whole_buffer(const CopyEnd& end) {
  auto* parent = ask<cl_mem>(clGetMemObjectInfo, native(end.memory), CL_MEM_ASSOCIATED_MEMOBJECT);
  if (parent == nullptr) return end;
  return {from_application(parent),
          end.offset + ask<std::size_t>(clGetMemObjectInfo, native(end.memory), CL_MEM_OFFSET)};
}

// PoCL 3 crashes in a copy between a sub-buffer and an image, so these copies name the whole buffer.
void copy_with_image(const Order& order, const CopyEnd& from, const CopyEnd& to) {
  constexpr std::array<std::size_t, 3> origin{};
  const auto region = region_of(from.image != nullptr ? *from.image : *to.image);
  if (from.image == nullptr) {
    const CopyEnd source = in_whole_buffer(from);
    enqueue_command("clEnqueueCopyBufferToImage", clEnqueueCopyBufferToImage, order, native(source.memory),
                    native(to.memory), source.offset, origin.data(), region.data());
  } else if (to.image == nullptr) {
    const CopyEnd target = in_whole_buffer(to);
    enqueue_command("clEnqueueCopyImageToBuffer", clEnqueueCopyImageToBuffer, order, native(from.memory),
                    native(target.memory), origin.data(), region.data(), target.offset);
  } else {
    enqueue_command("clEnqueueCopyImage", clEnqueueCopyImage, order, native(from.memory), native(to.memory),
                    origin.data(), origin.data(), region.data());
  }
}

}  // namespace

MemoryPlace place_of(cl_mem memory) {
  const CopyEnd start = in_whole_buffer({from_application(memory)});
  return {native(start.memory), start.offset, size_of_memory(memory),
          ask<cl_context>(clGetMemObjectInfo, memory, CL_MEM_CONTEXT)};
}

std::array<std::uint32_t, 3> kind_and_format_of_image(cl_mem image) {
  const auto [order, type] = ask<cl_image_format>(clGetImageInfo, image, CL_IMAGE_FORMAT);
  return {ask<cl_mem_object_type>(clGetMemObjectInfo, image, CL_MEM_TYPE), order, type};
}

std::pair<cl_context, cl_device_id> context_and_device_of(cl_command_queue queue) {
  return {ask<cl_context>(clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT),
          ask<cl_device_id>(clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE)};
}

std::optional<std::string> OpenclDevice::why_no_image(const BufferPlan& buffer) {
  if (!has_images()) return "the device has no images";
  const std::vector<std::uint64_t>& extents = buffer.image->extents;
  const auto limit = [&](cl_device_info name) { return ask<std::size_t>(clGetDeviceInfo, id_, name); };
  std::vector<std::uint64_t> largest{limit(CL_DEVICE_IMAGE2D_MAX_WIDTH), limit(CL_DEVICE_IMAGE2D_MAX_HEIGHT)};
  if (extents.size() == 3)
    largest = {limit(CL_DEVICE_IMAGE3D_MAX_WIDTH), limit(CL_DEVICE_IMAGE3D_MAX_HEIGHT),
               limit(CL_DEVICE_IMAGE3D_MAX_DEPTH)};
  largest.resize(extents.size());
  if (!std::equal(extents.begin(), extents.end(), largest.begin(), std::less_equal<>()))
    return fmt::format("{} exceeds the device's {}", format_sizes(extents), format_sizes(largest));

  const auto list_formats = [&](std::vector<cl_image_format>& formats) {
    cl_uint count = 0;
    succeed(clGetSupportedImageFormats(context_, image_flags(buffer), image_kinds.at(extents.size() - 1),
                                       static_cast<cl_uint>(formats.size()), formats.data(), &count),
            "clGetSupportedImageFormats");
    formats.resize(count);
  };
  std::vector<cl_image_format> offered;
  list_formats(offered);
  list_formats(offered);  // The first call has only counted them.
  const cl_image_format wanted = format_of(buffer);
  for (const auto& [order, type] : offered) {
    if (order == wanted.image_channel_order && type == wanted.image_channel_data_type) return std::nullopt;
  }
  return fmt::format("the device has no {}D images of {}{}", extents.size(),
                     buffer.image->normalized ? "normalized " : "", name_of(buffer.type));
}

Owned<DeviceMemory> OpenclDevice::allocate(std::uint64_t bytes, Memory where, const BufferPlan* image) {
  if (image == nullptr) {
    const cl_mem_flags flags = CL_MEM_READ_WRITE | (where == Memory::mapped ? CL_MEM_ALLOC_HOST_PTR : 0);
    return own<DeviceMemory, clReleaseMemObject>(
        create("clCreateBuffer", clCreateBuffer, context_, flags, bytes, nullptr));
  }
  const cl_image_format format = format_of(*image);
  const auto region = region_of(*image->image);
  const cl_image_desc shape{image_kinds.at(image->image->extents.size() - 1), region[0], region[1], region[2]};
  return own<DeviceMemory, clReleaseMemObject>(
      create("clCreateImage", clCreateImage, context_, image_flags(*image), &format, &shape, nullptr));
}

Owned<DeviceMemory> OpenclDevice::part_of(DeviceMemory* buffer, BufferPart part) {
  const CopyEnd start = in_whole_buffer({buffer, part.offset});
  const cl_buffer_region region{start.offset, part.bytes};
  return own<DeviceMemory, clReleaseMemObject>(
      create("clCreateSubBuffer", clCreateSubBuffer, native(start.memory), 0U, CL_BUFFER_CREATE_TYPE_REGION, &region));
}

std::shared_ptr<char> OpenclDevice::map(DeviceQueue* queue, DeviceMemory* buffer, std::uint64_t bytes, bool writable) {
  const cl_map_flags flags = CL_MAP_READ | (writable ? CL_MAP_WRITE : 0);
  void* mapped = create("clEnqueueMapBuffer", clEnqueueMapBuffer, native(queue), native(buffer), CL_TRUE, flags, 0U,
                        bytes, 0U, nullptr, nullptr);
  return {static_cast<char*>(mapped), [=](char* data) {
            clEnqueueUnmapMemObject(native(queue), native(buffer), data, 0, nullptr, nullptr);
            if (writable) clFinish(native(queue));
          }};
}

std::optional<MemoryFacts> OpenclDevice::describe(DeviceMemory* memory, const BufferPlan& /*use*/) {
  std::optional<MemoryFacts> facts(std::in_place);
  facts->bytes = size_of_memory(native(memory));
  if (facts->bytes == 0) return std::nullopt;
  const auto flags = ask<cl_mem_flags>(clGetMemObjectInfo, native(memory), CL_MEM_FLAGS);
  facts->kernels_may_read = (flags & CL_MEM_WRITE_ONLY) == 0;
  facts->kernels_may_write = (flags & CL_MEM_READ_ONLY) == 0;
  const auto kind = ask<cl_mem_object_type>(clGetMemObjectInfo, native(memory), CL_MEM_TYPE);
  if (kind != CL_MEM_OBJECT_BUFFER) describe_image(native(memory), kind, *facts);
  return facts;
}

void OpenclDevice::fill(const Order& order, DeviceMemory* buffer, BufferPart part, std::string_view pattern) {
  // PoCL copies the pattern again and again, so the longest that OpenCL allows is the quickest.
  constexpr std::size_t longest = 128;
  std::array<char, longest> repeated{};
  if (info().type == DeviceType::cpu && longest % pattern.size() == 0 && (part.offset | part.bytes) % longest == 0) {
    for (std::size_t k = 0; k < longest; ++k) repeated.at(k) = pattern[k % pattern.size()];
    pattern = {repeated.data(), longest};
  }
  enqueue_command("clEnqueueFillBuffer", clEnqueueFillBuffer, order, native(buffer), pattern.data(), pattern.size(),
                  part.offset, part.bytes);
}

void OpenclDevice::copy(const Order& order, const CopyEnd& from, const CopyEnd& to, std::uint64_t bytes) {
  if (from.image != nullptr || to.image != nullptr) {
    copy_with_image(order, from, to);
  } else if (from.host != nullptr) {
    enqueue_command("clEnqueueWriteBuffer", clEnqueueWriteBuffer, order, native(to.memory), order.blocks, to.offset,
                    bytes, static_cast<char*>(from.host) + from.offset);
  } else if (to.host != nullptr) {
    enqueue_command("clEnqueueReadBuffer", clEnqueueReadBuffer, order, native(from.memory), order.blocks, from.offset,
                    bytes, static_cast<char*>(to.host) + to.offset);
  } else {
    enqueue_command("clEnqueueCopyBuffer", clEnqueueCopyBuffer, order, native(from.memory), native(to.memory),
                    from.offset, to.offset, bytes);
  }
}

}  // namespace cltune
