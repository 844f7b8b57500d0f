#pragma once

#include <optional>
#include <string>
#include <vector>

#include <cltune/tuner.hpp>

#include "worker/station.hpp"

namespace cltune {

/// This machine's devices, as seen through a worker.
class Rig {
 public:
  /// `options` must outlive it. With `one_queue`, it starts sooner but is no place for a space that streams.
  explicit Rig(const TunerOptions& options, bool one_queue = false);

  TimeSheet& sheet() { return sheet_; }

  /// Empty if there is no OpenCL driver.
  const std::vector<DeviceInfo>& devices() { return discovery().devices; }

  /// The devices, and why there are not more.
  const Discovery& discovery();

  /// The devices that the options choose. Throws DeviceError, saying what to do, if there is none.
  std::vector<DeviceInfo> chosen_devices() { return choose(/*widen=*/false); }

  /// The same, for a machine's MPI ranks to share: a type or a name stands for all such devices.
  std::vector<DeviceInfo> devices_for_ranks() { return choose(/*widen=*/true); }

  /// The first of them.
  DeviceInfo chosen_device() { return chosen_devices().front(); }

  /// Starts opening that device, the first time.
  const LocalDevice& open();

  /// Starts opening a device as one of `sharing` that divide the cores between them. It must not outlive the rig.
  std::unique_ptr<Station> station(const DeviceInfo& device, std::size_t sharing);

 private:
  std::vector<DeviceInfo> choose(bool widen);
  LocalDevice equip(const DeviceInfo& device, std::size_t sharing);

  const TunerOptions& options_;
  TimeSheet sheet_;
  WorkerSettings worker_settings_;
  std::optional<TemporaryFolder> temporary_cache_;
  Worker worker_;
  std::optional<Discovery> discovery_;
  std::optional<LocalDevice> device_;
  bool advised_ = false;
};

/// The options' device, else $CLTUNE_DEVICE, else "".
std::string device_selector(const TunerOptions& options);

/// How to register an NVIDIA driver that is installed but not among `devices`, if there is one.
std::optional<std::string> unregistered_driver_advice(const std::vector<DeviceInfo>& devices);

/// What to tell someone who has no device at all.
std::string no_device_advice(const std::vector<std::string>& problems);

}  // namespace cltune
