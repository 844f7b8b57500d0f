#include <cmath>

#include <cltune/error.hpp>

#include "cuda/cuda_device.hpp"
#include "cuda/handles.hpp"

namespace cltune::cuda {
namespace {

constexpr unsigned not_ordered_with_the_default_stream = 1;
constexpr float most_ms_from_the_origin = 100;

// A launch with up to this many arguments allocates nothing.
constexpr std::size_t usual_parameter_count = 32;

// What a DeviceEvent points to.
struct Stamps {
  SharedStamp start;
  SharedStamp end;
};

const Stamps& stamps_of(DeviceEvent* event) { return *reinterpret_cast<Stamps*>(event); }

Owned<DeviceEvent> event_of(Stamps stamps) {
  return {reinterpret_cast<DeviceEvent*>(new Stamps(std::move(stamps))),
          {[](DeviceEvent* event) { delete &stamps_of(event); }}};
}

SharedStamp stamp_in(DeviceQueue* queue) {
  CUevent_st* made = nullptr;
  driver().make_event(&made, 0);
  SharedStamp stamp(made, driver().destroy_event.unchecked);
  driver().record_event(made, native(queue));
  return stamp;
}

bool has_passed(const SharedStamp& stamp) {
  const int code = driver().query_event.unchecked(stamp.get());
  if (code != success && code != not_ready) throw_driver_error(code, "the launch");
  return code == success;
}

float ms_between(const SharedStamp& from, const SharedStamp& to) {
  float ms = 0;
  if (from != to) driver().milliseconds_between(&ms, from.get(), to.get());
  return ms;
}

}  // namespace

bool is_being_captured(DeviceQueue* stream) {
  int status = 0;
  return reinterpret_cast<std::uintptr_t>(stream) != legacy_stream &&
         driver().capture_status.unchecked(native(stream), &status) == success && status != 0;
}

CudaDevice::~CudaDevice() {
  if (context_ == nullptr) return;
  {
    const InContext current(context_);
    if (!image_objects_.empty()) driver().finish_context.unchecked();
    image_objects_.clear();
    staging_.reset();
    origin_.reset();
  }
  if (is_primary_) driver().release_primary_context.unchecked(ordinal());
}

OpenQueue CudaDevice::open_queue(DeviceQueue* existing) {
  if (context_ == nullptr) return {};
  const InContext current(context_);
  if (existing == nullptr) {
    CUstream_st* stream = nullptr;
    driver().make_stream(&stream, not_ordered_with_the_default_stream);
    return {{reinterpret_cast<DeviceQueue*>(stream),
             {[](DeviceQueue* held) { driver().destroy_stream.unchecked(native(held)); }}}};
  }
  CUctx_st* owner = context_;
  if (!is_being_captured(existing)) driver().context_of_stream(native(existing), &owner);
  if (owner != context_) throw InputError("the stream belongs to another device or context");
  // One handle stands for each thread's own stream, so its launches need not follow each other.
  return {{existing, {[](DeviceQueue* /*lent*/) {}}}, reinterpret_cast<std::uintptr_t>(existing) != per_thread_stream};
}

void CudaDevice::flush(DeviceQueue* queue, bool wait) {
  if (!wait) return;
  const InContext current(context_);
  driver().finish_stream(native(queue));
}

SharedStamp CudaDevice::begin_command(const Order& order) {
  for (DeviceEvent* event : order.after) driver().wait_in_stream(native(order.queue), stamps_of(event).end.get(), 0);
  return order.event != nullptr ? stamp_in(order.queue) : nullptr;
}

void CudaDevice::end_command(const Order& order, SharedStamp start) {
  if (order.event != nullptr) *order.event = event_of({std::move(start), stamp_in(order.queue)});
}

void CudaDevice::launch(const Order& order, DeviceKernel* kernel, std::span<const BoundArgument> arguments,
                        const Grid& grid) {
  using Kind = BoundArgument::Kind;
  const InContext current(context_);
  std::array<const void*, usual_parameter_count> few;
  std::vector<const void*> many(arguments.size() > few.size() ? arguments.size() : 0);
  const void** const parameters = many.empty() ? few.data() : many.data();
  std::size_t count = 0;
  std::size_t dynamic_bytes = 0;
  ImageObjects objects;
  for (std::size_t k = 0; k < arguments.size(); ++k) {
    const BoundArgument& argument = arguments[k];
    if (argument.image != nullptr) {
      if (is_being_captured(order.queue)) throw InputError("a launch with an image cannot be captured in a graph");
      const bool is_sampled = k + 1 < arguments.size() && arguments[k + 1].kind == Kind::sampler;
      const auto* sampler = is_sampled ? static_cast<const SamplerArgument*>(arguments[k + 1].data) : nullptr;
      parameters[count++] = objects.handles.emplace_back(image_object(argument, sampler)).get();
    } else if (argument.kind == Kind::local) {
      dynamic_bytes += argument.bytes;
    } else if (argument.kind != Kind::sampler) {
      parameters[count++] = argument.kind == Kind::memory ? &argument.data : argument.data;
    }
  }
  auto& [function, allowed_bytes, is_in_a_graph] = *reinterpret_cast<LoadedKernel*>(kernel);
  if (!*is_in_a_graph) *is_in_a_graph = is_being_captured(order.queue);
  if (dynamic_bytes > allowed_bytes) {
    driver().set_function_attribute(function, FunctionAttribute::most_dynamic_bytes, static_cast<int>(dynamic_bytes));
    allowed_bytes = dynamic_bytes;
  }
  const auto threads = [&](std::size_t axis) {
    return static_cast<unsigned>(axis < grid.dimensions ? grid.local[axis] : 1);
  };
  const auto blocks = [&](std::size_t axis) {
    return static_cast<unsigned>(axis < grid.dimensions ? grid.global[axis] / grid.local[axis] : 1);
  };
  SharedStamp start = begin_command(order);
  driver().launch(function, blocks(0), blocks(1), blocks(2), threads(0), threads(1), threads(2),
                  static_cast<unsigned>(dynamic_bytes), native(order.queue), parameters, nullptr);
  end_command(order, std::move(start));
  if (objects.handles.empty()) return;
  objects.end = stamp_in(order.queue);
  while (!image_objects_.empty() && has_passed(image_objects_.front().end)) image_objects_.pop_front();
  image_objects_.push_back(std::move(objects));
}

void CudaDevice::mark(const Order& order) {
  const InContext current(context_);
  if (const SharedStamp stamp = begin_command(order)) *order.event = event_of({stamp, stamp});
}

EventStage CudaDevice::stage_of(DeviceEvent* event, bool wait) {
  const InContext current(context_);
  const auto& [start, end] = stamps_of(event);
  if (const int code = wait ? driver().await_event.unchecked(end.get()) : success; code != success)
    throw_driver_error(code, "the launch");
  return wait || has_passed(end) ? EventStage::ended : has_passed(start) ? EventStage::running : EventStage::waiting;
}

EventTimes CudaDevice::times_of(DeviceEvent* event) {
  const InContext current(context_);
  const std::lock_guard lock(clock_mutex_);
  const auto& [start, end] = stamps_of(event);
  const float since_ms = origin_ ? ms_between(origin_, start) : 0;
  const std::int64_t start_ns = origin_ns_ + std::llround(1e6 * since_ms);
  if (!origin_ || std::abs(since_ms) > most_ms_from_the_origin) {
    origin_ = start;
    origin_ns_ = start_ns;
  }
  return {static_cast<std::uint64_t>(start_ns),
          static_cast<std::uint64_t>(start_ns + std::llround(1e6 * ms_between(start, end)))};
}

}  // namespace cltune::cuda
