#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/time_limits.hpp"
#include "platform/channel.hpp"
#include "platform/process.hpp"
#include "runners/workers/protocol.hpp"
#include "support/diagnostic.hpp"
#include "support/stop.hpp"

namespace cltune {

struct WorkerSettings {
  std::string program;  ///< The cltune program.
  TimeLimits limits;
  bool one_queue = false;  ///< No job will stream, so the driver may prepare for less.
  Stop stop;
  FrontEnd front_end = FrontEnd::library;             ///< Whose options the cause of a time-out names.
  std::function<void(std::string_view)> on_activity;  ///< Optional: called with what the worker is doing.
  std::function<void()> on_long_wait;  ///< Optional. It is called once, if another run keeps the device for seconds.
  std::vector<std::string> launcher;   ///< Optional: a command that runs the program, which is added to its words.
  bool is_kept = false;                ///< The process comes from worker_keeper.hpp, and goes back there.
};

/// A handle on a worker process, which is started on demand and replaced if it crashes, hangs or is damaged. Every wait
/// throws Interrupted on a stop request, and DeviceError if no worker can start or open the device.
class Worker {
 public:
  explicit Worker(WorkerSettings settings) : settings_(std::move(settings)) {}
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  WorkerSettings& settings() { return settings_; }

  Discovery discover(Language language);

  /// Starts opening a device, and does not wait. Every replacement worker opens that device too.
  void open(protocol::Open request);

  /// Waits until the device is open.
  void await_open();

  /// Builds a program into the binary cache. Returns nullopt if the worker crashed in the build, or the machine failed.
  std::optional<Outcome> build(const std::string& source, const BuildOptions& options);

  /// Builds a program, and asks the compiler about it. None of the user's kernels is launched.
  std::variant<Inspection, Failure> inspect(const std::string& source, const BuildOptions& options,
                                            std::size_t probe_bytes = 0);

  /// Runs a job. If an earlier job or the machine may have caused a failure, retries once in a new worker.
  Ending run(const Job& job, const JobData& data);

  /// Runs a job that counts for nothing, and so gets no second try. Gives nothing if that has cost the process.
  std::optional<Outcome> rehearse(const Job& job, const JobData& data);

  /// The same for a caller that has no other device to turn to. Throws DeviceError for a fault of the machine.
  Outcome outcome_of(const Job& job, const JobData& data);

  /// The language of the device that it was told to open.
  Language language() const { return device_.value().address.language; }

  /// Lets the worker process end by itself, so that a launcher can finish its log.
  void close();

  /// Ends the worker process. The next request starts another.
  void discard();

 private:
  void start();
  void send(const protocol::Request& request) const { channel_->send(protocol::encode(request)); }
  Ending request(const protocol::Request& request, const std::vector<int>& descriptors,
                 const VerifyFunction& verify = {}, Inspection* inspection = nullptr);
  Ending exchange(const protocol::Request& request, const std::vector<int>& descriptors,
                  const VerifyFunction& verify = {}, Inspection* inspection = nullptr);
  bool runs_a_trivial_kernel();
  protocol::Reply await(Phase phase, const VerifyFunction& verify = {});
  void answer(const protocol::VerifyQuestion& question, std::vector<Descriptor> descriptors,
              const VerifyFunction& verify);
  std::chrono::duration<double> limit_of(Activity activity) const;
  protocol::Reply explain_end(Activity activity, std::optional<std::chrono::duration<double>> passed_limit);

  WorkerSettings settings_;
  std::optional<protocol::Open> device_;
  std::optional<Channel> channel_;
  std::unique_ptr<Process> process_;
  std::vector<std::string> surroundings_;  ///< Of a process that is kept.
  bool opening_ = false;
  bool end_was_unclear_ = false;  ///< The system did not say how the last worker ended.

  // These are reset for each new process.
  std::size_t jobs_sent_ = 0;
  bool has_launched_ = false;
};

}  // namespace cltune
