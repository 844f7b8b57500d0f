#include "worker/build_pool.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <cltune/error.hpp>

#include "base/parallel.hpp"

namespace cltune {
namespace {

using Seconds = std::chrono::duration<double>;

// GPU drivers start one process at a time, each taking about this long.
constexpr Seconds start_cost{0.15};
constexpr Seconds first_guess{0.15};
constexpr std::size_t batch_per_builder = 4;

bool shares_cores(DeviceType type) { return type == DeviceType::cpu || type == DeviceType::simulator; }

}  // namespace

std::size_t builders_wanted(std::size_t builds, Seconds each, std::size_t cores, DeviceType type) {
  if (shares_cores(type)) {
    // Handing over a CPU driver's binary costs two builds' time, so it takes several cores to come out ahead.
    return cores >= 4 && builds >= 8 ? std::min(cores, builds / 2) : 0;
  }
  // k builders take k * start_cost + builds * each / k, which is least at this root.
  const auto best = static_cast<std::size_t>(std::sqrt(static_cast<double>(builds) * each / start_cost));
  // The measuring worker spins on one core while it waits for the device.
  return builds < 3 ? 0 : std::min({best, builds - 1, cores - 1});
}

BuildPool::BuildPool(WorkerSettings worker, DeviceInfo device, DeviceSettings settings, std::string source,
                     std::optional<std::size_t> builders)
    : worker_(std::move(worker)),
      device_(std::move(device)),
      settings_(std::move(settings)),
      source_(std::move(source)),
      fixed_builders_(builders),
      cache_(settings_.binary_cache),
      allowance_(shares_cores(device_.type) ? 0 : std::numeric_limits<std::size_t>::max()) {}

BuildPool::~BuildPool() { dismiss(); }

void BuildPool::dismiss() {
  const std::lock_guard lock(mutex_);
  for (const auto& options : queue_) builds_.erase(options);
  queue_.clear();
  shifts_.back().dismissed = true;
  shifts_.emplace_back();
  changed_.notify_all();
}

void BuildPool::request(const std::string& options) {
  const std::lock_guard lock(mutex_);
  const auto [entry, added] = builds_.try_emplace(options);
  if (!added) return;
  if (cache_.has(program_key(device_, source_, options))) {
    entry->second.state = Build::State::done;
  } else {
    queue_.push_back(options);
    changed_.notify_all();
  }
}

void BuildPool::observe(double build_ms) {
  const std::lock_guard lock(mutex_);
  total_ms_ += build_ms;
  ++timed_;
}

void BuildPool::staff() {
  const std::lock_guard lock(mutex_);
  const Seconds each = timed_ > 0 ? Seconds(total_ms_ / 1000 / static_cast<double>(timed_)) : first_guess;
  const std::size_t wanted = fixed_builders_ ? std::min(*fixed_builders_, queue_.size())
                                             : builders_wanted(queue_.size(), each, usable_cores(), device_.type);
  for (Shift& shift = shifts_.back(); shift.threads.size() < wanted; ++starting_) {
    shift.threads.emplace_back([this, &shift] { work(shift.dismissed); });
  }
}

void BuildPool::work(const std::atomic<bool>& dismissed) {
  Worker worker({worker_.program, worker_.timeout, Stop(&dismissed)});
  std::unique_lock lock(mutex_, std::defer_lock);
  // A builder that cannot go on costs only speed: the measuring worker builds whatever is not in the cache.
  const auto unlocked = [&](const auto& action) {
    if (lock) lock.unlock();
    bool succeeded = false;
    try {
      action();
      succeeded = true;
    } catch (const Interrupted&) {
    } catch (const DeviceError&) {
    }
    lock.lock();
    changed_.notify_all();
    return succeeded;
  };
  bool able = unlocked([&] {
    worker.open({*device_.address, settings_, /*measures=*/false});
    worker.await_open();
  });
  --starting_;
  ++ready_;
  while (able) {
    changed_.wait(lock, [&] { return dismissed || (allowance_ > 0 && !queue_.empty()); });
    if (dismissed) break;
    const std::string options = std::move(queue_.front());
    queue_.pop_front();
    Build& build = builds_[options];
    build.state = Build::State::building;
    --allowance_;
    ++building_;
    std::optional<Outcome> outcome;
    able = unlocked([&] { outcome = worker.build(source_, options); });
    --building_;
    build.state = Build::State::done;
    if (!outcome) continue;
    build.failure = outcome->failure;
    build.build_ms = outcome->build_ms;
    total_ms_ += outcome->build_ms;
    ++timed_;
  }
  --ready_;
}

void BuildPool::wait(std::unique_lock<std::mutex>& lock) {
  worker_.stop.check();
  changed_.wait_for(lock, std::chrono::milliseconds(20));
}

void BuildPool::build_a_batch(std::unique_lock<std::mutex>& lock) {
  allowance_ = batch_per_builder * (starting_ + ready_);
  changed_.notify_all();
  while (starting_ + building_ > 0 || (ready_ > 0 && allowance_ > 0 && !queue_.empty())) wait(lock);
  allowance_ = 0;
}

BuildPool::Choice BuildPool::choose(const std::vector<std::string>& options) {
  std::unique_lock lock(mutex_);
  const auto first_in = [&](Build::State state) {
    return std::find_if(options.begin(), options.end(), [&](const auto& key) { return builds_[key].state == state; });
  };
  if (shares_cores(device_.type) && (starting_ > 0 || first_in(Build::State::done) == options.end())) {
    build_a_batch(lock);
  }
  for (;; wait(lock)) {
    auto chosen = first_in(Build::State::done);
    if (chosen == options.end() && (ready_ == 0 || shares_cores(device_.type))) chosen = first_in(Build::State::queued);
    if (chosen == options.end()) continue;
    std::erase(queue_, *chosen);
    Build& build = builds_[*chosen];
    const bool unbuilt = std::exchange(build.state, Build::State::done) == Build::State::queued;
    return {static_cast<std::size_t>(chosen - options.begin()), unbuilt, build.failure,
            std::exchange(build.build_ms, 0)};
  }
}

}  // namespace cltune
