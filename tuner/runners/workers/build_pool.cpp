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
constexpr Seconds start_cost_without_driver{0.005};
constexpr Seconds first_guess{0.15};
constexpr std::size_t batch_per_builder = 4;
constexpr std::size_t opening_at_once = 4;
constexpr std::chrono::milliseconds idle_limit{2000};
constexpr std::size_t enough_builders = 4;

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

std::size_t builders_wanted(std::size_t builds, Seconds each, std::size_t cores, DeviceType type, Language language) {
  const std::size_t most = BuilderLimits{.cores = cores}.most(type);
  if (shares_cores(type)) return builds >= 8 ? std::min(most, builds / 2) : 0;
  // k builders take k * start_cost + builds * each / k, which is least at this root.
  const Seconds cost = language == Language::cuda ? start_cost_without_driver : start_cost;
  const auto best = static_cast<std::size_t>(std::sqrt(static_cast<double>(builds) * each / cost));
  return builds < 3 ? 0 : std::min({best, builds - 1, most});
}

BuildPool::BuildPool(WorkerSettings worker, DeviceInfo device, DeviceSettings settings, BuilderLimits limits,
                     BuildBoard* board)
    : worker_(std::move(worker)),
      device_(std::move(device)),
      settings_(std::move(settings)),
      limits_(limits),
      board_(board),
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

void BuildPool::pause() {
  if (shares_cores(device_.type) || !expects_more_) return shut_down();
  const std::lock_guard lock(mutex_);
  drop(queue_);
  drop(forecast_);
}

void BuildPool::await_shut_down() {
  if (shut_down_) threads_.clear();
}

void BuildPool::drop(std::deque<std::string>& keys) {
  for (const auto& key : std::exchange(keys, {})) builds_.erase(key);
}

// Returns whether the build is new, and needs a builder.
bool BuildPool::add(const std::string& key, const std::string& source, const BuildOptions& options) {
  const auto [entry, added] = builds_.try_emplace(key);
  if (!added) return false;
  if (cache_.has(key)) {
    entry->second.state = Build::State::done;
    return false;
  }
  if (!last_source_ || *last_source_ != source) last_source_ = std::make_shared<const std::string>(source);
  entry->second = {.source = last_source_, .options = options};
  changed_.notify_all();
  return true;
}

std::string BuildPool::request(const std::string& source, const BuildOptions& options) {
  std::string key = program_key(device_, source, options);
  const std::lock_guard lock(mutex_);
  if (add(key, source, options) || std::erase(forecast_, key) > 0) queue_.push_back(key);
  return key;
}

void BuildPool::forecast(const std::string& source, const std::vector<BuildOptions>& options) {
  const std::lock_guard lock(mutex_);
  drop(forecast_);
  std::deque<std::string> first;
  for (const auto& one : options) {
    std::string key = program_key(device_, source, one);
    if (add(key, source, one)) {
      forecast_.push_back(std::move(key));
    } else if (std::erase(queue_, key) > 0) {
      first.push_back(std::move(key));
    }
  }
  queue_.insert(queue_.begin(), first.begin(), first.end());
}

void BuildPool::expect_no_more() {
  const std::lock_guard lock(mutex_);
  expects_more_ = false;
  changed_.notify_all();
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

void BuildPool::add_builders_locked(Seconds unfinished_for) {
  // Until a build has ended, one that is under way is taken to be half done.
  const Seconds each =
      timed_ > 0 ? Seconds(total_ms_ / 1000 / static_cast<double>(timed_)) : std::max(first_guess, 2 * unfinished_for);
  // An adaptive search requests a few builds at a time. Expect somewhat more than it has requested so far.
  const std::size_t to_come = expects_more_ ? builds_.size() * 4 / 3 : queue_.size();
  const std::size_t wanted =
      std::min(limits_.fixed.value_or(builders_wanted(to_come, each, limits_.cores, device_.type, device_.language())),
               waiting() + building_);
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
  Worker worker({worker_.program, worker_.limits, /*one_queue=*/true, Stop(&shut_down_), worker_.front_end});
  Lock lock(mutex_);
  // Builders open the device a few at a time, so the first can start building. Otherwise all would wait for the last.
  const bool needs_driver = device_.language() != Language::cuda;
  changed_.wait(lock, [&] {
    return shut_down_ || !needs_driver || opening_ < (shares_cores(device_.type) ? starting_ : opening_at_once);
  });
  bool able = !shut_down_ && waiting() > 0;
  if (able) {
    ++opening_;
    able = unlocked(lock, [&] {
      worker.open(
          {*device_.address, settings_, /*measures=*/false, needs_driver ? std::nullopt : std::optional(device_)});
      worker.await_open();
    });
    broken_ |= !able;
    --opening_;
  }
  --starting_;
  ++ready_;
  changed_.notify_all();
  // On a CPU a builder never exits early, since that would disturb the timing.
  const bool may_exit = !shares_cores(device_.type);
  const auto has_work = [&] { return allowance_ > 0 && waiting() > 0; };
  const auto is_done = [&] { return shut_down_ || (may_exit && !expects_more_ && !has_work()); };
  while (able && !broken_ && !is_done()) {
    // An idle builder exits, so that its teardown overlaps the other builders' work. The last one stays for new builds.
    if (!changed_.wait_for(lock, idle_limit, [&] { return has_work() || is_done(); }) && may_exit && ready_ > 1) break;
    if (has_work() && !shut_down_) build_next(worker, lock);
  }
  --ready_;
  changed_.notify_all();
  ++closing_;
  unlocked(lock, [&] { worker.discard(); });
  --closing_;
}

bool BuildPool::disturbs_the_device() {
  const std::lock_guard lock(mutex_);
  return device_.language() != Language::cuda && opening_ + closing_ > 0;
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
  // Builders are added from here too, since the caller may be busy with a long build. On a CPU, that could disturb the
  // timing.
  const bool adds_builders = !shares_cores(device_.type);
  worker.settings().on_activity = [this, adds_builders, began = std::chrono::steady_clock::now()](std::string_view) {
    const std::lock_guard held(mutex_);
    if (adds_builders && timed_ == 0) add_builders_locked(std::chrono::steady_clock::now() - began);
  };
  std::optional<Outcome> outcome;
  if (board_ != nullptr) board_->begin(build.options);
  broken_ |= !unlocked(lock, [&] { outcome = worker.build(*source, build.options); });
  if (board_ != nullptr) board_->end(build.options, outcome);
  --building_;
  build.state = Build::State::done;
  changed_.notify_all();
  if (!outcome) return;
  if (outcome->failure()) build.failure = *outcome->failure();
  build.build_ms = outcome->build_ms;
  total_ms_ += outcome->build_ms;
  ++timed_;
  if (adds_builders) add_builders_locked();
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
    const bool supplies_many = expects_more_ && starting_ + ready_ > 1 && limits_.most(device_.type) >= enough_builders;
    const bool leave_it = ready_ > building_ || supplies_many;
    if (auto choice = !leave_it || shares_cores(device_.type) ? take(keys, Build::State::queued) : std::nullopt)
      return *choice;
  }
}

}  // namespace cltune
