#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runners/run_options.hpp"
#include "runners/runner.hpp"
#include "runners/workers/worker.hpp"
#include "support/time_sheet.hpp"

namespace cltune {

/// This machine's devices for one language, which a worker lists so that no driver is loaded into this process.
class LocalDevices {
 public:
  /// `options` must outlive it. With `one_queue`, drivers start sooner, but cannot run a space that streams.
  LocalDevices(const RunOptions& options, Language language, bool one_queue = false);

  /// Records where the time goes while the devices are listed, and while a single device is tuned.
  TimeSheet& sheet() { return sheet_; }

  /// The devices, possibly none, and the reasons why any others are missing.
  const Discovery& discovery();

  /// The devices. Throws DeviceError, with advice, if there are none.
  const std::vector<DeviceInfo>& all();

  /// The devices that the options choose. With `widen`, a type or a name stands for all such devices.
  /// Throws DeviceError if they choose none.
  std::vector<DeviceInfo> chosen(bool widen = false);

  /// Starts a runner for each device. The runners must not outlive this object.
  Runners start_runners(const std::vector<DeviceInfo>& devices);

  /// Opens a device in a worker, for single builds and launches outside a run. It must not outlive this object.
  /// Unless it `measures`, it starts sooner, and does not wait for a throttled card.
  std::unique_ptr<Worker> open_worker(const DeviceInfo& device, bool measures = false);

  /// Starts the runner of one MPI rank. A machine's ranks take its devices in turn.
  std::unique_ptr<Runner> start_rank_runner(std::size_t local_rank, std::size_t local_ranks);

 private:
  DeviceSettings device_settings();
  std::unique_ptr<Runner> start_runner(const DeviceInfo& device, std::size_t sharing_cores, TimeSheet* sheet);

  const RunOptions& options_;
  Language language_;
  TimeSheet sheet_;
  WorkerSettings worker_settings_;
  std::optional<TemporaryFolder> temporary_cache_;
  std::unique_ptr<Worker> worker_;  ///< The first runner reuses this worker, since starting a driver is slow.
  std::optional<Discovery> discovery_;
};

WorkerSettings worker_settings(const RunOptions& options, bool one_queue = false);

/// The options' device, else $CLTUNE_DEVICE, else "".
std::string device_selector(const RunOptions& options);

}  // namespace cltune
