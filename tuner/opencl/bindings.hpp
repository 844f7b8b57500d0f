#pragma once

// 1.2 is the one setting under which the bindings both compile and can create a queue on every driver tried.
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_ENABLE_EXCEPTIONS
#include <CL/opencl.hpp>

#include <string>

#include "core/device_info.hpp"
#include "core/outcome.hpp"
#include "platform/sensors.hpp"

namespace cltune {

struct OpenDevice {
  DeviceInfo info;
  cl::Device device;
  cl::Context context;
  cl::CommandQueue queue;  ///< In-order, with profiling. Only streamed plans use further queues.
};

/// Throws DeviceError if there is no device at that address, and cl::Error if it does not start.
OpenDevice open_device(DeviceAddress address);

/// Identifies a piece of hardware across processes, however each process numbers its devices.
std::string hardware_identity(const OpenDevice& device, DeviceAddress address);

SensorAddress sensor_address(const OpenDevice& device);

/// "CL_INVALID_WORK_GROUP_SIZE (-54)".
std::string error_name(cl_int code);

}  // namespace cltune
