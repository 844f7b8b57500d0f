#pragma once

#include <CL/cl.h>

#include "model/device_info.hpp"

namespace cltune {

/// What the driver says of a device. It has no address. Throws DeviceError.
DeviceInfo query_device(cl_device_id device);

}  // namespace cltune
