#pragma once

#include <vector>

#include "model/device_info.hpp"

namespace cltune {

/// Every device of every platform, in the loader's order. A platform that does not answer is left out.
std::vector<DeviceInfo> discover_devices();

}  // namespace cltune
