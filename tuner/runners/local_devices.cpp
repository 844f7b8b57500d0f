#include "runners/local_devices.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "platform/host.hpp"
#include "platform/installation.hpp"
#include "runners/local_runner.hpp"
#include "support/text.hpp"

namespace cltune {
namespace {

// The first entry of a comma-separated selector that matches no device.
std::string unmatched_part(const std::vector<DeviceInfo>& devices, const std::string& selector) {
  for (const auto& part : split(selector, ',')) {
    if (select_devices(devices, part, /*widen=*/false).empty()) return std::string(trim(part));
  }
  return selector;
}

// How to register an NVIDIA driver that is installed but not among `devices`, if there is one.
std::optional<std::string> unregistered_driver_advice(const std::vector<DeviceInfo>& devices) {
  const auto is_nvidia = [](const DeviceInfo& device) { return device.vendor.find("NVIDIA") != std::string::npos; };
  if (std::any_of(devices.begin(), devices.end(), is_nvidia) || is_absent("/dev/nvidiactl")) return std::nullopt;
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

std::string no_cuda_advice(const std::vector<std::string>& problems) {
  return "no CUDA device was found: " + (problems.empty() ? missing_cuda_driver : join(problems, "\n"));
}

std::string no_device_advice(const std::vector<std::string>& problems) {
  const auto vendors = environment("OCL_ICD_VENDORS");
  // Without a slash, the variable may name a library, or a file in the system's folder.
  if (vendors && vendors->find('/') != std::string::npos && !is_readable(*vendors)) {
    const std::string cause = system_message();
    return fmt::format("no OpenCL device was found, since OCL_ICD_VENDORS names {}: {}", *vendors, cause);
  }
  return "no OpenCL device was found; install your GPU's OpenCL driver, or PoCL for the CPU (sudo apt install "
         "pocl-opencl-icd), which needs a writable HOME or POCL_CACHE_DIR" +
         (problems.empty() ? "" : "\n" + join(problems, "\n")) +
         (vendors ? fmt::format("\nOCL_ICD_VENDORS limits the search to {}", *vendors) : "");
}

}  // namespace

LocalDevices::LocalDevices(const RunOptions& options, Language language, bool one_queue)
    : options_(options), language_(language), worker_settings_(worker_settings(options, one_queue)) {
  worker_settings_.is_kept = options.keeps_worker;
  worker_ = std::make_unique<Worker>(worker_settings_);
  for (const auto& [option, limit] :
       {std::pair(Option::timeout, options.timeout), std::pair(Option::build_timeout, options.time_limits().build())}) {
    if (!(limit.count() > 0 && limit.count() < 1e9))
      throw Diagnosed<InputError>({option, ": give a positive number of seconds, below 1e9"});
  }
  if (options.guard_bytes > (1U << 30)) throw Diagnosed<InputError>({Option::guard_bytes, ": give at most 2**30"});
}

const Discovery& LocalDevices::discovery() {
  if (!discovery_) {
    sheet_.begin("starting the driver");
    discovery_ = worker_->discover(language_);
    if (auto advice = unregistered_driver_advice(discovery_->devices); advice && language_ == Language::opencl)
      discovery_->problems.push_back(*advice);
  }
  return *discovery_;
}

const std::vector<DeviceInfo>& LocalDevices::all() {
  if (discovery().devices.empty())
    throw DeviceError(language_ == Language::cuda ? no_cuda_advice(discovery().problems)
                                                  : no_device_advice(discovery().problems));
  return discovery().devices;
}

std::vector<DeviceInfo> LocalDevices::chosen(bool widen) {
  const std::string selector = device_selector(options_);
  std::vector<DeviceInfo> devices = select_devices(all(), selector, widen);
  if (devices.empty()) {
    std::string list;
    for (std::size_t k = 0; k < all().size(); ++k)
      list += fmt::format("\n  {}  {}  {}", k, keyword(all()[k].type), describe(all()[k]));
    for (const auto& problem : discovery().problems) list += "\n" + problem;
    throw Diagnosed<DeviceError>({(language_ == Language::cuda ? "no CUDA device matches '" : "no device matches '") +
                                      unmatched_part(all(), selector) + "'; give ",
                                  Option::device, " the index, type or part of the name of one of:" + list});
  }
  // Someone who chose no device and gets no GPU may have expected one.
  if (selector.empty() && devices.front().type != DeviceType::gpu) {
    for (const auto& problem : discovery().problems) options_.audience.warn(problem);
  }
  return devices;
}

Runners LocalDevices::start_runners(const std::vector<DeviceInfo>& devices) {
  // CPU devices are tuned after the GPUs, so each of the two kinds shares out all the cores among its own devices.
  Runners runners;
  for (const auto& device : devices) {
    const auto alike = [&](const DeviceInfo& other) { return shares_cores(other.type) == shares_cores(device.type); };
    const auto sharing = static_cast<std::size_t>(std::count_if(devices.begin(), devices.end(), alike));
    runners.push_back(start_runner(device, sharing, devices.size() == 1 ? &sheet_ : nullptr));
  }
  return runners;
}

std::unique_ptr<Runner> LocalDevices::start_rank_runner(std::size_t local_rank, std::size_t local_ranks) {
  const std::vector<DeviceInfo> devices = chosen(/*widen=*/true);
  const bool has_own_cores = usable_cores() * local_ranks <= std::thread::hardware_concurrency();
  return start_runner(devices[local_rank % devices.size()], has_own_cores ? 1 : local_ranks, nullptr);
}

DeviceSettings LocalDevices::device_settings() {
  auto cache = writable_cache_folder();
  // Builders pass their binaries on through the cache, so fall back to a temporary folder.
  if (!cache) cache = (temporary_cache_ ? *temporary_cache_ : temporary_cache_.emplace()).path();
  return {.cache = options_.cache,
          .guard_bytes = options_.guard_bytes,
          .binary_cache = *cache,
          .most_slack_bytes = options_.most_slack_bytes};
}

std::unique_ptr<Runner> LocalDevices::start_runner(const DeviceInfo& device, std::size_t sharing_cores,
                                                   TimeSheet* sheet) {
  const BuilderLimits builders{options_.builders, std::max<std::size_t>(usable_cores() / sharing_cores, 1)};
  return make_local_runner(std::exchange(worker_, std::make_unique<Worker>(worker_settings_)), device,
                           device_settings(), builders, sheet);
}

std::unique_ptr<Worker> LocalDevices::open_worker(const DeviceInfo& device, bool measures) {
  worker_->open({device.address.value(), device_settings(), measures});
  return std::exchange(worker_, std::make_unique<Worker>(worker_settings_));
}

WorkerSettings worker_settings(const RunOptions& options, bool one_queue) {
  return {options.worker.empty() ? cltune_program() : options.worker, options.time_limits(), one_queue,
          Stop(options.cancel), options.audience.front_end};
}

std::string device_selector(const RunOptions& options) {
  return options.device.empty() ? environment("CLTUNE_DEVICE").value_or("") : options.device;
}

}  // namespace cltune
