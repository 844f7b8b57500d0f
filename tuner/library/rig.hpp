#pragma once

#include <optional>
#include <string>
#include <vector>

#include <cltune/tuner.hpp>

#include "tuning/local_evaluator.hpp"

namespace cltune {

/// This machine's devices, as seen through a worker.
class Rig {
 public:
  /// `options` must outlive it.
  explicit Rig(const TunerOptions& options);

  TimeSheet& sheet() { return sheet_; }

  /// Empty if there is no OpenCL driver.
  const std::vector<DeviceInfo>& devices();

  /// The device that the options choose. Throws DeviceError, saying what to do, if there is none.
  DeviceInfo chosen_device();

  /// Starts opening that device, the first time.
  const LocalDevice& open();

 private:
  const TunerOptions& options_;
  TimeSheet sheet_;
  WorkerSettings worker_settings_;
  std::optional<TemporaryFolder> temporary_cache_;
  Worker worker_;
  std::optional<std::vector<DeviceInfo>> devices_;
  std::optional<LocalDevice> device_;
};

/// The options' device, else $CLTUNE_DEVICE, else "".
std::string device_selector(const TunerOptions& options);

/// How to register an NVIDIA driver that is installed but not among `devices`, if there is one.
std::optional<std::string> unregistered_driver_advice(const std::vector<DeviceInfo>& devices);

/// What to tell someone who has no device at all.
std::string no_device_advice();

}  // namespace cltune
