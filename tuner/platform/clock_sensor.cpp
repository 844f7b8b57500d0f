#include "platform/clock_sensor.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <fstream>

#include <cltune/error.hpp>

#include "platform/host.hpp"

namespace cltune {
namespace {

// Calls an NVML function, and returns whether it exists and succeeded.
template <class... Arguments>
bool call_nvml(const char* name, Arguments... arguments) {
  auto* function = reinterpret_cast<int (*)(Arguments...)>(library_function("libnvidia-ml.so.1", name));
  return function != nullptr && function(arguments...) == 0;
}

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
  const auto number = [&](const char* name) {
    double value = 0;
    return std::ifstream(folder / name) >> value ? std::optional(value) : std::nullopt;
  };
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

ClockSensor nvml_sensor(const std::string& uuid) {
  std::string name = "GPU";
  for (std::size_t k = 0; k < uuid.size(); ++k) {
    const bool starts_group = k == 0 || k == 4 || k == 6 || k == 8 || k == 10;
    name += fmt::format("{}{:02x}", starts_group ? "-" : "", static_cast<unsigned char>(uuid[k]));
  }
  void* card = nullptr;
  try {
    if (!call_nvml("nvmlInit_v2") || !call_nvml("nvmlDeviceGetHandleByUUID", name.c_str(), &card)) return {};
  } catch (const DeviceError&) {
    return {};  // The library is not installed.
  }
  return [card] { return read_nvml(card); };
}

ClockSensor hwmon_sensor(const std::string& device_folder) {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(device_folder + "/hwmon", ignored)) {
    if (read_hwmon(entry.path())) return [folder = entry.path()] { return read_hwmon(folder); };
  }
  return {};
}

}  // namespace cltune
