#include "device/discovery.hpp"

#include <fmt/core.h>

#include <cltune/error.hpp>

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

}  // namespace cltune
