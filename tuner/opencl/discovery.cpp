#include "opencl/discovery.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>

#include <cltune/error.hpp>

#include "opencl/bindings.hpp"
#include "opencl/query.hpp"
#include "opencl/registered_drivers.hpp"
#include "platform/host.hpp"

namespace cltune {
namespace {

constexpr cl_device_info uuid_query = 0x106A;
constexpr cl_device_info pci_query = 0x410F;
constexpr cl_device_info amd_topology_query = 0x4037;  // Its last three bytes are the PCI bus, device and function.

std::vector<cl::Platform> platforms() {
  std::vector<cl::Platform> found;
  try {
    cl::Platform::get(&found);
  } catch (const cl::Error&) {
    return {};  // The loader reports an error if no driver is registered.
  }
  return found;
}

// Uses the C API, since the C++ bindings hide the error code that says why a platform has no device.
std::vector<cl::Device> devices_of(const cl::Platform& platform, cl_int& code) {
  cl_uint count = 0;
  code = clGetDeviceIDs(platform(), CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
  std::vector<cl_device_id> ids(code == CL_SUCCESS ? count : 0);
  if (!ids.empty()) code = clGetDeviceIDs(platform(), CL_DEVICE_TYPE_ALL, count, ids.data(), nullptr);
  return code == CL_SUCCESS ? std::vector<cl::Device>(ids.begin(), ids.end()) : std::vector<cl::Device>();
}

void add_platform(const cl::Platform& platform, DeviceAddress address, Discovery& found) {
  std::array<char, 256> name{};
  clGetPlatformInfo(platform(), CL_PLATFORM_NAME, name.size() - 1, name.data(), nullptr);
  cl_int code = CL_SUCCESS;
  const std::vector<cl::Device> devices = devices_of(platform, code);
  if (devices.empty()) {
    found.problems.push_back(fmt::format("the platform '{}' has no device: clGetDeviceIDs gave {}", name.data(),
                                         error_name(code == CL_SUCCESS ? CL_DEVICE_NOT_FOUND : code)));
  }
  for (; address.device < devices.size(); ++address.device) {
    try {
      found.devices.push_back(query_device(devices[address.device]()));
      found.devices.back().address = address;
    } catch (const DeviceError& error) {
      // One broken driver must not hide the others.
      found.problems.push_back(fmt::format("a device of the platform '{}' is left out: {}", name.data(), error.what()));
    }
  }
}

// The bytes of a device query from `first` on, or nullopt if the driver lacks the query or answers with zeros.
std::optional<std::string> identifying_bytes(const cl::Device& device, cl_device_info query, std::size_t size,
                                             std::size_t first) {
  std::string bytes(size, '\0');
  if (clGetDeviceInfo(device(), query, size, bytes.data(), nullptr) != CL_SUCCESS) return std::nullopt;
  return bytes.find_first_not_of('\0', first) != std::string::npos ? std::optional(bytes.substr(first)) : std::nullopt;
}

}  // namespace

Discovery discover_devices() {
  Discovery found;
  DeviceAddress address;
  for (const auto& platform : platforms()) {
    add_platform(platform, address, found);
    ++address.platform;
  }
  for (auto& problem : drivers_that_do_not_load()) found.problems.push_back(std::move(problem));
  return found;
}

OpenDevice open_device(DeviceAddress address) {
  const auto all = platforms();
  cl_int code = CL_SUCCESS;
  const auto devices =
      address.platform < all.size() ? devices_of(all[address.platform], code) : std::vector<cl::Device>();
  if (address.device >= devices.size()) {
    throw DeviceError(fmt::format("the device {}:{} is no longer listed", address.platform, address.device));
  }
  const cl::Device& device = devices[address.device];
  const cl::Context context(device);
  return {query_device(device()), device, context, cl::CommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE)};
}

std::string selector_of(_cl_device_id* handle) {
  try {
    cl::Device device(handle, /*retainObject=*/true);
    for (cl::Device parent; (parent = device.getInfo<CL_DEVICE_PARENT_DEVICE>())() != nullptr;) device = parent;
    cl_int code = CL_SUCCESS;
    const std::vector<cl::Device> all = devices_of(cl::Platform(device.getInfo<CL_DEVICE_PLATFORM>()), code);
    const auto found = std::find_if(all.begin(), all.end(), [&](const cl::Device& one) { return one() == device(); });
    return portable_selector(query_device(device()), static_cast<std::uint32_t>(found - all.begin()));
  } catch (const cl::Error& error) {
    throw DeviceError(fmt::format("{} gave {}", error.what(), error_name(error.err())));
  }
}

std::string hardware_identity(const OpenDevice& device, DeviceAddress address) {
  if (shares_cores(device.info.type)) return "the host's cores";
  if (auto bytes = identifying_bytes(device.device, uuid_query, 16, 0)) return *bytes;
  if (auto bytes = identifying_bytes(device.device, pci_query, 16, 0)) return *bytes;
  if (auto bytes = identifying_bytes(device.device, amd_topology_query, 24, 21)) return *bytes;
  std::string identity = fmt::format("{} {} {}", device.info.platform, device.info.name, address.device);
  for (const char* mask : {"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", "ZE_AFFINITY_MASK"}) {
    identity += " " + environment(mask).value_or("");
  }
  return identity;
}

SensorAddress sensor_address(const OpenDevice& device) {
  if (shares_cores(device.info.type)) return {.is_host = true};
  if (device.info.vendor.find("NVIDIA") != std::string::npos) {
    return {.nvidia_uuid = identifying_bytes(device.device, uuid_query, 16, 0).value_or("")};
  }
  std::array<std::uint32_t, 4> address{};  // The domain, bus, device and function.
  if (const auto pci = identifying_bytes(device.device, pci_query, 16, 0)) {
    std::memcpy(address.data(), pci->data(), sizeof address);
  } else if (const auto topology = identifying_bytes(device.device, amd_topology_query, 24, 21)) {
    std::transform(topology->begin(), topology->end(), address.begin() + 1, [](unsigned char byte) { return byte; });
  } else {
    return {};
  }
  return {.pci_folder = fmt::format("/sys/bus/pci/devices/{:04x}:{:02x}:{:02x}.{:x}", address[0], address[1],
                                    address[2], address[3])};
}

}  // namespace cltune
