#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

/// Reads a graphics card's clock, and why it is held down. Nothing here changes a setting.
namespace cltune {

struct ClockReading {
  int mhz = 0;
  std::vector<std::string> throttle_reasons;  ///< "power", "temperature" or "a hardware slowdown".
};

/// Gives nothing if a reading fails. An empty function stands for a card without a sensor.
using ClockSensor = std::function<std::optional<ClockReading>()>;

/// Loads NVML, and finds the card by the 16 bytes of its UUID.
ClockSensor nvml_sensor(const std::string& uuid);

/// Uses the hwmon files under a PCI device's folder in /sys, as AMD's driver writes them.
ClockSensor hwmon_sensor(const std::string& device_folder);

}  // namespace cltune
