#pragma once

#include <string>
#include <vector>

#include "core/device_info.hpp"

struct _cl_device_id;

namespace cltune {

/// The usable OpenCL devices, and the reasons why any others are missing.
struct Discovery {
  std::vector<DeviceInfo> devices;    ///< In the loader's order.
  std::vector<std::string> problems;  ///< A sentence for each driver, platform or device that cannot be used.
};

/// Asks every platform for its devices. A broken driver does not hide the others.
Discovery discover_devices();

/// The portable selector of an application's device, or of the device that it is a part of. Throws DeviceError.
std::string selector_of(_cl_device_id* handle);

}  // namespace cltune
