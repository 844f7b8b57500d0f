// The driver's functions for devices, contexts, streams and events. STAND_IN_DEVICES sets the number of devices.
// Handles and addresses are declared as integers, which are passed as pointers are.

#include <cstdio>
#include <cstdlib>

#include "state.hpp"

namespace stand_in {
namespace {

constexpr Word ns_per_event = 500;

// The stack of contexts has no destructor, since it is used while a thread exits.
thread_local std::array<Context*, 64> stack;
thread_local std::size_t stack_depth = 0;

Context* top() { return stack_depth > 0 ? stack[stack_depth - 1] : nullptr; }

Context& device(int ordinal) {
  require(static_cast<std::size_t>(ordinal) < driver().contexts.size(), Error::invalid_device);
  return *driver().contexts[ordinal];
}

Word attribute_value(cltune::cuda::DeviceAttribute attribute) {
  using enum cltune::cuda::DeviceAttribute;
  for (const auto first : {texture_1d_width, surface_1d_width}) {
    if (static_cast<unsigned>(attribute) - static_cast<unsigned>(first) < 6) return most_image_extent;
  }
  switch (attribute) {
    case threads_per_block:
    case block_x:
    case block_y: return 1024;
    case block_z: return 64;
    case constant_bytes: return 64 << 10;
    case multiprocessors: return 2;
    case threads_per_multiprocessor: return 2048;
    case blocks_per_multiprocessor: return 32;
    case registers_per_multiprocessor: return 1 << 16;
    case reserved_shared_bytes: return 1024;
    case shared_bytes_per_multiprocessor: return stand_in::most_shared_bytes + 1024;
    case l2_bytes: return 16 << 10;
    case capability_major: return 99;  // No compiler has machine code for this, so it gives PTX.
    case capability_minor: return 0;
    case cltune::cuda::DeviceAttribute::most_shared_bytes: return stand_in::most_shared_bytes;
    default: throw Error{Error::invalid_value};
  }
}

void reset(Driver& d, Context& context) {
  const auto drop = [&](auto&... handles) {
    (std::erase_if(handles.entries, [&](const auto& entry) { return entry.second.context == &context; }), ...);
  };
  drop(d.allocations, d.images, d.image_objects, d.modules, d.functions, d.streams, d.events);
  context.fault.reset();
  context.used_bytes = 0;
}

}  // namespace

Context& Driver::current() { return healthy(top()); }

Context& Driver::context_of(Word stream) {
  constexpr Word last_default_stream = 2;
  return stream <= last_default_stream ? current() : healthy(streams.at(stream).context);
}

extern "C" {

int cuInit(unsigned flags) {
  const char* setting = std::getenv("STAND_IN_DEVICES");
  const long count = setting != nullptr ? std::strtol(setting, nullptr, 10) : 1;
  if (flags != 0 || count <= 0) return static_cast<int>(flags != 0 ? Error::invalid_value : Error::no_device);
  const std::lock_guard lock(driver().mutex);
  auto& contexts = driver().contexts;
  for (auto k = static_cast<int>(contexts.size()); k < count; ++k)
    contexts.emplace_back(std::make_unique<Context>())->ordinal = k;
  return 0;
}

int cuDriverGetVersion(int* version) {
  *version = 13000;
  return 0;
}

int cuGetErrorName(Error error, const char** name) {
  using enum Error;
  constexpr std::pair<Error, const char*> names[]{{none, "CUDA_SUCCESS"},
                                                  {invalid_value, "CUDA_ERROR_INVALID_VALUE"},
                                                  {out_of_memory, "CUDA_ERROR_OUT_OF_MEMORY"},
                                                  {not_initialized, "CUDA_ERROR_NOT_INITIALIZED"},
                                                  {no_device, "CUDA_ERROR_NO_DEVICE"},
                                                  {invalid_device, "CUDA_ERROR_INVALID_DEVICE"},
                                                  {invalid_image, "CUDA_ERROR_INVALID_IMAGE"},
                                                  {invalid_context, "CUDA_ERROR_INVALID_CONTEXT"},
                                                  {invalid_ptx, "CUDA_ERROR_INVALID_PTX"},
                                                  {invalid_handle, "CUDA_ERROR_INVALID_HANDLE"},
                                                  {not_found, "CUDA_ERROR_NOT_FOUND"},
                                                  {illegal_address, "CUDA_ERROR_ILLEGAL_ADDRESS"},
                                                  {misaligned_address, "CUDA_ERROR_MISALIGNED_ADDRESS"},
                                                  {launch_failed, "CUDA_ERROR_LAUNCH_FAILED"},
                                                  {not_supported, "CUDA_ERROR_NOT_SUPPORTED"}};
  const auto* found = std::ranges::find(names, error, &std::pair<Error, const char*>::first);
  *name = found != std::end(names) ? found->second : nullptr;
  return *name != nullptr ? 0 : static_cast<int>(invalid_value);
}

int cuDeviceGetCount(int* count) {
  return call([&](Driver& d) { *count = static_cast<int>(d.contexts.size()); });
}

int cuDeviceGetName(char* name, int size, int ordinal) {
  return call([&](Driver&) {
    device(ordinal);
    std::snprintf(name, size, "Stand-in");
  });
}

int cuDeviceGetUuid_v2(char* uuid, int ordinal) {
  return call([&](Driver&) { std::fill_n(uuid, 16, static_cast<char>('a' + device(ordinal).ordinal)); });
}

int cuDeviceTotalMem_v2(Word* bytes, int ordinal) {
  return call([&](Driver&) {
    device(ordinal);
    *bytes = memory_bytes;
  });
}

int cuDeviceGetAttribute(int* value, cltune::cuda::DeviceAttribute attribute, int ordinal) {
  return call([&](Driver&) {
    device(ordinal);
    *value = static_cast<int>(attribute_value(attribute));
  });
}

int cuDevicePrimaryCtxRetain(Context** context, int ordinal) {
  return call([&](Driver&) {
    *context = &device(ordinal);
    ++(*context)->users;
  });
}

int cuDevicePrimaryCtxRelease_v2(int ordinal) {
  return call([&](Driver& d) {
    Context& context = device(ordinal);
    require(context.users > 0, Error::invalid_context);
    if (--context.users == 0) reset(d, context);
  });
}

int cuCtxGetCurrent(Context** context) {
  return call([&](Driver&) { *context = top(); });
}

int cuCtxGetDevice(int* ordinal) {
  return call([&](Driver&) {
    require(top() != nullptr, Error::invalid_context);
    *ordinal = top()->ordinal;
  });
}

int cuCtxPushCurrent_v2(Context* context) {
  return call([&](Driver& d) {
    require(std::ranges::count(d.contexts, context, &std::unique_ptr<Context>::get) > 0, Error::invalid_context);
    require(stack_depth < stack.size(), Error::out_of_memory);
    stack[stack_depth++] = context;
  });
}

int cuCtxPopCurrent_v2(Context** context) {
  return call([&](Driver&) {
    require(stack_depth > 0, Error::invalid_context);
    if (context != nullptr) *context = top();
    --stack_depth;
  });
}

int cuCtxSynchronize() {
  return call([](Driver&) { Driver::current(); });
}

int cuStreamCreate(Word* stream, unsigned flags) {
  return call([&](Driver& d) { *stream = d.add(d.streams, Driver::current(), flags); });
}

int cuStreamDestroy_v2(Word stream) {
  return call([&](Driver& d) {
    healthy(d.streams.at(stream).context);
    d.streams.entries.erase(stream);
  });
}

int cuStreamGetCtx(Word stream, Context** context) {
  return call([&](Driver& d) { *context = &d.context_of(stream); });
}

int cuStreamIsCapturing(Word stream, int* status) {
  return call([&](Driver& d) {
    d.context_of(stream);
    *status = 0;
  });
}

int cuStreamSynchronize(Word stream) {
  return call([&](Driver& d) { d.context_of(stream); });
}

int cuStreamWaitEvent(Word stream, Word event, unsigned /*flags*/) {
  return call([&](Driver& d) {
    d.context_of(stream);
    d.events.at(event);
  });
}

int cuEventCreate(Word* event, unsigned /*flags*/) {
  return call([&](Driver& d) { *event = d.add(d.events, Driver::current(), {}); });
}

int cuEventDestroy_v2(Word event) {
  return call([&](Driver& d) {
    healthy(d.events.at(event).context);
    d.events.entries.erase(event);
  });
}

int cuEventRecord(Word event, Word stream) {
  return call([&](Driver& d) {
    require(&d.context_of(stream) == d.events.at(event).context, Error::invalid_handle);
    d.events.at(event).value = d.now_ns += ns_per_event;
  });
}

int cuEventQuery(Word event) {
  return call([&](Driver& d) { healthy(d.events.at(event).context); });
}

int cuEventSynchronize(Word event) { return cuEventQuery(event); }

int cuEventElapsedTime(float* ms, Word start, Word end) {
  return call([&](Driver& d) {
    const auto &from = d.events.at(start), &to = d.events.at(end);
    require(&healthy(from.context) == to.context && from.value && to.value, Error::invalid_handle);
    *ms = static_cast<float>(1e-6 * static_cast<double>(static_cast<std::int64_t>(*to.value - *from.value)));
  });
}

}  // extern "C"

}  // namespace stand_in
