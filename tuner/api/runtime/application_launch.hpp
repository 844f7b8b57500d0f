#pragma once

#include "api/runtime/application_queues.hpp"
#include "api/runtime/call_arguments.hpp"

namespace cltune {

/// One configuration's launch at one problem, built and checked.
struct ReadyLaunch {
  CheckedPlan plan;
  /// The scratch buffers that a call may leave out, each with the pattern that it gets before every launch, if any.
  std::vector<std::pair<std::size_t, std::string>> own_scratch;
};

/// One call of Kernel::enqueue.
struct ApplicationCall {
  DeviceQueue* queue = nullptr;
  std::span<const KernelArgument> arguments;
  std::span<DeviceEvent* const> wait_list;
  bool wants_event = false;
};

/// The events of a launch. They are null unless they were asked for.
struct LaunchEvents {
  SharedEvent end;    ///< On the application's queue. It ends after every step.
  SharedEvent first;  ///< For a timed launch, the first and the last command, on a queue that profiles.
  SharedEvent last;
};

/// The application's side of the launcher: it enqueues on the caller's queue, after the caller's wait list, with the
/// caller's buffers and values. Calls must take turns. They throw InputError for a wrong argument, Rejected or
/// DriverError.
class ApplicationLauncher {
 public:
  ApplicationLauncher(Device& device, CallArguments arguments) : device_(device), arguments_(std::move(arguments)) {}

  LaunchEvents enqueue(ReadyLaunch& launch, const ApplicationCall& call, bool is_timed);

  /// For an empty problem: the event, if one is wanted, ends after the wait list.
  SharedEvent enqueue_nothing(const ApplicationCall& call);

 private:
  Device& device_;
  std::list<ApplicationQueue> queues_;
  CallArguments arguments_;
  SharedEvent symbols_are_free_;  ///< The end of the last launch that had any. All queues share a program's variables.
};

}  // namespace cltune
