#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "opencl/binary_cache.hpp"
#include "runners/workers/worker.hpp"

namespace cltune {

/// What bounds one device's builders.
struct BuilderLimits {
  std::optional<std::size_t> fixed;  ///< Their number, if the user gave it.
  std::size_t cores = 1;             ///< The device's share of the machine's.

  /// The most that can be of use.
  std::size_t most(DeviceType type) const;
};

/// How many builders pay for their start, given the builds to come, the time of one, and the cores.
std::size_t builders_wanted(std::size_t builds, std::chrono::duration<double> each, std::size_t cores, DeviceType type);

/// Builds ahead in worker processes, since drivers compile one program at a time in each. Binaries reach the measuring
/// worker through the binary cache. For one thread to use.
class BuildPool {
 public:
  /// Unless their number is fixed, it follows builders_wanted.
  BuildPool(WorkerSettings worker, DeviceInfo device, DeviceSettings settings, std::string source,
            BuilderLimits limits);
  BuildPool(const BuildPool&) = delete;
  BuildPool& operator=(const BuildPool&) = delete;
  ~BuildPool();

  /// Asks for a build. Asking again changes nothing.
  void request(const std::string& options);

  /// Starts as many builders as the builds asked for so far are worth.
  void add_builders();

  /// Which of some requested builds to measure next.
  struct Choice {
    std::size_t index = 0;
    bool unbuilt = false;            ///< The caller is to build it.
    std::optional<Failure> failure;  ///< If it is known not to build.
    double build_ms = 0;             ///< A builder's time for it, given once.
  };

  /// The first that is built. If none is, the caller is to build one itself, or else waits for a builder.
  /// On a CPU device builders work only during this call, so that none runs while a kernel is timed.
  Choice choose(const std::vector<std::string>& options);

  /// The first that is built, if any is. Never waits.
  std::optional<Choice> choose_built(const std::vector<std::string>& options);

  /// Tells how long a build took the caller.
  void observe(double build_ms);

  /// Drops the builds that have not begun and ends the builders, without waiting for them.
  void dismiss();

  /// Waits until they are gone.
  void await_dismissed();

  bool dismissed() const { return dismissed_; }

 private:
  struct Build {
    enum class State { queued, building, done } state = State::queued;
    std::optional<Failure> failure;
    double build_ms = 0;
  };

  using Lock = std::unique_lock<std::mutex>;

  void add_builders_locked();
  void work();
  std::chrono::milliseconds idle_limit() const;
  void build_next(Worker& worker, Lock& lock);
  std::optional<Choice> take(const std::vector<std::string>& options, Build::State state);
  void wait(Lock& lock);
  void build_a_batch(Lock& lock);

  WorkerSettings worker_;
  DeviceInfo device_;
  DeviceSettings settings_;
  std::string source_;
  BuilderLimits limits_;
  BinaryCache cache_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::string, Build> builds_;
  std::deque<std::string> queue_;
  std::size_t allowance_;     ///< Builds that builders may still begin.
  std::size_t starting_ = 0;  ///< Those that wait their turn to open the device too.
  std::size_t opening_ = 0;
  std::size_t ready_ = 0;
  std::size_t building_ = 0;
  double total_ms_ = 0;
  std::size_t timed_ = 0;
  std::size_t choices_ = 0;

  bool trickling_ = false;  ///< Builds were asked for after the first was chosen.
  bool broken_ = false;     ///< A builder failed, so no more are started, and the caller builds the rest.
  std::atomic<bool> dismissed_{false};
  std::vector<std::jthread> threads_;
};

}  // namespace cltune
