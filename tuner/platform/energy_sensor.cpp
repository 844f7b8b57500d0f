#include "platform/energy_sensor.hpp"

#include <algorithm>
#include <chrono>
#include <fstream>
#include <utility>

#include <cltune/error.hpp>

namespace cltune {
namespace {

using Reading = std::function<std::optional<double>()>;

// `wraps_at` is where the counter starts again from 0.
std::function<double()> from_counter(const Reading& read, double joules_per_unit, double wraps_at = 0) {
  return [=, last = read().value_or(0), total = 0.0]() mutable {
    const double before = std::exchange(last, read().value_or(last));
    return total += joules_per_unit * (last >= before ? last - before : std::max(wraps_at - before, 0.0) + last);
  };
}

std::function<double()> from_power(const Reading& read, double watts_per_unit) {
  return [=, last = std::chrono::steady_clock::now(), total = 0.0]() mutable {
    const auto before = std::exchange(last, std::chrono::steady_clock::now());
    return total += watts_per_unit * read().value_or(0) * std::chrono::duration<double>(last - before).count();
  };
}

template <class Number>
Reading nvml_reading(void* card, const char* function) {
  return [=] {
    Number number = 0;
    return call_nvml(function, card, &number) ? std::optional(static_cast<double>(number)) : std::nullopt;
  };
}

// Cards older than Volta have no counter. On those, the power is the present one, and not an average over a second.
std::optional<EnergySensor> nvml_energy(void* card) {
  if (const Reading read = nvml_reading<unsigned long long>(card, "nvmlDeviceGetTotalEnergyConsumption"); read())
    return EnergySensor{"NVML's energy counter", from_counter(read, 1e-3)};
  if (const Reading read = nvml_reading<unsigned>(card, "nvmlDeviceGetPowerUsage"); read())
    return EnergySensor{"NVML's power reading", from_power(read, 1e-3)};
  return std::nullopt;
}

// The files give microjoules or microwatts.
std::optional<EnergySensor> energy_in(const std::filesystem::path& folder) {
  for (const std::string name : {"energy_uj", "energy1_input", "power1_input", "power1_average"}) {
    const Reading read = [file = folder / name] { return sensor_value(file); };
    if (!read()) continue;
    return EnergySensor{folder / name,
                        name.starts_with("power")
                            ? from_power(read, 1e-6)
                            : from_counter(read, 1e-6, sensor_value(folder / "max_energy_range_uj").value_or(0))};
  }
  return std::nullopt;
}

[[noreturn]] void no_sensor(const std::string& cause) {
  throw DeviceError("the objective uses energy_mj, but no energy sensor can be read: " + cause +
                    ". CLTUNE_ENERGY_SENSOR can name a hwmon or powercap folder to use");
}

// The sum over the processor packages. The other zones are parts of those, or count them again.
EnergySensor rapl_energy(const std::string& powercap_folder) {
  std::vector<std::function<double()>> packages;
  for (const auto& zone : entries_of(powercap_folder)) {
    std::string name;
    std::ifstream(zone / "name") >> name;
    if (!zone.filename().string().starts_with("intel-rapl:") || !name.starts_with("package")) continue;
    const auto sensor = energy_in(zone);
    if (!sensor) no_sensor((zone / "energy_uj").string() + " is not readable, which usually takes root");
    packages.push_back(sensor->joules);
  }
  if (packages.empty()) no_sensor(powercap_folder + " has no RAPL counter, as in most virtual machines");
  return {"RAPL, for the whole processor", [packages] {
            double total = 0;
            for (const auto& joules : packages) total += joules();
            return total;
          }};
}

}  // namespace

EnergySensor open_energy_sensor(const SensorAddress& address, const std::string& powercap_folder) {
  if (const auto folder = environment("CLTUNE_ENERGY_SENSOR")) {
    if (auto sensor = energy_in(*folder)) return *sensor;
    throw DeviceError("CLTUNE_ENERGY_SENSOR: " + *folder +
                      " is not a folder with a readable energy_uj, energy1_input, power1_input or power1_average");
  }
  if (address.is_host) return rapl_energy(powercap_folder);
  if (!address.nvidia_uuid.empty()) {
    void* card = nvml_card(address.nvidia_uuid);
    if (card == nullptr) no_sensor("NVML (libnvidia-ml.so.1) is not installed, or does not know this card");
    if (auto sensor = nvml_energy(card)) return *sensor;
    no_sensor("NVML gives neither energy nor power for this card");
  }
  if (address.pci_folder.empty()) no_sensor("the driver does not say which card the device is");
  for (const auto& folder : entries_of(address.pci_folder + "/hwmon")) {
    if (auto sensor = energy_in(folder)) return *sensor;
  }
  no_sensor(address.pci_folder + "/hwmon gives neither energy nor power");
}

}  // namespace cltune
