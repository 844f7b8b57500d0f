#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "platform/host.hpp"

/// Finds a device's sensors, for clock_sensor.hpp and energy_sensor.hpp. Nothing here changes a setting.
namespace cltune {

/// Where a device's sensors are. At most one member is set.
struct SensorAddress {
  std::string nvidia_uuid;  ///< 16 bytes.
  std::string pci_folder;   ///< The card's folder in /sys.
  bool is_host = false;     ///< The device is this machine's processor.
};

/// Loads NVML, and returns its handle of the card, or null.
void* nvml_card(const std::string& uuid);

/// Calls an NVML function, and returns whether it exists and succeeded.
template <class... Arguments>
bool call_nvml(const char* name, Arguments... arguments) {
  auto* function = reinterpret_cast<int (*)(Arguments...)>(library_function("libnvidia-ml.so.1", name));
  return function != nullptr && function(arguments...) == 0;
}

/// The entries of a folder in the order of their names, or none if it cannot be read.
std::vector<std::filesystem::path> entries_of(const std::filesystem::path& folder);

/// The number in a file of /sys, if it can be read.
std::optional<double> sensor_value(const std::filesystem::path& file);

}  // namespace cltune
