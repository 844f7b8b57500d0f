#include "opencl/images.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace cltune {
namespace {

[[noreturn]] void image_is_unfit(const BufferPlan& buffer, const std::string& cause) {
  throw Rejected{{Status::unfit, Phase::setup, fmt::format("image '{}': {}", buffer.name, cause)}};
}

cl_image_format format_of(ElementType type, bool normalized) {
  // In the order of ScalarType.
  constexpr std::array<cl_channel_type, 11> plain{CL_SIGNED_INT8,
                                                  CL_UNSIGNED_INT8,
                                                  CL_SIGNED_INT16,
                                                  CL_UNSIGNED_INT16,
                                                  CL_SIGNED_INT32,
                                                  CL_UNSIGNED_INT32,
                                                  0,
                                                  0,
                                                  CL_HALF_FLOAT,
                                                  CL_FLOAT,
                                                  0};
  constexpr std::array<cl_channel_type, 4> scaled{CL_SNORM_INT8, CL_UNORM_INT8, CL_SNORM_INT16, CL_UNORM_INT16};
  const auto scalar = static_cast<std::size_t>(type.scalar);
  const cl_channel_order order = type.width == 1 ? CL_R : type.width == 2 ? CL_RG : CL_RGBA;
  return {order, normalized ? scaled.at(scalar) : plain.at(scalar)};
}

std::vector<std::uint64_t> largest_extents(const cl::Device& device, std::size_t dimensions) {
  if (dimensions == 3) {
    return {device.getInfo<CL_DEVICE_IMAGE3D_MAX_WIDTH>(), device.getInfo<CL_DEVICE_IMAGE3D_MAX_HEIGHT>(),
            device.getInfo<CL_DEVICE_IMAGE3D_MAX_DEPTH>()};
  }
  std::vector<std::uint64_t> extents{device.getInfo<CL_DEVICE_IMAGE2D_MAX_WIDTH>(),
                                     device.getInfo<CL_DEVICE_IMAGE2D_MAX_HEIGHT>()};
  extents.resize(dimensions);
  return extents;
}

std::array<std::size_t, 3> region_of(const ImagePlan& image) {
  std::array<std::size_t, 3> region{1, 1, 1};
  std::copy(image.extents.begin(), image.extents.end(), region.begin());
  return region;
}

}  // namespace

cl::Memory create_image(const OpenDevice& device, const BufferPlan& buffer) {
  const ImagePlan& image = buffer.image.value();
  const std::size_t dimensions = image.extents.size();
  if (device.device.getInfo<CL_DEVICE_IMAGE_SUPPORT>() == CL_FALSE) image_is_unfit(buffer, "the device has no images");
  const std::vector<std::uint64_t> largest = largest_extents(device.device, dimensions);
  if (!std::equal(image.extents.begin(), image.extents.end(), largest.begin(), std::less_equal<>()))
    image_is_unfit(buffer,
                   fmt::format("{} exceeds the device's {}", format_sizes(image.extents), format_sizes(largest)));

  constexpr std::array<cl_mem_object_type, 3> kinds{CL_MEM_OBJECT_IMAGE1D, CL_MEM_OBJECT_IMAGE2D,
                                                    CL_MEM_OBJECT_IMAGE3D};
  const cl_image_format format = format_of(buffer.type, image.normalized);
  const cl_mem_flags flags = buffer.access == Access::in ? CL_MEM_READ_ONLY : CL_MEM_READ_WRITE;
  std::vector<cl::ImageFormat> formats;
  device.context.getSupportedImageFormats(flags, kinds.at(dimensions - 1), &formats);
  const auto is_it = [&](const cl::ImageFormat& offered) {
    return offered.image_channel_order == format.image_channel_order &&
           offered.image_channel_data_type == format.image_channel_data_type;
  };
  if (std::none_of(formats.begin(), formats.end(), is_it)) {
    image_is_unfit(buffer, fmt::format("the device has no {}D images of {}{}", dimensions,
                                       image.normalized ? "normalized " : "", name_of(buffer.type)));
  }
  const auto region = region_of(image);
  const cl_image_desc description{kinds.at(dimensions - 1), region[0], region[1], region[2]};
  cl_int code = CL_SUCCESS;
  cl::Memory created(clCreateImage(device.context(), flags, &format, &description, nullptr, &code),
                     /*retainObject=*/false);
  if (code != CL_SUCCESS) throw cl::Error(code, "clCreateImage");
  return created;
}

void enqueue_copy(const cl::CommandQueue& queue, const CopyEnd& from, const CopyEnd& to, std::uint64_t bytes,
                  cl_event* event) {
  constexpr std::array<std::size_t, 3> origin{};
  const auto region = region_of(from.image ? *from.image : to.image.value_or(ImagePlan()));
  cl_int code = CL_SUCCESS;
  if (from.image && to.image) {
    code = clEnqueueCopyImage(queue(), from.memory(), to.memory(), origin.data(), origin.data(), region.data(), 0,
                              nullptr, event);
  } else if (from.image) {
    code = clEnqueueCopyImageToBuffer(queue(), from.memory(), to.memory(), origin.data(), region.data(), to.offset, 0,
                                      nullptr, event);
  } else if (to.image) {
    code = clEnqueueCopyBufferToImage(queue(), from.memory(), to.memory(), from.offset, origin.data(), region.data(), 0,
                                      nullptr, event);
  } else {
    code = clEnqueueCopyBuffer(queue(), from.memory(), to.memory(), from.offset, to.offset, bytes, 0, nullptr, event);
  }
  if (code != CL_SUCCESS) throw cl::Error(code, "a copy on the device");
}

cl::Sampler create_sampler(const OpenDevice& device, const SamplerArgument& sampler) {
  constexpr std::array<cl_addressing_mode, 5> modes{CL_ADDRESS_NONE, CL_ADDRESS_CLAMP_TO_EDGE, CL_ADDRESS_CLAMP,
                                                    CL_ADDRESS_REPEAT, CL_ADDRESS_MIRRORED_REPEAT};
  if (device.device.getInfo<CL_DEVICE_IMAGE_SUPPORT>() == CL_FALSE)
    throw Rejected{{Status::unfit, Phase::setup, "the device has no images, and so no samplers"}};
  return {device.context, sampler.normalized, modes.at(static_cast<std::size_t>(sampler.address)),
          static_cast<cl_filter_mode>(sampler.filter == Filtering::linear ? CL_FILTER_LINEAR : CL_FILTER_NEAREST)};
}

}  // namespace cltune
