#include "opencl/application_launch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "opencl/images.hpp"
#include "opencl/sub_buffers.hpp"
#include "support/text.hpp"

namespace cltune {
namespace {

using ArgumentKind = KernelArgument::Kind;

void succeed(cl_int code, const char* call) {
  if (code != CL_SUCCESS) throw cl::Error(code, call);
}

// The bytes of a number as a scalar of the type that the space gives it.
std::uint64_t converted(const KernelArgument& given, ElementType type) {
  const double real = given.kind == ArgumentKind::real ? given.real : static_cast<double>(given.integer);
  return visit_type(type.scalar, [&]<class T>(T scalar) {
    bool fits = type.width == 1;
    if constexpr (std::is_same_v<T, Half>) {
      scalar = to_half(real);
    } else if constexpr (std::is_floating_point_v<T>) {
      fits &= !std::isfinite(real) || std::abs(real) <= std::numeric_limits<T>::max();
      scalar = fits ? static_cast<T>(real) : 0;
    } else {
      // A ulong above 2^63 arrives as a negative number.
      fits &= given.kind == ArgumentKind::integer && (sizeof(T) == 8 || std::in_range<T>(given.integer));
      scalar = static_cast<T>(given.integer);
    }
    if (!fits)
      throw InputError(fmt::format("'{}' has the type {}, which cannot hold {}", given.name, name_of(type), real));
    std::uint64_t bits = 0;
    std::memcpy(&bits, &scalar, sizeof scalar);
    return bits;
  });
}

LaunchTimer timer_from(const cl::Event& first, const cl::Event& last) {
  return [first, last]() -> std::optional<double> {
    try {
      if (last.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() > CL_COMPLETE) return std::nullopt;
      const cl_ulong start = first.getProfilingInfo<CL_PROFILING_COMMAND_START>();
      return 1e-6 * static_cast<double>(last.getProfilingInfo<CL_PROFILING_COMMAND_END>() - start);
    } catch (const cl::Error&) {
      return HUGE_VAL;  // The launch failed, which the application learns from its own event or queue.
    }
  };
}

class ApplicationLaunch {
 public:
  ApplicationLaunch(const OpenDevice& device, ReadyPlan& ready, QueueState& state, const ApplicationCall& call)
      : device_(device),
        ready_(ready),
        buffers_(ready.plan.buffers),
        state_(state),
        call_(call),
        waits_(call.wait_list) {}

  void enqueue(LaunchTimer* timer) {
    const std::vector<StepPlan>& steps = ready_.plan.chunks.front().steps;
    take_arguments(steps);
    const bool is_one_command = steps.size() == 1 && !ready_.loops && !uses_scratch_;
    const bool needs_order = (state_.properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0 && !is_one_command;
    const bool detours = needs_order || (timer != nullptr && (state_.properties & CL_QUEUE_PROFILING_ENABLE) == 0);
    keeps_events_ = call_.event != nullptr || timer != nullptr || detours;
    if (detours) start_detour();
    if (uses_scratch_) fill_scratch();
    if (ready_.loops) {
      return_results(ready_.loops([&](const StepPlan& step) { run(step); }, [&](std::size_t k) { return read(k); }));
    } else {
      for (const auto& step : steps) run(step);
    }
    if (!waits_.empty() || (keeps_events_ && last_() == nullptr)) mark();
    if (timer != nullptr) *timer = timer_from(first_() != nullptr ? first_ : last_, last_);
    if (detours) end_detour();
    if (call_.event != nullptr) *call_.event = std::exchange(last_(), nullptr);
  }

 private:
  void take_arguments(const std::vector<StepPlan>& steps) {
    state_.memory.assign(buffers_.size(), nullptr);
    for (const auto& given : call_.arguments)
      given.kind == ArgumentKind::buffer ? take_buffer(given) : check_value(given);
    for (const auto& step : steps) {
      for (const auto& argument : step.arguments) {
        if (const auto* named = std::get_if<BufferArgument>(&argument)) memory(named->buffer);
      }
    }
  }

  void take_buffer(const KernelArgument& given) {
    const auto plan =
        std::find_if(buffers_.begin(), buffers_.end(), [&](const auto& one) { return one.name == given.name; });
    if (plan == buffers_.end()) {
      std::vector<std::string> names;
      names.reserve(buffers_.size());
      for (const auto& buffer : buffers_) names.push_back(buffer.name);
      throw InputError(unknown_word("buffer", given.name, names));
    }
    const auto bytes = bytes_of(given.buffer);
    if (!bytes) throw InputError(fmt::format("'{}' is null, or is not a memory object", given.name));
    if (*bytes < plan->bytes())
      throw InputError(fmt::format("'{}' has {}, but this launch needs {}", given.name, count_of(*bytes, "byte"),
                                   with_commas(plan->bytes())));
    cl_mem_flags flags = 0;
    if (plan->access != Access::in) clGetMemObjectInfo(given.buffer, CL_MEM_FLAGS, sizeof flags, &flags, nullptr);
    if ((flags & CL_MEM_READ_ONLY) != 0)
      throw InputError(fmt::format("'{}' was made CL_MEM_READ_ONLY, but the launch writes it", given.name));
    if (std::exchange(state_.memory[plan - buffers_.begin()], given.buffer) != nullptr)
      throw InputError(fmt::format("'{}' is given twice", given.name));
  }

  void check_value(const KernelArgument& given) {
    has_values_ = true;
    for (const auto& signature : ready_.program->signatures) {
      for (const auto& declared : signature.arguments) {
        if (declared.name == given.name && declared.space == AddressSpace::value) return;
      }
    }
    if (std::any_of(buffers_.begin(), buffers_.end(),
                    [&](const BufferPlan& buffer) { return buffer.name == given.name; }))
      throw InputError(fmt::format("'{}' is a buffer, so give its cl_mem itself", given.name));
    throw InputError(fmt::format("no kernel in the source takes a value named '{}'", given.name));
  }

  cl_mem memory(std::size_t buffer) {
    if (state_.memory[buffer] != nullptr) return state_.memory[buffer];
    const BufferPlan& plan = buffers_[buffer];
    if (!ready_.scratch[buffer].can_be_made)
      throw InputError(fmt::format("the buffer '{}' is missing from the arguments", plan.name));
    QueueState::Scratch& own = state_.scratch[buffer];
    const bool serves = own.memory() != nullptr && own.plan.image == plan.image &&
                        (plan.image ? own.plan.type == plan.type : own.plan.bytes() >= plan.bytes());
    if (!serves) own = {allocate(plan), plan};
    uses_scratch_ = true;
    return state_.memory[buffer] = own.memory();
  }

  cl::Memory allocate(const BufferPlan& plan) const {
    if (plan.image) return create_image(device_, plan);
    const cl_mem_flags where = plan.memory == Memory::mapped ? CL_MEM_ALLOC_HOST_PTR : 0;
    return cl::Buffer(device_.context, CL_MEM_READ_WRITE | where, plan.bytes());
  }

  void fill_scratch() {
    for (std::size_t k = 0; k < buffers_.size(); ++k) {
      if (!ready_.scratch[k].pattern.empty()) fill(k, ready_.scratch[k].pattern);
    }
  }

  // The commands go to a queue of ours, between two markers on the application's queue.
  void start_detour() {
    if (state_.in_order() == nullptr)
      state_.in_order = cl::CommandQueue(device_.context, device_.device, CL_QUEUE_PROFILING_ENABLE);
    mark();
    state_.queue.flush();
    const cl::Event start = std::exchange(last_, {});
    queue_ = &state_.in_order;
    succeed(clEnqueueBarrierWithWaitList((*queue_)(), 1, &start(), nullptr), "clEnqueueBarrierWithWaitList");
  }

  void end_detour() {
    state_.in_order.flush();
    const cl::Event end = std::exchange(last_, {});
    succeed(clEnqueueMarkerWithWaitList(state_.queue(), 1, &end(), &last_()), "clEnqueueMarkerWithWaitList");
  }

  // Where the next command's event goes.
  cl_event* next_event() {
    if (!keeps_events_) return nullptr;
    if (first_() == nullptr) first_ = last_;
    last_ = cl::Event();
    return &last_();
  }

  void mark() {
    const auto waits = std::exchange(waits_, {});
    succeed(clEnqueueMarkerWithWaitList((*queue_)(), static_cast<cl_uint>(waits.size()),
                                        waits.empty() ? nullptr : waits.data(), next_event()),
            "clEnqueueMarkerWithWaitList");
  }

  // Only a kernel call takes the wait list itself.
  const cl::CommandQueue& queue_after_waits() {
    if (!waits_.empty()) {
      const auto waits = std::exchange(waits_, {});
      succeed(clEnqueueBarrierWithWaitList((*queue_)(), static_cast<cl_uint>(waits.size()), waits.data(), nullptr),
              "clEnqueueBarrierWithWaitList");
    }
    return *queue_;
  }

  void run(const StepPlan& step) {
    const auto buffer = [](const Argument& argument) { return std::get<BufferArgument>(argument).buffer; };
    if (step.kind == StepKind::fill)
      return fill(buffer(step.arguments.front()), std::get<ValueArgument>(step.arguments.back()).bytes);
    if (step.kind == StepKind::copy) {
      const std::size_t from = buffer(step.arguments.front());
      const std::size_t to = buffer(step.arguments.back());
      return copy(memory(from), buffers_[from], memory(to), buffers_[to]);
    }
    if (std::count(step.global.begin(), step.global.end(), 0) > 0) return;  // A late pass may have nothing left to do.
    const ReadyPlan::NamedKernel& kernel = ready_.kernel_for(step);
    for (cl_uint k = 0; k < step.arguments.size(); ++k)
      succeed(set_argument(kernel, k, step.arguments[k]), "clSetKernelArg");
    std::array<std::size_t, 3> global{};
    std::array<std::size_t, 3> local{};
    std::copy(step.global.begin(), step.global.end(), global.begin());
    std::copy(step.local.begin(), step.local.end(), local.begin());
    const auto waits = std::exchange(waits_, {});
    succeed(clEnqueueNDRangeKernel((*queue_)(), kernel.kernel(), static_cast<cl_uint>(step.global.size()), nullptr,
                                   global.data(), step.local.empty() ? nullptr : local.data(),
                                   static_cast<cl_uint>(waits.size()), waits.empty() ? nullptr : waits.data(),
                                   next_event()),
            "clEnqueueNDRangeKernel");
  }

  cl_int set_argument(const ReadyPlan::NamedKernel& target, cl_uint index, const Argument& argument) {
    cl_kernel kernel = target.kernel();
    if (const auto* named = std::get_if<BufferArgument>(&argument)) {
      cl_mem handle = memory(named->buffer);
      if (named->part) handle = parts_.of(device_, handle, *named->part)();
      return clSetKernelArg(kernel, index, sizeof(cl_mem), &handle);
    }
    if (const auto* local = std::get_if<LocalArgument>(&argument))
      return clSetKernelArg(kernel, index, std::max<std::uint64_t>(local->bytes, 1), nullptr);
    if (const auto* sampler = std::get_if<SamplerArgument>(&argument)) {
      cl::Sampler& made = ready_.samplers[{sampler->address, sampler->filter, sampler->normalized}];
      if (made() == nullptr) made = create_sampler(device_, *sampler);
      return clSetKernelArg(kernel, index, sizeof(cl_sampler), &made());
    }
    const auto* value = std::get_if<ValueArgument>(&argument);
    const std::string& planned = value != nullptr ? value->bytes : std::get<StructArgument>(argument).bytes;
    const KernelArgument* given = has_values_ ? value_for(*target.signature, index) : nullptr;
    if (given == nullptr) return clSetKernelArg(kernel, index, planned.size(), planned.data());
    if (value != nullptr && !value->is_constant)
      throw InputError(
          fmt::format("the space works '{}' out from the sizes or the parameters, so leave it out of the arguments; if "
                      "it is a size, give it with the sizes",
                      given->name));
    if (given->kind != ArgumentKind::bytes && value != nullptr) {
      const std::uint64_t bits = converted(*given, value->type);
      return clSetKernelArg(kernel, index, planned.size(), &bits);
    }
    if (given->size != planned.size() || given->bytes == nullptr)
      throw InputError(
          fmt::format("'{}' takes {}, but was given {}", given->name, count_of(planned.size(), "byte"), given->size));
    return clSetKernelArg(kernel, index, planned.size(), given->bytes);
  }

  const KernelArgument* value_for(const Signature& signature, cl_uint index) const {
    for (const auto& given : call_.arguments) {
      if (given.kind != ArgumentKind::buffer && index < signature.arguments.size() &&
          signature.arguments[index].name == given.name)
        return &given;
    }
    return nullptr;
  }

  void fill(std::size_t buffer, const std::string& pattern) {
    cl_command_queue queue = queue_after_waits()();
    succeed(clEnqueueFillBuffer(queue, memory(buffer), pattern.data(), pattern.size(), 0, buffers_[buffer].bytes(), 0,
                                nullptr, next_event()),
            "clEnqueueFillBuffer");
  }

  void copy(cl_mem from, const BufferPlan& from_plan, cl_mem to, const BufferPlan& to_plan) {
    const cl::CommandQueue& queue = queue_after_waits();
    enqueue_copy(queue, {cl::Memory(from, /*retainObject=*/true), from_plan.image},
                 {cl::Memory(to, /*retainObject=*/true), to_plan.image}, from_plan.bytes(), next_event());
  }

  ArrayView read(std::size_t buffer) {
    const BufferPlan& plan = buffers_[buffer];
    read_words_.resize(plan.bytes() / sizeof read_words_[0] + 1);
    cl_command_queue queue = queue_after_waits()();
    succeed(
        clEnqueueReadBuffer(queue, memory(buffer), CL_TRUE, 0, plan.bytes(), read_words_.data(), 0, nullptr, nullptr),
        "clEnqueueReadBuffer");
    return {plan.type.scalar, read_words_.data(), plan.scalars()};
  }

  // After an odd number of swaps, an output's contents are in another buffer than the one that has its name.
  void return_results(const std::vector<std::size_t>& holders) {
    std::map<std::size_t, cl::Memory> sources;
    for (std::size_t k = 0; k < holders.size(); ++k) {
      if (holders[k] == k || !buffers_[k].is_output()) continue;
      sources[k] = cl::Memory(memory(holders[k]), /*retainObject=*/true);
      if (!buffers_[holders[k]].is_output()) continue;
      sources[k] = allocate(buffers_[k]);
      copy(memory(holders[k]), buffers_[k], sources[k](), buffers_[k]);
    }
    for (const auto& [k, source] : sources) copy(source(), buffers_[k], memory(k), buffers_[k]);
  }

  const OpenDevice& device_;
  ReadyPlan& ready_;
  const std::vector<BufferPlan>& buffers_;
  QueueState& state_;
  const ApplicationCall& call_;
  std::span<const cl_event> waits_;  // Until a command has taken them.
  const cl::CommandQueue* queue_ = &state_.queue;
  SubBuffers parts_;
  bool has_values_ = false;
  bool uses_scratch_ = false;
  bool keeps_events_ = false;
  cl::Event first_;  // Null while `last_` is the first.
  cl::Event last_;
  std::vector<std::uint64_t> read_words_;
};

}  // namespace

ReadyPlan::NamedKernel& ReadyPlan::kernel_for(const StepPlan& step) {
  if (const auto known = kernels.find(step.kernel); known != kernels.end()) return known->second;
  const Signature& signature = find_signature(*program, step.kernel);
  if (const auto cause = explain_mismatch(signature, step, plan.buffers))
    throw Rejected{{Status::launch_failed, Phase::setup, *cause}};
  return kernels[step.kernel] = {cl::Kernel(program->handle, step.kernel.c_str()), &signature};
}

void enqueue_application_launch(const OpenDevice& device, ReadyPlan& ready, QueueState& queue,
                                const ApplicationCall& call, LaunchTimer* timer) {
  ApplicationLaunch(device, ready, queue, call).enqueue(timer);
}

}  // namespace cltune
