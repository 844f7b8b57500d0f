#include "opencl/query.hpp"

#include <CL/cl.h>
#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include <cltune/error.hpp>

#include "support/text.hpp"

namespace cltune {
namespace {

void require(cl_int code) {
  if (code != CL_SUCCESS) throw DeviceError(fmt::format("cannot query the OpenCL device: error {}", code));
}

template <class T>
T number(cl_device_id device, cl_device_info name) {
  T value{};
  require(clGetDeviceInfo(device, name, sizeof(T), &value, nullptr));  // NOLINT(bugprone-sizeof-expression)
  return value;
}

template <class Query, class Handle>
std::string text(Query query, Handle handle, cl_uint name) {
  std::size_t size = 0;
  require(query(handle, name, 0, nullptr, &size));
  std::string value(size, '\0');
  require(query(handle, name, size, value.data(), nullptr));
  return std::string(trim(value.substr(0, value.find('\0'))));
}

DeviceType type_of(cl_device_id device) {
  const auto bits = number<cl_device_type>(device, CL_DEVICE_TYPE) &
                    (CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR);
  if (std::popcount(bits) > 1) return DeviceType::simulator;
  if (bits == CL_DEVICE_TYPE_GPU) return DeviceType::gpu;
  return bits == CL_DEVICE_TYPE_CPU ? DeviceType::cpu : DeviceType::accelerator;
}

DeviceLimits limits_of(cl_device_id device, const std::string& extensions) {
  std::vector<std::size_t> sizes(std::max(number<cl_uint>(device, CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS), 3U), 1);
  require(
      clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizes.size() * sizeof(sizes[0]), sizes.data(), nullptr));
  return {
      .compute_units = number<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS),
      .max_work_group_size = number<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE),
      .max_work_item_size_x = sizes[0],
      .max_work_item_size_y = sizes[1],
      .max_work_item_size_z = sizes[2],
      .local_mem_size = number<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE),
      .global_mem_size = number<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE),
      .global_mem_cache_size = number<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE),
      .max_mem_alloc_size = number<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
      .max_constant_buffer_size = number<cl_ulong>(device, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE),
      .preferred_vector_width_float = number<cl_uint>(device, CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT),
      .fp64 = extensions.find("cl_khr_fp64") != std::string::npos,
      .fp16 = extensions.find("cl_khr_fp16") != std::string::npos,
  };
}

// Older drivers lack either query.
void add_amd_attributes(cl_device_id device, DeviceInfo& info) {
  constexpr cl_device_info max_work_group_size = 0x4031;
  constexpr cl_device_info board_name = 0x4038;
  std::size_t size = 0;
  if (clGetDeviceInfo(device, max_work_group_size, sizeof size, &size, nullptr) == CL_SUCCESS) {
    info.limits.max_required_work_group_size = size;
  }
  // AMD's device name is only the architecture, which many products share.
  if (clGetDeviceInfo(device, board_name, 0, nullptr, &size) == CL_SUCCESS && size > 1) {
    info.name = fmt::format("{} ({})", text(clGetDeviceInfo, device, board_name), info.name);
  }
}

}  // namespace

DeviceInfo query_device(cl_device_id device) {
  const auto device_text = [&](cl_device_info name) { return text(clGetDeviceInfo, device, name); };
  const std::string extensions = device_text(CL_DEVICE_EXTENSIONS);
  DeviceInfo info{
      .name = device_text(CL_DEVICE_NAME),
      .vendor = device_text(CL_DEVICE_VENDOR),
      .platform = text(clGetPlatformInfo, number<cl_platform_id>(device, CL_DEVICE_PLATFORM), CL_PLATFORM_NAME),
      .driver = device_text(CL_DRIVER_VERSION),
      .type = type_of(device),
      .limits = limits_of(device, extensions),
  };
  info.limits.max_required_work_group_size = info.limits.max_work_group_size;
  if (extensions.find("cl_amd_device_attribute_query") != std::string::npos && info.type == DeviceType::gpu) {
    add_amd_attributes(device, info);
  }
  return info;
}

}  // namespace cltune
