#include "worker/prepared_launch.hpp"

#include <algorithm>
#include <limits>
#include <set>
#include <thread>
#include <utility>

#include "space/source/source.hpp"

namespace cltune {
namespace {

// Below this size, a copy to the host is as quick as a launch of a checking kernel.
constexpr std::uint64_t least_bytes_checked_on_device = 1 << 18;
constexpr std::uint64_t least_ns_between_events = 500;
// A shorter wait for a kernel to begin is for the flush of the caches.
constexpr double least_compiling_ms = 20;

constexpr std::size_t steps_in_a_batch = 1 << 15;
// A long launch keeps only this many first commands, and those at which timing starts or stops.
constexpr std::size_t commands_kept = 1200;

// The ended commands' times, as if the untimed ones took none.
std::vector<TimelineEvent> timeline_of(const WorkerDevice& worker, const std::vector<EnqueuedCommand>& commands) {
  std::vector<TimelineEvent> timeline;
  std::vector<EventTimes> stamps;
  std::uint64_t origin = std::numeric_limits<std::uint64_t>::max();
  std::uint64_t left_out = 0;
  bool backwards = false;
  for (std::size_t k = 0; k < commands.size(); ++k) {
    if (!commands[k].timed) continue;
    auto [start, end] = worker.device->times_of(commands[k].event.get());
    if (commands[k].opening) start = worker.device->times_of(commands[k].opening.get()).end;
    if (worker.event_ns) end = std::max(end - *worker.event_ns, start + least_ns_between_events);
    if (!stamps.empty() && !commands[k - 1].timed) left_out = start - stamps.back().end;
    stamps.push_back({start - left_out, end - left_out});
    origin = std::min(origin, start - left_out);
    backwards |= end < start;
    timeline.push_back(commands[k].label);
  }
  for (std::size_t k = 0; k < timeline.size(); ++k) {
    timeline[k].start_ms = static_cast<double>(stamps[k].start - origin) * 1e-6;
    timeline[k].end_ms = static_cast<double>(stamps[k].end - origin) * 1e-6;
  }
  if (backwards || span_ms(timeline) < least_real_ms) {
    throw Rejected{{Status::launch_failed, Phase::launch,
                    "the driver's profiling clock gave no time (END is not after START); a larger problem may help"}};
  }
  return timeline;
}

}  // namespace

void PreparedLaunch::reset(std::uint32_t salt) {
  salt_ = salt;
  buffers_.poison(salt);
  buffers_.restore();
  buffers_.load_images();
  copy_symbols(/*to_variables=*/true, /*with_inputs=*/true);
  worker_.queue.finish();
}

void PreparedLaunch::copy_symbols(bool to_variables, bool with_inputs) {
  for (std::size_t k = 0; k < plan_.buffers().size(); ++k) {
    if (plan_.symbol(k) != nullptr && (with_inputs || plan_.buffers()[k].access != Access::in))
      copy_symbol(k, to_variables, {worker_.queue.handle});
  }
}

bool PreparedLaunch::may_use_local_memory() const {
  return !worker_.is_watched && (is_cuda() || mentions_local_memory(plan_.program().source));
}

// CUDA's driver counts all shared memory, also that of a header which the source only includes.
void PreparedLaunch::before_kernel(const CheckedStep& step, DeviceQueue* queue) {
  if (is_first_ && step.timed && !resources_.contains(step.name))
    resources_[step.name] = plan_.resources_of(step, device_.facts());
  if (kernels_to_poison_ == 0 || step.chunk > 0 || (is_cuda() && step.facts->local_bytes == 0)) return;
  --kernels_to_poison_;
  worker_.checks.poison_local_memory(queue, step.facts->local_bytes, salt_);
}

Resources PreparedLaunch::resources(const std::vector<TimelineEvent>& timeline) const {
  std::map<std::string, double> spent_ms;
  for (const TimelineEvent& event : timeline) spent_ms[event.name] += event.end_ms - event.start_ms;
  const auto longest = std::ranges::max_element(resources_, {}, [&](const auto& one) { return spent_ms[one.first]; });
  return longest != resources_.end() ? longest->second : Resources();
}

void PreparedLaunch::enqueue_with_event(const CheckedStep& step, Commands& commands) {
  if (commands.size() >= commands_kept && commands.back().timed == step.timed && commands.end()[-2].timed == step.timed)
    commands.pop_back();
  commands.push_back({{step.name}, nullptr, step.kind == StepKind::kernel, step.timed});
  enqueue_step(step, {worker_.queue.handle, {}, &commands.back().event});
}

// An application has no events between its steps, so none may lengthen them here.
void PreparedLaunch::enqueue_between_marks(const CheckedStep& step, Commands& commands) {
  if (commands.empty() || commands.back().timed != step.timed) {
    close_marks(commands);
    commands.push_back({{step.name}, nullptr, step.kind == StepKind::kernel, step.timed});
    device_.mark({worker_.queue.handle, {}, &commands.back().opening});
  } else {
    commands.back().label.name = "several steps";
  }
  enqueue_step(step, {worker_.queue.handle});
}

void PreparedLaunch::close_marks(Commands& commands) const {
  if (!commands.empty() && !commands.back().event) device_.mark({worker_.queue.handle, {}, &commands.back().event});
}

PreparedLaunch::Commands PreparedLaunch::enqueue(bool first, const std::function<void()>& begin_timing, bool holds) {
  is_first_ = first;
  kernels_to_poison_ = first && may_use_local_memory() ? commands_kept : 0;
  if (plan_.is_streamed()) {
    open_queues(worker_.queues);
    begin_timing();
    worker_.queue.finish();
    return enqueue_stream(worker_.queues, /*return_inputs=*/first);
  }
  Commands commands;
  bool is_timing = false;
  std::shared_ptr<void> held;
  const auto enqueue_all = [&](const std::vector<CheckedStep>& steps) {
    for (const auto& step : steps) {
      if (step.timed && !std::exchange(is_timing, true)) {
        if (holds && worker_.event_ns) held = worker_.checks.hold();
        begin_timing();
      }
      first || has_an_event_for_each_step() ? enqueue_with_event(step, commands)
                                            : enqueue_between_marks(step, commands);
    }
  };
  // Steps are worked out in batches before they are enqueued, so that this work does not slow the launch down.
  std::vector<CheckedStep> batch;
  plan_.walk(
      [&](const CheckedStep& step) {
        batch.push_back(step);
        if (batch.size() < steps_in_a_batch) return;
        held.reset();
        worker_.queue.finish();
        enqueue_all(std::exchange(batch, {}));
      },
      [&](std::size_t buffer) {
        enqueue_all(std::exchange(batch, {}));
        held.reset();
        return read(buffer, {worker_.queue.handle});
      });
  enqueue_all(batch);
  close_marks(commands);
  if (!is_timing) throw Rejected{{Status::unfit, Phase::launch, "no timed step runs"}};
  return commands;
}

// The last commands come first, so that the host sleeps once rather than wakes for each.
void PreparedLaunch::wait_for(const Commands& commands) const {
  for (auto command = commands.rbegin(); command != commands.rend(); ++command)
    device_.stage_of(command->event.get(), /*wait=*/true);
}

// A CPU driver compiles a kernel inside its first launch, before the command starts.
void PreparedLaunch::await_compiling(const Commands& commands, const Announce& announce) {
  compiling_ms_ = 0;
  std::set<std::string> compiled;  // A loop must not renew its deadline with every pass.
  for (const auto& command : commands) {
    if (!command.is_kernel || (plan_.has_loops() && !compiled.insert(command.label.name).second)) continue;
    const auto start = std::chrono::steady_clock::now();
    for (int polls = 0; device_.stage_of(command.event.get(), /*wait=*/false) == EventStage::waiting; ++polls) {
      if (polls % 200 == 0) announce({Phase::launch});  // Every 0.1 s, until the kernel has begun.
      std::this_thread::sleep_for(std::chrono::microseconds(500));
    }
    const std::chrono::duration<double, std::milli> waited = std::chrono::steady_clock::now() - start;
    if (waited.count() > least_compiling_ms) compiling_ms_ += waited.count();
    announce({Phase::launch, /*running=*/true});
    device_.stage_of(command.event.get(), /*wait=*/true);
  }
}

std::vector<TimelineEvent> PreparedLaunch::launch(bool flush_caches, bool first, const Announce& announce) {
  // The poisoning kernel's own first launch compiles it, which must not count against the plan's deadline.
  if (first && may_use_local_memory() && !std::exchange(worker_.has_poisoned_local_memory, true)) {
    announce({Phase::setup});
    worker_.checks.poison_local_memory(worker_.queue.handle, 1, salt_);
    worker_.queue.finish();
  }
  announce({Phase::launch, /*running=*/true});
  std::chrono::steady_clock::time_point start;
  const Commands commands = enqueue(
      first,
      [&] {
        // The flush is not waited for, so that the steps are enqueued while it runs and the host leaves no gap between
        // them.
        if (flush_caches) worker_.checks.flush();
        if (!worker_.has_profiling_clock) worker_.queue.finish();
        start = std::chrono::steady_clock::now();
      },
      /*holds=*/true);
  if (first && device_.info().type == DeviceType::cpu) await_compiling(commands, announce);
  wait_for(commands);
  const std::chrono::duration<double, std::milli> span = std::chrono::steady_clock::now() - start;
  buffers_.store_images(/*with_inputs=*/first);
  copy_symbols(/*to_variables=*/false, /*with_inputs=*/true);
  if (worker_.has_profiling_clock) return timeline_of(worker_, commands);
  return {{.name = "the whole launch, by the host's clock", .end_ms = span.count()}};
}

double PreparedLaunch::launch_back_to_back(std::size_t count) {
  const auto start = std::chrono::steady_clock::now();
  std::vector<Commands> launches;
  while (launches.size() < count) {
    if (buffers_.restore()) {
      buffers_.load_images();
      copy_symbols(/*to_variables=*/true, /*with_inputs=*/false);
    }
    launches.push_back(enqueue(/*first=*/false, [] {}));
    if (plan_.is_streamed()) wait_for(launches.back());  // The host restores a streamed buffer.
  }
  wait_for(launches.back());
  const std::chrono::duration<double, std::milli> wall = std::chrono::steady_clock::now() - start;
  buffers_.store_images(/*with_inputs=*/false);
  copy_symbols(/*to_variables=*/false, /*with_inputs=*/false);
  double total_ms = 0;
  for (const Commands& commands : launches) {
    wait_for(commands);
    if (worker_.has_profiling_clock) total_ms += span_ms(timeline_of(worker_, commands));
  }
  return (worker_.has_profiling_clock ? total_ms : wall.count()) / static_cast<double>(count);
}

void PreparedLaunch::launch_and_watch(const std::function<void(bool)>& watch) {
  const Commands commands = enqueue(/*first=*/false, [] {});
  device_.flush(worker_.queue.handle, /*wait=*/false);
  for (watch(true); device_.stage_of(commands.back().event.get(), /*wait=*/false) != EventStage::ended; watch(false))
    std::this_thread::sleep_for(std::chrono::microseconds(50));
  wait_for(commands);
}

bool PreparedLaunch::is_all_timed() const {
  const std::vector<CheckedStep>& steps = plan_.steps();
  return !plan_.has_loops() && std::all_of(steps.begin(), steps.end(), [](const auto& step) { return step.timed; });
}

BufferContents PreparedLaunch::contents(std::size_t index) const {
  const Block& block = named(index).home();
  const ScalarType type = named(index).plan->type.scalar;
  const auto held_by = [&](const void* data, std::shared_ptr<const void> owner) {
    return BufferContents{{type, data, block.bytes / size_of(type)}, std::move(owner)};
  };
  if (block.host) return held_by(block.host.get(), nullptr);
  if (block.bytes < least_bytes_checked_on_device) {
    const auto copy = std::make_shared<std::vector<std::uint64_t>>(block.bytes / sizeof(std::uint64_t) + 1);
    worker_.queue.copy({block.buffer.get()}, on_host(copy->data()), block.bytes);
    return held_by(copy->data(), copy);
  }
  const auto mapped = device_.map(worker_.queue.handle, block.buffer.get(), block.bytes, /*writable=*/false);
  return held_by(mapped.get(), mapped);
}

// On NVIDIA's driver, copies that do not block and one wait for all of them take a third longer.
std::vector<std::pair<std::size_t, const Block*>> PreparedLaunch::read_guards() const {
  std::vector<std::pair<std::size_t, const Block*>> all;
  for (std::size_t k = 0; k < buffers_.buffers().size(); ++k) {
    for (const auto& block : buffers_.buffers()[k].slots) {
      if (block->guard == 0) continue;
      const std::size_t count = block->guard / sizeof(std::uint64_t);
      std::vector<std::uint64_t>& words = block->guard_words;
      words.resize(2 * count);
      worker_.queue.copy({block->whole.get()}, on_host(words.data()), block->guard);
      worker_.queue.copy({block->whole.get(), block->guard + block->bytes}, on_host(&words[count]), block->guard);
      all.emplace_back(k, block.get());
    }
  }
  return all;
}

Block* PreparedLaunch::checked_on_device(std::size_t index) const {
  const LaunchBuffer& buffer = named(index);
  const bool worth_it = device_checks_ && !buffer.host && buffer.plan->bytes() >= least_bytes_checked_on_device;
  return worth_it ? &buffer.home() : nullptr;
}

void PreparedLaunch::enable_device_checks() {
  device_checks_ = true;
  for (std::size_t k = 0; k < plan_.buffers().size(); ++k) {
    Block* input = plan_.buffers()[k].access == Access::in ? checked_on_device(k) : nullptr;
    if (input != nullptr && !input->checksum) input->checksum = worker_.checks.checksum(*input);
  }
}

bool PreparedLaunch::surely_unchanged(std::size_t buffer) const {
  const Block& block = named(buffer).home();
  return block.checksum && !named(buffer).host && block.checksum == worker_.checks.checksum(block);
}

std::optional<double> PreparedLaunch::if_surely_matches(const CheckPlan& check, const SharedArray& expected) const {
  const Block* block = checked_on_device(check.buffer);
  const auto copy = block ? worker_.blocks.copy_of(expected.id(), expected.view().data, expected.bytes()) : nullptr;
  if (!copy) return std::nullopt;
  return worker_.checks.if_surely_matches(*block, *copy, expected.view().type, check.tolerance());
}

}  // namespace cltune
