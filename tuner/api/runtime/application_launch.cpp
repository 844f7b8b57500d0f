#include "api/runtime/application_launch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "cuda/handles.hpp"
#include "launch/launcher.hpp"

namespace cltune {
namespace {

// One launch. Its first command waits for the caller's wait list, and each other command for the one before it: by
// the queue's own order, or on a queue that is out of order by its event. So it waits for nothing else on such a queue.
//
// Never hold commands back with a user event. While one is pending, OpenCL leaves the release of any other object
// undefined, on the application's threads too, and a driver that blocks in an enqueue would wait for ever.
class ApplicationLaunch final : Launcher {
 public:
  ApplicationLaunch(Device& device, ReadyLaunch& ready, CallArguments& arguments, ApplicationQueue& caller,
                    const ApplicationCall& call)
      : Launcher(device, ready.plan), ready_(ready), arguments_(arguments), caller_(caller), call_(call) {}

  LaunchEvents enqueue(bool is_timed) {
    const bool detours = plan_.is_streamed() || (is_timed && !caller_.queue.profiles);
    keeps_events_ = call_.wants_event || is_timed || detours || !caller_.queue.is_in_order;
    // The usual launch is one command. Binding its arguments checks them, and doing that twice adds a third to its
    // cost.
    if (plan_.steps().size() == 1 && !plan_.has_loops() && !plan_.has_symbols() && ready_.own_scratch.empty() &&
        !is_timed && !detours && caller_.queue.is_in_order) {
      Owned<DeviceEvent> end;
      enqueue_step(plan_.steps().front(), {queue_, waits_, call_.wants_event ? &end : nullptr});
      return {std::move(end)};
    }
    for (const auto& step : plan_.steps()) check_arguments(step);
    if (is_timed || plan_.has_symbols()) refuse_capture();
    if (detours || !plan_.lists_all_steps()) workspace();
    if (workspace_ != nullptr && !caller_.queue.is_in_order) follow_workspace();
    if (detours) start_detour();
    enqueue_steps();
    if (keeps_events_ ? !first_ : !waits_.empty()) mark();  // No step had anything to do.
    LaunchEvents events{nullptr, is_timed ? first_ : nullptr, is_timed ? last_ : nullptr};
    if (detours) end_detour();
    events.end = std::move(last_);
    return events;
  }

 private:
  // Finds a wrong call out before any of its commands is enqueued.
  void check_arguments(const CheckedStep& step) {
    for (std::size_t k = 0; k < step.arguments.size(); ++k) {
      if (const auto* named = std::get_if<BufferArgument>(&step.arguments[k])) memory(named->buffer, 0);
      const std::string* planned = step.kind == StepKind::kernel ? value_bytes(step.arguments[k]) : nullptr;
      if (planned != nullptr) value(step, k, *planned);
    }
  }

  // A graph would go on using memory and events that later calls share or free.
  void refuse_capture() const {
    if (device_.info().language() == Language::cuda && cuda::is_being_captured(call_.queue)) {
      throw InputError(
          "this launch cannot be captured in a graph: give its scratch buffers yourself, and use no symbol, 'until', "
          "'stream' or race");
    }
  }

  Workspace& workspace() {
    if (workspace_ != nullptr) return *workspace_;
    refuse_capture();
    workspace_ = &caller_.workspace_for(device_, call_.wait_list);
    return *workspace_;
  }

  DeviceMemory* memory(std::size_t buffer, std::size_t slot) override {
    if (DeviceMemory* given = arguments_.memory(buffer)) return given;
    const BufferPlan& plan = plan_.buffers()[buffer];
    const auto& own = ready_.own_scratch;
    if (!plan.streamed &&
        std::none_of(own.begin(), own.end(), [&](const auto& scratch) { return scratch.first == buffer; }))
      throw InputError(fmt::format("the buffer '{}' is missing from the arguments", plan.name));
    return workspace().scratch(device_, buffer, slot, plan, plan_.chunks().bytes_in(slot, plan));
  }

  std::uint64_t symbol_bytes(std::size_t buffer) const override {
    return std::max(Launcher::symbol_bytes(buffer), arguments_.stated_bytes(buffer));
  }

  CopyEnd home_of(std::size_t buffer) override { return arguments_.home_of(buffer); }

  const void* value(const CheckedStep& step, std::size_t index, const std::string& planned) override {
    return arguments_.has_values() ? arguments_.value(step, index, planned) : planned.data();
  }

  // Calls `enqueue` with the order of the launch's next command.
  template <class Enqueue>
  void submit(Enqueue enqueue) {
    Owned<DeviceEvent> event;
    enqueue(Order{queue_, std::exchange(waits_, {}), keeps_events_ ? &event : nullptr});
    if (!event) return;
    last_ = std::move(event);
    if (!first_) first_ = last_;
    if (caller_.queue.is_in_order) return;
    wait_for_last();
    if (workspace_ != nullptr) workspace_->end = last_;
  }

  void wait_for_last() {
    own_waits_ = {last_.get()};
    waits_ = own_waits_;
  }

  void mark() {
    submit([&](const Order& order) { device_.mark(order); });
  }

  void follow_workspace() {
    workspace_->released.reset();
    if (!waits_.empty()) device_.mark({queue_, waits_, &workspace_->released});
    if (!workspace_->end) return;
    own_waits_.assign(waits_.begin(), waits_.end());
    own_waits_.push_back(workspace_->end.get());
    waits_ = own_waits_;
  }

  // The commands go to queues of ours, between two marks on the application's queue.
  void start_detour() {
    open_queues(workspace_->queues);
    mark();
    move_to(workspace_->queues.front().handle.get());
    first_.reset();
  }

  void end_detour() {
    move_to(call_.queue);
    mark();
  }

  void move_to(DeviceQueue* queue) {
    device_.flush(std::exchange(queue_, queue), /*wait=*/false);
    wait_for_last();
  }

  void enqueue_steps() {
    for (const auto& scratch : ready_.own_scratch) {
      const std::size_t buffer = scratch.first;
      if (scratch.second.empty()) continue;
      const BufferPart all{0, plan_.buffers()[buffer].bytes()};
      submit([&](const Order& order) { device_.fill(order, memory(buffer, 0), all, scratch.second); });
    }
    copy_symbols(/*to_variables=*/true);
    plan_.is_streamed() ? enqueue_chunks() : walk_plan();
    copy_symbols(/*to_variables=*/false);
  }

  void copy_symbols(bool to_variables) {
    for (std::size_t k = 0; plan_.has_symbols() && k < plan_.buffers().size(); ++k) {
      if (plan_.symbol(k) != nullptr && (to_variables || plan_.buffers()[k].access != Access::in))
        submit([&](const Order& order) { copy_symbol(k, to_variables, order); });
    }
  }

  void walk_plan() {
    const auto run = [this](const CheckedStep& step) {
      submit([&](const Order& order) { enqueue_step(step, order); });
    };
    plan_.walk(run, [this](std::size_t buffer) {
      ArrayView contents;
      submit([&](const Order& order) { contents = read(buffer, order); });
      return contents;
    });
    if (plan_.has_loops()) return_results();
  }

  // The stream's further queues start after the first one's commands so far, and the first ends after them all.
  void enqueue_chunks() {
    const std::vector<OpenQueue>& queues = workspace_->queues;
    const std::uint32_t count = plan_.chunks().stream.queues;
    mark();
    device_.flush(queue_, /*wait=*/false);
    DeviceEvent* const start = last_.get();
    for (std::size_t k = 1; k < count; ++k) device_.mark({queues[k].handle.get(), {&start, 1}});
    const std::vector<EnqueuedCommand> commands = enqueue_stream(queues, /*return_inputs=*/false);
    own_waits_.assign(count, start);
    for (const auto& command : commands) own_waits_[command.label.queue] = command.event.get();
    for (std::size_t k = 1; k < count; ++k) device_.flush(queues[k].handle.get(), /*wait=*/false);
    waits_ = own_waits_;
    mark();
  }

  // After an odd number of swaps, an output's contents are in another buffer than the one that has its name.
  void return_results() {
    const std::vector<BufferPlan>& buffers = plan_.buffers();
    const auto copy = [&](const CopyEnd& from, const CopyEnd& to, std::size_t buffer) {
      submit([&](const Order& order) { device_.copy(order, from, to, buffers[buffer].bytes()); });
    };
    std::map<std::size_t, CopyEnd> sources;
    std::vector<Owned<DeviceMemory>> spares;
    for (std::size_t k = 0; k < buffers.size(); ++k) {
      const std::size_t holder = plan_.holder_of(k);
      if (holder == k || !buffers[k].is_output()) continue;
      CopyEnd& source = sources[k] = whole(holder);
      if (!buffers[holder].is_output()) continue;
      spares.push_back(device_.allocate(buffers[k].bytes(), Memory::device, source.image ? &buffers[k] : nullptr));
      source.memory = spares.back().get();
      copy(whole(holder), source, k);
    }
    for (const auto& [k, source] : sources) copy(source, whole(k), k);
  }

  const ReadyLaunch& ready_;
  CallArguments& arguments_;
  ApplicationQueue& caller_;
  const ApplicationCall& call_;
  Workspace* workspace_ = nullptr;
  DeviceQueue* queue_ = call_.queue;
  std::span<DeviceEvent* const> waits_ = call_.wait_list;  // For the next command.
  std::vector<DeviceEvent*> own_waits_;
  bool keeps_events_ = false;
  SharedEvent first_;
  SharedEvent last_;
};

}  // namespace

LaunchEvents ApplicationLauncher::enqueue(ReadyLaunch& launch, const ApplicationCall& call, bool is_timed) {
  ApplicationQueue& queue = find_queue(queues_, device_, call.queue);
  arguments_.take(device_, launch.plan, call.arguments);
  if (!launch.plan.has_symbols()) return ApplicationLaunch(device_, launch, arguments_, queue, call).enqueue(is_timed);
  std::vector<DeviceEvent*> waits(call.wait_list.begin(), call.wait_list.end());
  if (symbols_are_free_) waits.push_back(symbols_are_free_.get());
  const ApplicationCall in_turn{call.queue, call.arguments, waits, call.wants_event};
  LaunchEvents events = ApplicationLaunch(device_, launch, arguments_, queue, in_turn).enqueue(is_timed);
  Owned<DeviceEvent> end;
  device_.mark({call.queue, {}, &end});
  symbols_are_free_ = std::move(end);
  return events;
}

SharedEvent ApplicationLauncher::enqueue_nothing(const ApplicationCall& call) {
  find_queue(queues_, device_, call.queue);
  Owned<DeviceEvent> end;
  if (call.wants_event || !call.wait_list.empty()) device_.mark({call.queue, call.wait_list, &end});
  return end;
}

}  // namespace cltune
