#include "core/device_info.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include <cltune/error.hpp>

#include "support/text.hpp"

namespace cltune {
namespace {

template <class Predicate>
std::optional<DeviceInfo> first_where(const std::vector<DeviceInfo>& devices, Predicate predicate) {
  const auto found = std::find_if(devices.begin(), devices.end(), predicate);
  return found != devices.end() ? std::optional(*found) : std::nullopt;
}

bool is_called(const DeviceInfo& device, const std::string& words) {
  return words == lower_case(device.name) || words == lower_case(describe(device));
}

bool holds(const std::string& name, const std::string& part) {
  return lower_case(name).find(part) != std::string::npos;
}

// PoCL is known by a short name that its platform's name does not hold.
bool is_on_platform(const DeviceInfo& device, const std::string& part) {
  return holds(device.platform, part) || (part == "pocl" && is_pocl(device));
}

std::optional<DeviceInfo> select_by_name(const std::vector<DeviceInfo>& devices, const std::string& part) {
  if (auto exact = first_where(devices, [&](const auto& device) { return is_called(device, part); })) return exact;
  auto first = first_where(devices, [&](const auto& device) { return holds(device.name, part); });
  if (!first) return first_where(devices, [&](const auto& device) { return is_on_platform(device, part); });
  const auto other = first_where(devices, [&](const auto& device) {
    return holds(device.name, part) && device.name != first->name &&
           device.address.has_value() == first->address.has_value();
  });
  if (other) {
    throw InputError(fmt::format("the device '{}' could be '{}' or '{}'; give more of the name, or an index", part,
                                 first->name, other->name));
  }
  return first;
}

std::vector<DeviceInfo> all_that_fit(std::vector<DeviceInfo> devices, const std::string& word) {
  const auto type = parse_keyword<DeviceType>(word);
  std::erase_if(devices, [&](const DeviceInfo& device) {
    return type ? device.type != *type
                : !is_called(device, word) && !holds(device.name, word) && !is_on_platform(device, word);
  });
  return devices;
}

}  // namespace

bool is_pocl(const DeviceInfo& device) { return device.platform == "Portable Computing Language"; }

const std::vector<LimitField>& limit_fields() {
  static const std::vector<LimitField> fields{
      {"compute_units", &DeviceLimits::compute_units},
      {"max_work_group_size", &DeviceLimits::max_work_group_size},
      {"max_work_item_size_x", &DeviceLimits::max_work_item_size_x},
      {"max_work_item_size_y", &DeviceLimits::max_work_item_size_y},
      {"max_work_item_size_z", &DeviceLimits::max_work_item_size_z},
      {"local_mem_size", &DeviceLimits::local_mem_size},
      {"global_mem_size", &DeviceLimits::global_mem_size},
      {"global_mem_cache_size", &DeviceLimits::global_mem_cache_size},
      {"max_mem_alloc_size", &DeviceLimits::max_mem_alloc_size},
      {"max_constant_buffer_size", &DeviceLimits::max_constant_buffer_size},
      {"preferred_vector_width_float", &DeviceLimits::preferred_vector_width_float},
      {"fp64", &DeviceLimits::fp64},
      {"fp16", &DeviceLimits::fp16},
      {"max_required_work_group_size", &DeviceLimits::max_required_work_group_size},
      {"compute_capability", &DeviceLimits::compute_capability},
  };
  return fields;
}

std::string id_of(DeviceAddress address) {
  return fmt::format("{}:{}", address.language == Language::cuda ? "cuda" : std::to_string(address.platform),
                     address.device);
}

bool same_device(const DeviceInfo& a, const DeviceInfo& b) {
  return a.name == b.name && a.platform == b.platform && a.driver == b.driver;
}

std::string driver_name(const std::string& name) {
  const std::size_t open = name.rfind(" (gfx");
  return open != std::string::npos && name.ends_with(')') ? name.substr(open + 2, name.size() - open - 3) : name;
}

bool same_product(const std::string& a, const std::string& b) {
  // Features such as ":xnack-" may follow the architecture, and depend on how the machine is set up.
  const auto architecture = [](const std::string& name) { return split(driver_name(name), ':').front(); };
  return a == b || ((a.starts_with("gfx") || b.starts_with("gfx")) && architecture(a) == architecture(b));
}

std::string describe(const DeviceInfo& device) {
  return fmt::format("{} ({}, driver {})", device.name, device.platform, device.driver);
}

std::string portable_selector(const DeviceInfo& device, std::uint32_t position) {
  std::string selector = fmt::format("{} ({} {}):{}", device.name, device.platform, device.driver, position);
  std::erase(selector, ',');  // A comma would make it a list.
  return selector;
}

std::optional<DeviceInfo> select_device(const std::vector<DeviceInfo>& devices, std::string_view selector) {
  const std::string word = lower_case(trim(selector));
  const auto of_type = [&](DeviceType type) {
    return first_where(devices, [&](const auto& device) { return device.type == type; });
  };
  if (word.empty()) {
    for (const auto type : {DeviceType::gpu, DeviceType::accelerator, DeviceType::cpu, DeviceType::simulator}) {
      if (auto device = of_type(type)) return device;
    }
    return std::nullopt;
  }
  if (const auto type = parse_keyword<DeviceType>(word)) return of_type(*type);
  for (std::size_t index = 0; index < devices.size(); ++index) {
    const auto& address = devices[index].address;
    if (address && (word == std::to_string(index) || word == id_of(*address) ||
                    word == lower_case(portable_selector(devices[index], address->device)))) {
      return devices[index];
    }
  }
  // A short number is an index that is out of range, whereas a longer number such as "4090" is part of a name.
  if (word.size() <= 2 && word.find_first_not_of("0123456789") == std::string::npos) return std::nullopt;
  return select_by_name(devices, word);
}

std::vector<DeviceInfo> select_devices(const std::vector<DeviceInfo>& devices, std::string_view selectors, bool widen) {
  const std::string whole = lower_case(trim(selectors));
  const bool in_a_name = !all_that_fit(devices, whole).empty();
  std::vector<DeviceInfo> chosen;
  for (const auto& part : in_a_name ? std::vector{whole} : split(whole, ',')) {
    const std::string word(trim(part));
    std::vector<DeviceInfo> picked;
    if (word == "all") {
      picked = devices;
      if (first_where(devices, [](const auto& device) { return device.type != DeviceType::simulator; })) {
        std::erase_if(picked, [](const auto& device) { return device.type == DeviceType::simulator; });
      }
    } else if (word.starts_with("all:")) {
      picked = all_that_fit(devices, word.substr(4));
    } else if (const auto one = word.empty() && !whole.empty() ? std::nullopt : select_device(devices, word)) {
      const bool is_index =
          word.find(':') != std::string::npos || (word.size() <= 2 && !word.empty() && std::isdigit(word[0]) != 0);
      if (widen && !is_index) picked = all_that_fit(devices, word.empty() ? keyword(one->type) : word);
      if (picked.empty()) picked = {*one};
    }
    if (picked.empty()) return {};
    for (const auto& device : picked) {
      if (!first_where(chosen, [&](const auto& other) { return other.address == device.address; }))
        chosen.push_back(device);
    }
  }
  return chosen;
}

}  // namespace cltune
