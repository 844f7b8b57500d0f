#include "platform/clock_sensor.hpp"

#include "platform/sensors.hpp"

namespace cltune {
namespace {

std::optional<ClockReading> read_nvml(void* card) {
  constexpr int multiprocessor_clock = 1;
  unsigned mhz = 0;
  if (!call_nvml("nvmlDeviceGetClockInfo", card, multiprocessor_clock, &mhz)) return std::nullopt;
  ClockReading reading{static_cast<int>(mhz)};
  unsigned long long bits = 0;
  if (!call_nvml("nvmlDeviceGetCurrentClocksThrottleReasons", card, &bits)) return reading;
  // The other bits are for an idle card, and for clocks that the user has set.
  if ((bits & 0x84) != 0) reading.throttle_reasons.emplace_back("power");
  if ((bits & 0x60) != 0) reading.throttle_reasons.emplace_back("temperature");
  if ((bits & 0xc8) == 0x08) reading.throttle_reasons.emplace_back("a hardware slowdown");
  return reading;
}

std::optional<ClockReading> read_hwmon(const std::filesystem::path& folder) {
  const auto number = [&](const char* name) { return sensor_value(folder / name); };
  const auto reaches = [&](const char* input, const char* limit, double share) {
    const double most = number(limit).value_or(0);
    return most > 0 && number(input).value_or(0) >= share * most;
  };
  const auto hertz = number("freq1_input");
  if (!hertz) return std::nullopt;
  ClockReading reading{static_cast<int>(*hertz / 1e6)};
  if (reaches("power1_average", "power1_cap", 0.98) || reaches("power1_input", "power1_cap", 0.98))
    reading.throttle_reasons.emplace_back("power");
  if (reaches("temp1_input", "temp1_crit", 0.95) || reaches("temp2_input", "temp2_crit", 0.95))
    reading.throttle_reasons.emplace_back("temperature");
  return reading;
}

}  // namespace

ClockSensor open_clock_sensor(const SensorAddress& address) {
  if (void* card = address.nvidia_uuid.empty() ? nullptr : nvml_card(address.nvidia_uuid))
    return [card] { return read_nvml(card); };
  if (address.pci_folder.empty()) return {};
  for (const auto& folder : entries_of(address.pci_folder + "/hwmon")) {
    if (read_hwmon(folder)) return [folder] { return read_hwmon(folder); };
  }
  return {};
}

}  // namespace cltune
