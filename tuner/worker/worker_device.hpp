#pragma once

#include "core/job.hpp"
#include "worker/device_checks.hpp"

namespace cltune {

/// A worker's device, with the queues, programs and buffers that it keeps from one job to the next.
struct WorkerDevice {
  WorkerDevice(std::unique_ptr<Device> opened, const DeviceSettings& settings);

  /// Tests whether the driver's profiling clock gives real times. If not, the host's clock times all later launches.
  void check_profiling_clock();

  /// Whether the context still accepts commands. A refused launch leaves it usable, but a device fault does not.
  bool still_works() const;

  std::unique_ptr<Device> device;
  std::vector<OpenQueue> queues;  ///< The first is `queue`. Only streamed plans use the others.
  OwnQueue queue;
  ProgramCache programs;
  BufferCache blocks;
  DeviceChecks checks{queue, programs};
  bool has_poisoned_local_memory = false;
  bool has_profiling_clock = true;
  bool is_watched;  ///< See DeviceSettings.

  /// What events that are commands add to the time between them. Set by check_profiling_clock(), for such a device.
  std::optional<std::uint64_t> event_ns;
};

}  // namespace cltune
