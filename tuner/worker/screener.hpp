#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "worker/build_pool.hpp"

namespace cltune {

/// A device on this machine, and the worker that has it open.
struct LocalDevice {
  DeviceInfo info;
  DeviceSettings settings;
  WorkerSettings worker_settings;
  BuilderLimits builders;
  Worker* worker = nullptr;
};

/// A job with all that a worker needs for it.
struct Work {
  Job job;
  JobData data;
  std::vector<std::uint64_t> live_arrays;  ///< The ids of the arrays that later jobs may use again.
};

/// Screens queued work in a device's worker, in the order in which a pool of others builds it.
class Screener {
 public:
  using Ticket = std::uint64_t;

  /// `device` must outlive it.
  Screener(const LocalDevice& device, const std::string& source);
  Screener(const Screener&) = delete;
  Screener& operator=(const Screener&) = delete;
  ~Screener();

  /// `make` is called when the work's turn comes. `options` are its build's.
  void submit(Ticket ticket, std::string options, std::function<Work()> make);

  /// Starts the builders that the queue is worth.
  void staff() { pool_.staff(); }

  /// Screens one, of which there must be one.
  std::pair<Ticket, Outcome> next(std::optional<double> best_ms);

  /// Starts the device on what `next` will give, if any queued work is built.
  void prefetch(std::optional<double> best_ms);

  /// Drops what is queued, and sends the builders away for good.
  void end();

  /// Runs other work at once. Nothing may be prefetched.
  Outcome run(const Work& work);

 private:
  struct Queued {
    Ticket ticket = 0;
    std::function<Work()> make;
  };

  /// A screening that the worker has been given, unless its build is known to fail.
  struct Begun {
    Ticket ticket = 0;
    BuildPool::Choice choice;
    JobData data;
  };

  void begin(const BuildPool::Choice& choice, std::optional<double> best_ms);

  const LocalDevice& device_;
  BuildPool pool_;
  std::vector<Queued> queued_;
  std::vector<std::string> queued_options_;
  std::optional<Begun> begun_;
};

}  // namespace cltune
