#include "runners/workers/build_pool.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace cltune {
namespace {

using Seconds = std::chrono::duration<double>;

// How long a builder's start and exit block a GPU driver for all other processes.
constexpr Seconds start_cost{0.06};
constexpr Seconds first_guess{0.15};
constexpr std::size_t batch_per_builder = 4;
constexpr std::size_t opening_at_once = 4;
constexpr std::chrono::milliseconds usual_idle_limit{100};
constexpr std::chrono::milliseconds adaptive_idle_limit{2000};
constexpr std::size_t enough_builders = 4;
// After three choices, an adaptive search has seen a result and asked for more builds.
constexpr std::size_t choices_to_detect_adaptive = 3;

// Runs `action` with the lock released. Returns false if the action failed or was interrupted.
template <class Action>
bool unlocked(std::unique_lock<std::mutex>& lock, Action action) {
  lock.unlock();
  bool succeeded = true;
  try {
    action();
  } catch (...) {
    succeeded = false;  // If the cause lasts, the measuring worker meets it too, and reports it.
  }
  lock.lock();
  return succeeded;
}

}  // namespace

std::size_t BuilderLimits::most(DeviceType type) const {
  if (fixed) return *fixed;
  // Exporting a CPU driver's binary doubles the build time, so builders pay off only with several cores.
  if (shares_cores(type)) return cores >= 4 ? cores : 0;
  return cores - 1;  // The measuring worker spins on one core while it waits for the device.
}

std::size_t builders_wanted(std::size_t builds, Seconds each, std::size_t cores, DeviceType type) {
  const std::size_t most = BuilderLimits{.cores = cores}.most(type);
  if (shares_cores(type)) return builds >= 8 ? std::min(most, builds / 2) : 0;
  // k builders take k * start_cost + builds * each / k, which is least at this root.
  const auto best = static_cast<std::size_t>(std::sqrt(static_cast<double>(builds) * each / start_cost));
  return builds < 3 ? 0 : std::min({best, builds - 1, most});
}

BuildPool::BuildPool(WorkerSettings worker, DeviceInfo device, DeviceSettings settings, BuilderLimits limits)
    : worker_(std::move(worker)),
      device_(std::move(device)),
      settings_(std::move(settings)),
      limits_(limits),
      cache_(settings_.binary_cache),
      allowance_(shares_cores(device_.type) ? 0 : std::numeric_limits<std::size_t>::max()) {}

BuildPool::~BuildPool() {
  shut_down();
  await_shut_down();
}

void BuildPool::shut_down() {
  const std::lock_guard lock(mutex_);
  drop(queue_);
  drop(forecast_);
  shut_down_ = true;
  changed_.notify_all();
}

void BuildPool::await_shut_down() {
  if (shut_down_) threads_.clear();
}

void BuildPool::drop(std::deque<std::string>& keys) {
  for (const auto& key : std::exchange(keys, {})) builds_.erase(key);
}

// Returns whether the build is new, and needs a builder.
bool BuildPool::add(const std::string& key, const std::string& source, const std::string& options) {
  const auto [entry, added] = builds_.try_emplace(key);
  if (!added) return false;
  if (cache_.has(key)) {
    entry->second.state = Build::State::done;
    return false;
  }
  if (!last_source_ || *last_source_ != source) last_source_ = std::make_shared<const std::string>(source);
  entry->second = {.source = last_source_, .options = options};
  adaptive_ |= choices_ > 0;
  changed_.notify_all();
  return true;
}

std::string BuildPool::request(const std::string& source, const std::string& options) {
  std::string key = program_key(device_, source, options);
  const std::lock_guard lock(mutex_);
  if (add(key, source, options) || std::erase(forecast_, key) > 0) queue_.push_back(key);
  return key;
}

void BuildPool::forecast(const std::string& source, const std::vector<std::string>& options) {
  const std::lock_guard lock(mutex_);
  drop(forecast_);
  for (const auto& one : options) {
    std::string key = program_key(device_, source, one);
    if (add(key, source, one)) forecast_.push_back(std::move(key));
  }
}

void BuildPool::record_build(const std::string& key, const Outcome& outcome) {
  const std::lock_guard lock(mutex_);
  if (outcome.status() == Status::timed_out && outcome.failure()->phase == Phase::build)
    builds_[key] = {Build::State::done, *outcome.failure(), outcome.build_ms};
  total_ms_ += outcome.build_ms;
  ++timed_;
}

void BuildPool::add_builders() {
  const std::lock_guard lock(mutex_);
  add_builders_locked();
}

void BuildPool::add_builders_locked() {
  const Seconds each = timed_ > 0 ? Seconds(total_ms_ / 1000 / static_cast<double>(timed_)) : first_guess;
  // An adaptive search requests a few builds at a time. Expect about as many more as it has requested so far.
  const std::size_t to_come = adaptive_ ? builds_.size() : queue_.size();
  const std::size_t wanted = std::min(
      limits_.fixed.value_or(builders_wanted(to_come, each, limits_.cores, device_.type)), waiting() + building_);
  const auto guarded_work = [this] {
    try {
      work();
    } catch (...) {
      const std::lock_guard lock(mutex_);
      broken_ = true;
    }
  };
  try {
    for (; !shut_down_ && !broken_ && starting_ + ready_ < wanted; ++starting_) threads_.emplace_back(guarded_work);
  } catch (const std::system_error&) {
    broken_ = true;  // The system has no thread to spare.
  }
}

// A builder that cannot go on costs only speed: the measuring worker builds whatever is not in the cache.
void BuildPool::work() {
  Worker worker({worker_.program, worker_.limits, /*one_queue=*/true, Stop(&shut_down_)});
  Lock lock(mutex_);
  // Builders open the device a few at a time, so the first can start building. Otherwise all would wait for the last.
  changed_.wait(lock,
                [&] { return shut_down_ || opening_ < (shares_cores(device_.type) ? starting_ : opening_at_once); });
  bool able = !shut_down_ && waiting() > 0;
  if (able) {
    ++opening_;
    able = unlocked(lock, [&] {
      worker.open({*device_.address, settings_, /*measures=*/false});
      worker.await_open();
    });
    broken_ |= !able;
    --opening_;
  }
  --starting_;
  ++ready_;
  changed_.notify_all();
  const auto has_work = [&] { return shut_down_ || (allowance_ > 0 && waiting() > 0); };
  while (able && !shut_down_ && !broken_) {
    // An idle builder exits, so that its teardown overlaps the other builders' work. On a CPU it stays, since exiting
    // would disturb the timing. During an adaptive search, builders wait longer and the last builder stays.
    if (changed_.wait_for(lock, idle_limit(), has_work)) {
      if (!shut_down_) build_next(worker, lock);
    } else if (!shares_cores(device_.type) && (ready_ > 1 || !adaptive_)) {
      break;
    }
  }
  --ready_;
  changed_.notify_all();
}

std::chrono::milliseconds BuildPool::idle_limit() const {
  if (adaptive_) return adaptive_idle_limit;
  return choices_ >= choices_to_detect_adaptive && !shares_cores(device_.type) ? std::chrono::milliseconds(0)
                                                                               : usual_idle_limit;
}

void BuildPool::build_next(Worker& worker, Lock& lock) {
  std::deque<std::string>& keys = queue_.empty() ? forecast_ : queue_;
  const std::string key = std::move(keys.front());
  keys.pop_front();
  Build& build = builds_[key];
  build.state = Build::State::building;
  const auto source = std::move(build.source);
  --allowance_;
  ++building_;
  std::optional<Outcome> outcome;
  broken_ |= !unlocked(lock, [&] { outcome = worker.build(*source, build.options); });
  --building_;
  build.state = Build::State::done;
  changed_.notify_all();
  if (!outcome) return;
  if (outcome->failure()) build.failure = *outcome->failure();
  build.build_ms = outcome->build_ms;
  total_ms_ += outcome->build_ms;
  ++timed_;
  // Add builders here too, since the caller may be busy with a long build. On a CPU, that could disturb the timing.
  if (!shares_cores(device_.type)) add_builders_locked();
}

void BuildPool::wait(Lock& lock) {
  worker_.stop.check();
  changed_.wait_for(lock, stop_latency);
}

void BuildPool::build_a_batch(Lock& lock) {
  allowance_ = batch_per_builder * (starting_ + ready_);
  changed_.notify_all();
  while (!broken_ && (starting_ + building_ > 0 || (ready_ > 0 && allowance_ > 0 && !queue_.empty()))) wait(lock);
  allowance_ = 0;
}

std::optional<BuildPool::Choice> BuildPool::take(const std::vector<std::string>& keys, Build::State state) {
  const auto chosen =
      std::find_if(keys.begin(), keys.end(), [&](const auto& key) { return builds_[key].state == state; });
  if (chosen == keys.end()) return std::nullopt;
  if (state == Build::State::queued) std::erase(queue_, *chosen);
  ++choices_;
  Build& build = builds_[*chosen];
  build.state = Build::State::done;
  return Choice{static_cast<std::size_t>(chosen - keys.begin()), state == Build::State::queued, build.failure,
                build.failure ? build.build_ms : std::exchange(build.build_ms, 0)};
}

std::optional<BuildPool::Choice> BuildPool::choose_built(const std::vector<std::string>& keys) {
  const std::lock_guard lock(mutex_);
  return take(keys, Build::State::done);
}

BuildPool::Choice BuildPool::choose(const std::vector<std::string>& keys) {
  Lock lock(mutex_);
  if (shares_cores(device_.type)) {
    if (auto choice = starting_ == 0 ? take(keys, Build::State::done) : std::nullopt) return *choice;
    build_a_batch(lock);
  }
  for (;; wait(lock)) {
    if (auto choice = take(keys, Build::State::done)) return *choice;
    if (broken_) return {0, /*unbuilt=*/true};
    // The measuring worker is idle, so it takes a queued build itself. It leaves the build if an idle builder is about
    // to take it, or if an adaptive search needs the worker's results to keep many builders supplied.
    const bool leave_it = ready_ > building_ || (adaptive_ && starting_ + ready_ >= enough_builders);
    if (auto choice = !leave_it || shares_cores(device_.type) ? take(keys, Build::State::queued) : std::nullopt)
      return *choice;
  }
}

}  // namespace cltune
