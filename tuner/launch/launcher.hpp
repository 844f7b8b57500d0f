#pragma once

#include <map>
#include <tuple>

#include "launch/checked_plan.hpp"

/// One launcher. The worker that tests a configuration and the application that uses it check, bind and enqueue its
/// steps with the same code, so a winner does in the application what it did under test, and what one of them refuses
/// the other refuses too.
///
///   LaunchPlan  --check-->  CheckedPlan  --bind and enqueue: Launcher-->  Device
///
/// CheckedPlan makes every check, before anything is enqueued. A Launcher then turns a checked step into a command, and
/// a streamed plan into copies and kernels on several queues. The two callers differ only in what they hand to it:
///
///                 worker/prepared_launch.hpp             api/runtime/application_launch.hpp
///   memory        guarded and poisoned blocks            the caller's buffers, and scratch memory
///   values        the plan's                             the plan's, or the caller's
///   order         its own queue, with timed events       the caller's queue and wait list
///
/// A new rule for launching belongs in this folder, never in either caller.
namespace cltune {

/// A command in flight.
struct EnqueuedCommand {
  TimelineEvent label;
  Owned<DeviceEvent> event;
  bool is_kernel = false;
  bool timed = true;
  Owned<DeviceEvent> opening;  ///< If set, this stands for all commands between two marks, and `event` is the second.
};

class Launcher {
 public:
  /// Both arguments must outlive the launcher.
  Launcher(Device& device, CheckedPlan& plan) : device_(device), plan_(plan) {}
  Launcher(const Launcher&) = delete;
  Launcher& operator=(const Launcher&) = delete;
  virtual ~Launcher() = default;

 protected:
  /// The buffer or image that commands get for one of the plan's buffers. Only a streamed one has several slots.
  virtual DeviceMemory* memory(std::size_t buffer, std::size_t slot) = 0;

  /// Where the whole of a streamed buffer is.
  virtual CopyEnd home_of(std::size_t buffer) = 0;

  /// The bytes for a step's argument that is a value or a struct. They must be as many as the `planned` ones.
  virtual const void* value(const CheckedStep& /*step*/, std::size_t /*index*/, const std::string& planned) {
    return planned.data();
  }

  /// Called just before a kernel is enqueued on `queue`.
  virtual void before_kernel(const CheckedStep& /*step*/, DeviceQueue* /*queue*/) {}

  /// Binds a step's arguments, and enqueues it.
  void enqueue_step(const CheckedStep& step, const Order& order);

  /// Copies a buffer to the variable that it stands for, or back. In between, steps work on the variable.
  void copy_symbol(std::size_t buffer, bool to_variable, const Order& order);
  virtual std::uint64_t symbol_bytes(std::size_t buffer) const { return plan_.buffers()[buffer].bytes(); }

  /// Adds to `queues` until they are as many as the plan needs.
  void open_queues(std::vector<OpenQueue>& queues);

  /// Enqueues a streamed plan on the first of `queues`. With `return_inputs`,
  /// streamed inputs are copied out again too, so that the host sees what kernels did to them.
  std::vector<EnqueuedCommand> enqueue_stream(const std::vector<OpenQueue>& queues, bool return_inputs);

  /// Waits for a buffer's contents. They are valid until the next call.
  ArrayView read(std::size_t buffer, Order order);

  /// A buffer that is not streamed, as one end of a copy.
  CopyEnd whole(std::size_t buffer);

  Device& device_;
  CheckedPlan& plan_;

 private:
  DeviceMemory* memory_for_steps(std::size_t buffer, std::size_t slot = 0);
  BoundArgument bind(const CheckedStep& step, std::size_t index);

  /// A kernel does not keep its arguments alive, so this does.
  std::map<std::tuple<DeviceMemory*, std::uint64_t, std::uint64_t>, Owned<DeviceMemory>> parts_;
  std::vector<std::uint64_t> read_words_;
};

}  // namespace cltune
