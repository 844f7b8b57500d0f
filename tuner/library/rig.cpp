#include "library/rig.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

#include "base/parallel.hpp"
#include "base/text.hpp"

namespace cltune {
namespace {

std::string find_worker(const TunerOptions& options) {
  if (!options.worker.empty()) return options.worker;
  if (auto program = environment("CLTUNE_WORKER")) return *program;
  // Beside this library in a build folder, or in the bin folder of its installation.
  if (Dl_info library{}; dladdr(reinterpret_cast<void*>(&find_worker), &library) != 0) {
    for (const char* relative : {"cltune", "../bin/cltune", "../../bin/cltune"}) {
      std::string program = path_from(folder_of(absolute_path(library.dli_fname)), relative);
      if (is_file(program)) return program;
    }
  }
  return "cltune";
}

std::optional<std::string> writable_cache_folder() {
  std::optional<std::string> folder = environment("CLTUNE_CACHE_DIR");
  if (const auto cache = environment("XDG_CACHE_HOME"); cache && !folder) folder = *cache + "/cltune";
  if (const auto home = environment("HOME"); home && !folder) folder = *home + "/.cache/cltune";
  if (!folder) return std::nullopt;
  std::error_code ignored;
  std::filesystem::create_directories(*folder, ignored);
  return access(folder->c_str(), W_OK) == 0 ? folder : std::nullopt;
}

// Of a list, the first entry that matches nothing.
std::string unmatched_part(const std::vector<DeviceInfo>& devices, const std::string& selector) {
  for (const auto& part : split(selector, ',')) {
    if (select_devices(devices, part, /*widen=*/false).empty()) return std::string(trim(part));
  }
  return selector;
}

}  // namespace

Rig::Rig(const TunerOptions& options, bool one_queue)
    : options_(options),
      worker_settings_{
          find_worker(options),
          options.timeout,
          Stop(options.cancel),
          &sheet_,
          [&options] {
            if (options.on_note)
              options.on_note("Another run is using the device, so the two take turns. `lslocks` shows which.");
          },
          one_queue},
      worker_(worker_settings_) {
  if (!(options.timeout.count() > 0 && options.timeout.count() < 1e9)) {
    throw InputError("--timeout: give a positive number of seconds, below 1e9");
  }
  if (options.guard_bytes > (1U << 30)) throw InputError("--guard-bytes: give at most 2**30");
}

const Discovery& Rig::discovery() {
  if (!discovery_) {
    discovery_ = worker_.discover();
    if (auto advice = unregistered_driver_advice(discovery_->devices)) discovery_->problems.push_back(*advice);
  }
  return *discovery_;
}

std::vector<DeviceInfo> Rig::choose(bool widen) {
  const std::vector<std::string>& problems = discovery().problems;
  if (devices().empty()) throw DeviceError(no_device_advice(problems));
  const std::string selector = device_selector(options_);
  std::vector<DeviceInfo> chosen = select_devices(devices(), selector, widen);
  if (!chosen.empty()) {
    // Someone who chose no device and gets no GPU may have expected one.
    const bool may_surprise = selector.empty() && chosen.front().type != DeviceType::gpu;
    if (may_surprise && options_.on_warning && !std::exchange(advised_, true)) {
      for (const auto& problem : problems) options_.on_warning(problem);
    }
    return chosen;
  }
  std::string list;
  for (std::size_t k = 0; k < devices().size(); ++k) {
    list += fmt::format("\n  {}  {}  {}", k, keyword(devices()[k].type), devices()[k].name);
  }
  throw DeviceError(
      fmt::format("no device matches '{}'; give --device the index, type or part of the name of one of:{}{}",
                  unmatched_part(devices(), selector), list, problems.empty() ? "" : "\n" + join(problems, "\n")));
}

LocalDevice Rig::equip(const DeviceInfo& device, std::size_t sharing) {
  auto cache = writable_cache_folder();
  // Builders hand their binaries over through it, so there has to be one.
  if (!cache) cache = (temporary_cache_ ? *temporary_cache_ : temporary_cache_.emplace()).path();
  const BuilderLimits builders{options_.builders, std::max<std::size_t>(usable_cores() / sharing, 1)};
  return {device, {options_.cache, options_.guard_bytes, *cache}, worker_settings_, builders, &worker_};
}

const LocalDevice& Rig::open() {
  if (device_) return *device_;
  const LocalDevice device = equip(chosen_device(), 1);
  worker_.open({device.info.address.value(), device.settings, /*measures=*/true});
  return device_.emplace(device);
}

std::unique_ptr<Station> Rig::station(const DeviceInfo& device, std::size_t sharing) {
  worker_.discard();  // It has listed the devices, and each station starts its own.
  return make_local_station(equip(device, sharing));
}

std::string device_selector(const TunerOptions& options) {
  return options.device.empty() ? environment("CLTUNE_DEVICE").value_or("") : options.device;
}

std::optional<std::string> unregistered_driver_advice(const std::vector<DeviceInfo>& devices) {
  const auto is_nvidia = [](const DeviceInfo& device) { return device.vendor.find("NVIDIA") != std::string::npos; };
  if (std::any_of(devices.begin(), devices.end(), is_nvidia) || access("/dev/nvidiactl", F_OK) != 0)
    return std::nullopt;
  if (const auto vendors = environment("OCL_ICD_VENDORS")) {
    return fmt::format(
        "an NVIDIA driver is running, but OpenCL does not list it. OCL_ICD_VENDORS is {}, where a file "
        "nvidia.icd must hold the name of a libnvidia-opencl.so.1 that can be loaded",
        *vendors);
  }
  return "an NVIDIA driver is running, but OpenCL does not list it. Register it with\n"
         "  echo libnvidia-opencl.so.1 | sudo tee /etc/OpenCL/vendors/nvidia.icd\n"
         "or put that file in a folder of your own, and set OCL_ICD_VENDORS to the folder (for mpirun, with -x)";
}

std::string no_device_advice(const std::vector<std::string>& problems) {
  const auto vendors = environment("OCL_ICD_VENDORS");
  // Without a slash it may be the name of a library, or of a file in the system's folder.
  if (vendors && vendors->find('/') != std::string::npos && access(vendors->c_str(), R_OK) != 0) {
    const std::string cause = system_message();
    return fmt::format("no OpenCL device was found, since OCL_ICD_VENDORS names {}: {}", *vendors, cause);
  }
  return "no OpenCL device was found; install your GPU's OpenCL driver, or PoCL for the CPU (sudo apt install "
         "pocl-opencl-icd), which needs a writable HOME or POCL_CACHE_DIR" +
         (problems.empty() ? "" : "\n" + join(problems, "\n")) +
         (vendors ? fmt::format("\nOCL_ICD_VENDORS limits the search to {}", *vendors) : "");
}

}  // namespace cltune
