#pragma once

#include <cstdint>
#include <string>

#include "model/device_info.hpp"

namespace cltune {

/// The bytes in all of this machine's last-level CPU caches together, or 0 if the system does not say.
std::uint64_t last_level_cache_bytes(const std::string& cpu_folder = "/sys/devices/system/cpu");

/// How many bytes must be read to push everything else out of a device's caches.
std::uint64_t flush_bytes(const DeviceInfo& device, std::uint64_t host_cache_bytes);

}  // namespace cltune
