#include "platform/sensors.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>

#include <cltune/error.hpp>

namespace cltune {

void* nvml_card(const std::string& uuid) {
  std::string name = "GPU";
  for (std::size_t k = 0; k < uuid.size(); ++k) {
    const bool starts_group = k == 0 || k == 4 || k == 6 || k == 8 || k == 10;
    name += fmt::format("{}{:02x}", starts_group ? "-" : "", static_cast<unsigned char>(uuid[k]));
  }
  void* card = nullptr;
  try {
    return call_nvml("nvmlInit_v2") && call_nvml("nvmlDeviceGetHandleByUUID", name.c_str(), &card) ? card : nullptr;
  } catch (const DeviceError&) {
    return nullptr;  // The library is not installed.
  }
}

std::vector<std::filesystem::path> entries_of(const std::filesystem::path& folder) {
  std::error_code ignored;
  std::vector<std::filesystem::path> entries(std::filesystem::directory_iterator(folder, ignored), {});
  std::sort(entries.begin(), entries.end());
  return entries;
}

std::optional<double> sensor_value(const std::filesystem::path& file) {
  double value = 0;
  return std::ifstream(file) >> value ? std::optional(value) : std::nullopt;
}

}  // namespace cltune
