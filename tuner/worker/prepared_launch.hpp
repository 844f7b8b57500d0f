#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "launch/launcher.hpp"
#include "runners/workers/protocol.hpp"
#include "worker/launch_buffers.hpp"
#include "worker/worker_device.hpp"

namespace cltune {

/// A buffer's contents, which the host can read for as long as this object lives.
struct BufferContents {
  ArrayView view;
  std::shared_ptr<const void> owner;
};

/// Tells the tuning process what the worker is about to do.
using Announce = std::function<void(Activity)>;

/// The worker's side of the launcher: a checked plan, with guarded buffers that hold its inputs. Its functions throw
/// Rejected or DriverError.
class PreparedLaunch final : Launcher {
 public:
  /// All arguments must outlive this object. With `spare_copies`, reset() copies from a spare buffer on the device.
  PreparedLaunch(WorkerDevice& worker, CheckedPlan& plan, const JobData& data, bool spare_copies)
      : Launcher(*worker.device, plan),
        worker_(worker),
        buffers_(worker.queue, worker.blocks, plan, data, spare_copies) {}

  /// Puts every buffer that kernels may change into its starting state, and waits for that: its initial contents, or
  /// else poison_pattern(type, salt).
  void reset(std::uint32_t salt);

  /// Makes the next job upload its inputs afresh.
  void invalidate_inputs() { buffers_.invalidate_inputs(); }

  /// Runs the plan once, and returns the times of its commands. A `first` launch poisons local memory before each step,
  /// and copies streamed inputs back.
  std::vector<TimelineEvent> launch(bool flush_caches, bool first, const Announce& announce);

  /// Runs the plan `count` times with as little as possible in between: only buffers that have initial contents are
  /// restored. Returns the mean time of a launch.
  double launch_back_to_back(std::size_t count);

  /// Runs the plan once. Calls `watch` with true as soon as the plan is enqueued, and then with false until it ends.
  void launch_and_watch(const std::function<void(bool)>& watch);

  /// Whether the host's time for a launch is little more than the device's: it has no loop and no untimed step.
  bool is_all_timed() const;

  /// Of the kernel that takes longest in a first launch's timeline, at its first call.
  Resources resources(const std::vector<TimelineEvent>& timeline) const;

  /// How long the last first launch waited for a CPU driver to compile its kernels.
  double compiling_ms() const { return compiling_ms_; }

  /// Where events take time, only a stream and a first launch do.
  bool has_an_event_for_each_step() const { return plan_.is_streamed() || !device_.facts().events_are_commands; }

  /// The contents of the buffer that a name stands for after the launch's swaps.
  BufferContents contents(std::size_t index) const;

  /// Copies all guards to the host. Returns each block that has some, with the index of its buffer.
  std::vector<std::pair<std::size_t, const Block*>> read_guards() const;

  /// Lets the device check large buffers itself, which saves copying them to the host. Call it before the first launch.
  void enable_device_checks();

  /// True only if the device has shown that an input is unchanged, by a checksum from this job or an earlier one. After
  /// false, the host must check.
  bool surely_unchanged(std::size_t buffer) const;

  /// An output's largest difference from `expected`, but only if the device has shown that it passes its check. After
  /// nothing, the host must check.
  std::optional<double> if_surely_matches(const CheckPlan& check, const SharedArray& expected) const;

 private:
  using Commands = std::vector<EnqueuedCommand>;

  DeviceMemory* memory(std::size_t buffer, std::size_t slot) override { return buffers_.memory(buffer, slot); }
  CopyEnd home_of(std::size_t buffer) override { return on_host(buffers_.buffers()[buffer].host->host.get()); }
  void before_kernel(const CheckedStep& step, DeviceQueue* queue) override;

  /// `begin_timing` is called once, just before the first timed step is enqueued. The queue is held from then on, if
  /// `holds` is set and the device's times would otherwise include the host's.
  Commands enqueue(bool first, const std::function<void()>& begin_timing, bool holds = false);
  void enqueue_with_event(const CheckedStep& step, Commands& commands);
  void enqueue_between_marks(const CheckedStep& step, Commands& commands);
  void close_marks(Commands& commands) const;
  void copy_symbols(bool to_variables, bool with_inputs);
  bool is_cuda() const { return device_.info().language() == Language::cuda; }
  bool may_use_local_memory() const;
  void await_compiling(const Commands& commands, const Announce& announce);
  void wait_for(const Commands& commands) const;
  const LaunchBuffer& named(std::size_t index) const { return buffers_.buffers()[plan_.holder_of(index)]; }
  /// The buffer's block if it is worth checking on the device, or else null.
  Block* checked_on_device(std::size_t index) const;

  WorkerDevice& worker_;
  LaunchBuffers buffers_;
  bool device_checks_ = false;
  std::uint32_t salt_ = 0;
  bool is_first_ = false;
  double compiling_ms_ = 0;
  std::map<std::string, Resources> resources_;  ///< By the kernel.
  std::size_t kernels_to_poison_ = 0;           ///< How many more kernels of this launch get poisoned local memory.
};

}  // namespace cltune
