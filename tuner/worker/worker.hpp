#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/process.hpp"
#include "base/stop.hpp"
#include "base/time_sheet.hpp"
#include "worker/channel.hpp"
#include "worker/protocol.hpp"

namespace cltune {

struct WorkerSettings {
  std::string program;                        ///< The cltune program.
  std::chrono::duration<double> timeout{10};  ///< For one launch. Everything else gets two minutes, or this if longer.
  Stop stop;
  TimeSheet* sheet = nullptr;          ///< Told what the worker is being waited for.
  std::function<void()> on_long_wait;  ///< Called once, if another run keeps the device for seconds.
  bool one_queue = false;              ///< No job will stream, so the driver may prepare for less.

  /// The same for a worker that another thread keeps: it has its own `stop`, and tells nobody of its waits.
  WorkerSettings for_a_thread(Stop own_stop) const { return {program, timeout, own_stop, nullptr, {}, one_queue}; }
};

/// The coordinator's handle on a worker process, which it starts on demand and replaces when it crashes, hangs or is
/// damaged. Every wait throws Interrupted when told to stop, and DeviceError if no worker can start or open the device.
class Worker {
 public:
  explicit Worker(WorkerSettings settings) : settings_(std::move(settings)) {}

  Discovery discover();

  /// Starts opening a device, and does not wait. Every replacement opens it too.
  void open(protocol::Open request);

  /// Waits until the device is open.
  void await_open();

  /// Nothing if the worker died of it.
  std::optional<Outcome> build(const std::string& source, const std::string& options);

  /// Runs a job. A failure that may be an earlier job's fault is tried once more, in a fresh worker.
  /// `live_arrays` are the ids of the arrays that later jobs may use again.
  Outcome run(const Job& job, const JobData& data, const std::vector<std::uint64_t>& live_arrays);

  /// The same in two halves, so that the caller can work meanwhile. `data` must stay alive until the second.
  void begin(const Job& job, const JobData& data, const std::vector<std::uint64_t>& live_arrays);
  Outcome finish();

  /// Ends the worker, and with it a job that was begun. The next request starts another.
  void discard();

  /// What the worker printed during the last job.
  const std::string& printed() const { return printed_; }

 private:
  void start();

  /// The answer to the request that was sent last, or else what became of the worker, which is then gone.
  std::variant<protocol::Reply, Failure> await(Phase phase);
  Failure give_up(Activity activity, std::optional<std::chrono::duration<double>> passed_limit);
  void send();
  protocol::Done receive();

  WorkerSettings settings_;
  std::optional<protocol::Open> device_;
  std::optional<Channel> channel_;
  std::unique_ptr<Process> process_;
  bool opening_ = false;
  std::size_t requests_sent_ = 0;  ///< To this process.
  std::string request_;
  std::vector<int> descriptors_;
  std::string printed_;
};

}  // namespace cltune
