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

#include "device/binary_cache.hpp"
#include "runners/workers/build_board.hpp"
#include "runners/workers/worker.hpp"

namespace cltune {

/// The limits on the number of one device's builders.
struct BuilderLimits {
  std::optional<std::size_t> fixed;  ///< The number of builders, if the user gave it.
  std::size_t cores = 1;             ///< The device's share of the machine's cores.

  /// The largest useful number of builders.
  std::size_t most(DeviceType type) const;
};

/// How many builders are worth their start-up cost, for `builds` builds that take `each`.
std::size_t builders_wanted(std::size_t builds, std::chrono::duration<double> each, std::size_t cores, DeviceType type,
                            Language language = Language::opencl);

/// Builds programs ahead of the worker that measures them.
///
/// A build takes from 0.1 s to many seconds, and a measurement often a few milliseconds, so a device that waits for
/// each build is idle nearly all the time. Threads do not help, since a driver compiles one program at a time in each
/// process. So each of the pool's threads drives a builder, which is a worker process that only compiles, and which
/// leaves the binary in the binary cache for the measuring worker to load:
///
///   key = pool.request(source, options);    // for each job that is waiting
///   pool.add_builders();
///   choice = pool.choose(keys);             // measure that job next; if `unbuilt`, its worker compiles it
///   pool.record_build(key, outcome);        // if it did
///
/// - A builder costs a driver's start, and drivers start one at a time. Builders are added only as the waiting builds
///   pay for them, and a small space gets none. CUDA's builders need no driver, and so cost far less.
/// - A CPU device shares its cores with the builders, so there they work in batches, and never during a measurement.
/// - If a builder fails, the caller builds the rest. A failed build is an ordinary result of its configuration.
/// - Only one thread may use a pool.
class BuildPool {
 public:
  /// Unless `limits` fixes the number of builders, builders_wanted() decides it. A `board` must outlive the pool.
  BuildPool(WorkerSettings worker, DeviceInfo device, DeviceSettings settings, BuilderLimits limits,
            BuildBoard* board = nullptr);
  ~BuildPool();

  /// Asks for a build, and returns its key. Asking again changes nothing.
  std::string request(const std::string& source, const BuildOptions& options);

  /// Names builds to make next. Those that were asked for go first, and the others once no such build is waiting. Drops
  /// the last forecast's builds that were not asked for and have not begun.
  void forecast(const std::string& source, const std::vector<BuildOptions>& options);

  /// Says that no new build will be asked for. Until then, idle builders stay for a while, and the caller is kept free
  /// to measure, since its results decide what is asked for.
  void expect_no_more();

  /// Starts as many builders as the builds asked for so far are worth.
  void add_builders();

  /// The requested build to measure next.
  struct Choice {
    std::size_t index = 0;
    bool unbuilt = false;            ///< The caller is to build it.
    std::optional<Failure> failure;  ///< Set if the build has already failed.
    double build_ms = 0;             ///< A builder's time for the build, reported only once unless the build failed.
  };

  /// Chooses the first of `keys` that is built. If none is, either leaves a build to the caller or waits for a
  /// builder. On a CPU device, builders work only during this call, so that no build runs while a kernel is timed.
  Choice choose(const std::vector<std::string>& keys);

  /// Chooses the first of `keys` that is built, if any is. Never waits.
  std::optional<Choice> choose_built(const std::vector<std::string>& keys);

  /// Records a build that the caller did itself. If it stalled, other configurations that share it fail at once.
  void record_build(const std::string& key, const Outcome& outcome);

  /// Drops the builds that have not begun and ends the builders, without waiting for them.
  void shut_down();

  /// Drops the builds that have not begun, and keeps the builders for a search that follows, since to end and start
  /// them takes over a second on a GPU. If they share a CPU device's cores, or were told to expect no more, it shuts
  /// down.
  void pause();

  /// After shut_down(), waits until the builders have exited.
  void await_shut_down();

  bool is_shut_down() const { return shut_down_; }

  /// Whether a builder is opening or closing the device, which holds up other processes' launches on a GPU.
  bool disturbs_the_device();

 private:
  struct Build {
    enum class State { queued, building, done } state = State::queued;
    std::optional<Failure> failure;
    double build_ms = 0;
    std::shared_ptr<const std::string> source;
    BuildOptions options;
  };

  using Lock = std::unique_lock<std::mutex>;

  bool add(const std::string& key, const std::string& source, const BuildOptions& options);
  void drop(std::deque<std::string>& keys);
  std::size_t waiting() const { return queue_.size() + forecast_.size(); }
  void add_builders_locked(std::chrono::duration<double> unfinished_for = {});
  void work();
  void build_next(Worker& worker, Lock& lock);
  std::optional<Choice> take(const std::vector<std::string>& keys, Build::State state);
  void wait(Lock& lock);
  void build_a_batch(Lock& lock);

  WorkerSettings worker_;
  DeviceInfo device_;
  DeviceSettings settings_;
  std::shared_ptr<const std::string> last_source_;  ///< Most builds share one source.
  BuilderLimits limits_;
  BuildBoard* board_;
  BinaryCache cache_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::string, Build> builds_;
  std::deque<std::string> queue_;
  std::deque<std::string> forecast_;
  std::size_t allowance_;     ///< Builds that builders may still begin.
  std::size_t starting_ = 0;  ///< Includes the builders that are waiting to open the device.
  std::size_t opening_ = 0;
  std::size_t closing_ = 0;
  std::size_t ready_ = 0;
  std::size_t building_ = 0;
  double total_ms_ = 0;
  std::size_t timed_ = 0;

  bool expects_more_ = true;
  bool broken_ = false;  ///< A builder failed, so no more are started, and the caller builds the rest.
  std::atomic<bool> shut_down_{false};
  std::vector<std::jthread> threads_;
};

}  // namespace cltune
