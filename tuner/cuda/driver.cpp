#include "cuda/driver.hpp"

#include <fmt/core.h>

#include "platform/host.hpp"

namespace cltune::cuda {

void* driver_function(const char* name) {
  void* address = library_function(driver_library, name);
  if (address == nullptr)
    throw DeviceError(fmt::format("NVIDIA's driver lacks {}; install version {} or later", name, oldest_driver));
  return address;
}

void throw_driver_error(int code, const char* call) {
  using Kind = DriverError::Kind;
  const char* name = nullptr;
  driver().error_name.unchecked(code, &name);
  const Kind kind = code == out_of_memory             ? Kind::out_of_device_memory
                    : code == launch_out_of_resources ? Kind::exceeds_device_limit
                                                      : Kind::other;
  throw DriverError{kind, code, fmt::format("{} gave {} ({})", call, name != nullptr ? name : "a CUDA error", code)};
}

int attribute_of(int ordinal, DeviceAttribute attribute) {
  int value = 0;
  driver().device_attribute(&value, attribute, ordinal);
  return value;
}

}  // namespace cltune::cuda
