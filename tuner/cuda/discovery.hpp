#pragma once

#include <memory>
#include <optional>

#include "device/device.hpp"

namespace cltune::cuda {

/// A machine without NVIDIA's driver has neither devices nor problems.
Discovery discover_devices();

/// A device in its primary context, which CUDA's runtime uses too. Without an ordinal, the thread's current context,
/// or else the first device. Throws DeviceError or DriverError.
std::unique_ptr<Device> open_device(std::optional<int> ordinal);

/// A device that can only build. It needs no driver.
std::unique_ptr<Device> compiler_for(const DeviceInfo& device);

}  // namespace cltune::cuda
