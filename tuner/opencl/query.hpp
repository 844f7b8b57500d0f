#pragma once

#include "core/device_info.hpp"

struct _cl_device_id;  // What a cl_device_id points to.

namespace cltune {

/// Queries a device's name and limits. The result has no address. Throws DeviceError.
DeviceInfo query_device(_cl_device_id* device);

}  // namespace cltune
