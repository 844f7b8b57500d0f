#include "opencl/discovery.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <iterator>

#include <cltune/error.hpp>

#include "device/hardware.hpp"
#include "opencl/opencl_device.hpp"
#include "opencl/query.hpp"
#include "opencl/registered_drivers.hpp"

namespace cltune {
namespace {

constexpr cl_device_info uuid_query = 0x106A;
constexpr cl_device_info pci_query = 0x410F;
constexpr cl_device_info amd_topology_query = 0x4037;  // Its last three bytes are the PCI bus, device and function.

// The loader reports an error if no driver is registered.
std::vector<cl_platform_id> platforms() {
  cl_uint count = 0;
  std::vector<cl_platform_id> found(clGetPlatformIDs(0, nullptr, &count) == CL_SUCCESS ? count : 0);
  if (!found.empty() && clGetPlatformIDs(count, found.data(), nullptr) != CL_SUCCESS) found.clear();
  return found;
}

// `code` says why a platform has no device.
std::vector<cl_device_id> devices_of(cl_platform_id platform, cl_int& code) {
  cl_uint count = 0;
  code = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
  std::vector<cl_device_id> ids(code == CL_SUCCESS ? count : 0);
  if (!ids.empty()) code = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, ids.data(), nullptr);
  if (code != CL_SUCCESS) ids.clear();
  return ids;
}

std::map<std::string, std::string> versions_of(cl_platform_id platform, cl_device_id device) try {
  return {{"platform_version", ask_text(clGetPlatformInfo, platform, CL_PLATFORM_VERSION)},
          {"device_version", ask_text(clGetDeviceInfo, device, CL_DEVICE_VERSION)},
          {"opencl_c_version", ask_text(clGetDeviceInfo, device, CL_DEVICE_OPENCL_C_VERSION)}};
} catch (const DriverError&) {
  return {};
}

void add_platform(cl_platform_id platform, DeviceAddress address, Discovery& found) {
  std::array<char, 256> name{};
  clGetPlatformInfo(platform, CL_PLATFORM_NAME, name.size() - 1, name.data(), nullptr);
  cl_int code = CL_SUCCESS;
  const std::vector<cl_device_id> devices = devices_of(platform, code);
  if (devices.empty()) {
    found.problems.push_back(fmt::format("the platform '{}' has no device: clGetDeviceIDs gave {}", name.data(),
                                         error_name(code == CL_SUCCESS ? CL_DEVICE_NOT_FOUND : code)));
  }
  for (; address.device < devices.size(); ++address.device) {
    try {
      found.devices.push_back(query_device(devices[address.device]));
      found.devices.back().address = address;
      found.versions.push_back(versions_of(platform, devices[address.device]));
    } catch (const DeviceError& error) {
      // One broken driver must not hide the others.
      found.problems.push_back(fmt::format("a device of the platform '{}' is left out: {}", name.data(), error.what()));
    }
  }
}

// The bytes of a device query from `first` on, or nullopt if the driver lacks the query or answers with zeros.
std::optional<std::string> identifying_bytes(cl_device_id device, cl_device_info query, std::size_t size,
                                             std::size_t first) {
  std::string bytes(size, '\0');
  if (clGetDeviceInfo(device, query, size, bytes.data(), nullptr) != CL_SUCCESS) return std::nullopt;
  return bytes.find_first_not_of('\0', first) != std::string::npos ? std::optional(bytes.substr(first)) : std::nullopt;
}

HardwareReport hardware_report(cl_device_id device) {
  HardwareReport report{.uuid = identifying_bytes(device, uuid_query, 16, 0).value_or("")};
  if (const auto pci = identifying_bytes(device, pci_query, 16, 0)) {
    std::array<std::uint32_t, 4> numbers{};
    std::memcpy(numbers.data(), pci->data(), sizeof numbers);
    const auto [domain, bus, slot, function] = numbers;
    report.domain = domain;
    report.location = pci_location(bus, slot, function);
  } else if (const auto topology = identifying_bytes(device, amd_topology_query, 24, 21)) {
    const auto byte = [&](std::size_t k) { return static_cast<unsigned char>((*topology)[k]); };
    report.location = pci_location(byte(0), byte(1), byte(2));
  }
  return report;
}

// Sets the identity and the sensors of the device at `address`.
void add_hardware(DeviceFacts& facts, const std::vector<cl_platform_id>& all, DeviceAddress address) {
  const DeviceInfo& info = facts.info;
  if (shares_cores(info.type)) {
    facts.hardware_identity = "the host's cores";
    facts.sensors.is_host = true;
    return;
  }
  std::vector<std::vector<HardwareReport>> reports;
  for (const auto& platform : all) {
    cl_int code = CL_SUCCESS;
    std::ranges::transform(devices_of(platform, code), std::back_inserter(reports.emplace_back()), hardware_report);
  }
  const Hardware hardware = identify_hardware(reports, address, info.platform + " " + info.name);
  facts.hardware_identity = hardware.identity;
  if (info.vendor.find("NVIDIA") != std::string::npos) {
    facts.sensors.nvidia_uuid = hardware.uuid;
  } else if (!hardware.pci_address.empty()) {
    facts.sensors.pci_folder = "/sys/bus/pci/devices/" + hardware.pci_address;
  }
}

DeviceFacts facts_of(cl_device_id device) {
  // The driver gives the alignment in bits.
  DeviceFacts facts{query_device(device),
                    std::max(ask<cl_uint>(clGetDeviceInfo, device, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8, 1U)};
  facts.multiprocessor = multiprocessor_of(facts.info.limits.compute_capability);
  return facts;
}

}  // namespace

Discovery discover_devices() {
  Discovery found;
  DeviceAddress address;
  for (const auto& platform : platforms()) {
    add_platform(platform, address, found);
    ++address.platform;
  }
  for (auto& problem : drivers_that_do_not_load()) found.problems.push_back(std::move(problem));
  return found;
}

std::unique_ptr<Device> open_device(DeviceAddress address) {
  const auto all = platforms();
  cl_int code = CL_SUCCESS;
  const auto devices =
      address.platform < all.size() ? devices_of(all[address.platform], code) : std::vector<cl_device_id>();
  if (address.device >= devices.size()) {
    throw DeviceError(fmt::format("the device {}:{} is no longer listed", address.platform, address.device));
  }
  cl_device_id device = devices[address.device];
  DeviceFacts facts = facts_of(device);
  add_hardware(facts, all, address);
  return std::make_unique<OpenclDevice>(
      std::move(facts), create("clCreateContext", clCreateContext, nullptr, 1U, &device, nullptr, nullptr), device);
}

std::unique_ptr<Device> adopt_device(cl_context context, cl_device_id device) {
  if (context == nullptr || device == nullptr) throw InputError("the context or the device is null");
  DeviceFacts facts = facts_of(device);
  // For a context that was made from a sub-device, PoCL lists the whole device.
  const auto members = ask_list<cl_device_id>(clGetContextInfo, context, CL_CONTEXT_DEVICES);
  if (std::none_of(members.begin(), members.end(),
                   [&](cl_device_id member) { return whole_device(member) == whole_device(device); }))
    throw InputError("the device is not one of the context's");
  succeed(clRetainContext(context), "clRetainContext");
  return std::make_unique<OpenclDevice>(std::move(facts), context, device);
}

std::string selector_of(cl_device_id handle) try {
  cl_device_id device = whole_device(handle);
  cl_int code = CL_SUCCESS;
  const auto all = devices_of(ask<cl_platform_id>(clGetDeviceInfo, device, CL_DEVICE_PLATFORM), code);
  const auto position = std::find(all.begin(), all.end(), device) - all.begin();
  return portable_selector(query_device(device), static_cast<std::uint32_t>(position));
} catch (const DriverError& error) {
  throw DeviceError(error.text);
}

}  // namespace cltune
