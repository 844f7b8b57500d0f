#pragma once

#include <functional>
#include <string>

#include "platform/sensors.hpp"

namespace cltune {

struct EnergySensor {
  std::string name;
  /// The joules used since some fixed moment. The count may move only in steps. For a sensor that gives power, it is a
  /// sum over the calls, so they must come often. A failed reading repeats the last count.
  std::function<double()> joules;
};

/// Opens the hwmon or powercap folder that $CLTUNE_ENERGY_SENSOR names, or else the device's own sensor: NVML, hwmon
/// or RAPL. Throws DeviceError with the reason if there is none.
EnergySensor open_energy_sensor(const SensorAddress& address,
                                const std::string& powercap_folder = "/sys/class/powercap");

}  // namespace cltune
