#include "device/discovery.hpp"

#include <fmt/core.h>

#include <cltune/error.hpp>

#include "base/files.hpp"
#include "device/opencl.hpp"
#include "device/query.hpp"

namespace cltune {
namespace {

std::vector<cl::Platform> platforms() {
  std::vector<cl::Platform> found;
  try {
    cl::Platform::get(&found);
  } catch (const cl::Error&) {
    return {};  // How the loader says that no driver is registered.
  }
  return found;
}

std::vector<cl::Device> devices_of(const cl::Platform& platform) {
  std::vector<cl::Device> found;
  try {
    platform.getDevices(CL_DEVICE_TYPE_ALL, &found);
  } catch (const cl::Error&) {
    return {};
  }
  return found;
}

}  // namespace

std::vector<DeviceInfo> discover_devices() {
  std::vector<DeviceInfo> infos;
  DeviceAddress address;
  for (const auto& platform : platforms()) {
    address.device = 0;
    for (const auto& device : devices_of(platform)) {
      try {
        infos.push_back(query_device(device()));
        infos.back().address = address;
      } catch (const DeviceError&) {
        // One broken driver must not hide the others.
      }
      ++address.device;
    }
    ++address.platform;
  }
  return infos;
}

OpenDevice open_device(DeviceAddress address) {
  const auto all = platforms();
  const auto devices = address.platform < all.size() ? devices_of(all[address.platform]) : std::vector<cl::Device>();
  if (address.device >= devices.size()) {
    throw DeviceError(fmt::format("the device {}:{} is no longer listed", address.platform, address.device));
  }
  const cl::Device& device = devices[address.device];
  const cl::Context context(device);
  return {query_device(device()), device, context, cl::CommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE)};
}

std::string hardware_identity(const OpenDevice& device, DeviceAddress address) {
  if (shares_cores(device.info.type)) return "the host's cores";
  constexpr cl_device_info uuid = 0x106A;
  constexpr cl_device_info pci_bus_info = 0x410F;
  for (const cl_device_info query : {uuid, pci_bus_info}) {
    std::string bytes(16, '\0');
    const bool known = clGetDeviceInfo(device.device(), query, bytes.size(), bytes.data(), nullptr) == CL_SUCCESS;
    if (known && bytes.find_first_not_of('\0') != std::string::npos) return bytes;
  }
  std::string identity = fmt::format("{} {} {}", device.info.platform, device.info.name, address.device);
  for (const char* mask : {"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", "ZE_AFFINITY_MASK"}) {
    identity += " " + environment(mask).value_or("");
  }
  return identity;
}

}  // namespace cltune
