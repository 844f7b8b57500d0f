#include <fmt/core.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/display.hpp"
#include "cli/log.hpp"
#include "core/values.hpp"
#include "runners/local_devices.hpp"
#include "support/text.hpp"

namespace cltune::cli {

ExitCode devices_command(const Arguments& arguments) {
  LocalDevices opencl(arguments.options, Language::opencl);
  LocalDevices cuda(arguments.options, Language::cuda);
  const std::array<const Discovery*, 2> found{&opencl.discovery(), &cuda.discovery()};
  for (const auto& problem : cuda.discovery().problems) log::warning(problem);
  if (cuda.discovery().devices.empty()) opencl.all();  // With no device at all, this says how to get one.
  for (const auto& problem : opencl.discovery().problems) log::warning(problem);

  Json::Array entries;
  std::vector<std::vector<std::string>> rows{
      {"index", "id", "type", "name", "units", "memory", "platform", "driver", ""}};
  for (const Discovery* of_language : found) {
    const auto chosen = select_devices(of_language->devices, device_selector(arguments.options));
    // A space runs on the devices of its own language, so each language counts from 0.
    for (std::size_t index = 0; const auto& device : of_language->devices) {
      const std::string id = id_of(device.address.value());
      const bool is_default = std::ranges::count(chosen, device.address, &DeviceInfo::address) > 0;
      rows.push_back({std::to_string(index), id, keyword(device.type), device.name,
                      std::to_string(device.limits.compute_units),
                      format_bytes(static_cast<double>(device.limits.global_mem_size)), device.platform, device.driver,
                      is_default ? "(default)" : ""});
      entries.emplace_back(Json::Object{{"index", index++},
                                        {"id", id},
                                        {"language", keyword(device.language())},
                                        {"type", keyword(device.type)},
                                        {"name", device.name},
                                        {"vendor", device.vendor},
                                        {"platform", device.platform},
                                        {"driver", device.driver},
                                        {"default", is_default},
                                        {"limits", to_json(device.limits)}});
    }
  }
  arguments.json ? say_json(entries) : say_table(rows, "r   rr");
  return done;
}

}  // namespace cltune::cli
