// Records kernel arguments as they are set, since no query gives them back. A handle looks like any other eight bytes,
// so the memory objects and samplers that exist are followed too.

#include <array>
#include <bit>
#include <cstring>

#include "capture/layer/objects.hpp"

namespace cltune::capture::layer {
namespace {

struct Handles {
  std::unordered_map<void*, std::uint64_t> memory_bytes;
  std::unordered_map<void*, SamplerRecord> samplers;
};

void forget_memory(cl_mem memory, void* /*data*/) {
  const auto lock = lock_state();
  the<Handles>().memory_bytes.erase(memory);
}

constexpr auto on_memory = [](cl_mem memory, auto...) {
  if (memory == nullptr) return;
  const auto bytes = info<std::size_t>(&Table::clGetMemObjectInfo, memory, CL_MEM_SIZE);
  if (next(memory).clSetMemObjectDestructorCallback(memory, forget_memory, nullptr) != CL_SUCCESS) return;
  const auto lock = lock_state();
  the<Handles>().memory_bytes[memory] = bytes;
};

constexpr auto on_sampler = [](cl_sampler sampler, auto...) {
  if (sampler == nullptr) return;
  constexpr std::array modes{"none", "clamp_to_edge", "clamp", "repeat", "mirrored_repeat"};
  const auto ask = [&](cl_sampler_info name) { return info<cl_uint>(&Table::clGetSamplerInfo, sampler, name); };
  SamplerRecord record{modes.at(ask(CL_SAMPLER_ADDRESSING_MODE) - CL_ADDRESS_NONE),
                       ask(CL_SAMPLER_FILTER_MODE) == CL_FILTER_LINEAR ? "linear" : "nearest",
                       ask(CL_SAMPLER_NORMALIZED_COORDS) != CL_FALSE};
  const auto lock = lock_state();
  the<Handles>().samplers[sampler] = std::move(record);
};

void on_argument(cl_int code, cl_kernel kernel, cl_uint index, std::size_t size, const void* value) {
  if (code != CL_SUCCESS) return;
  const auto lock = lock_state();
  ArgumentState& argument = the<Kernels>().at(kernel).arguments.at(index);
  argument.kind = ArgumentState::Kind::set;
  argument.record.value.assign(static_cast<const char*>(value), value != nullptr ? size : 0);
  argument.record.sampler.reset();
  argument.memory = nullptr;
  argument.shape = argument.record.bytes = size;
  if (value == nullptr || size > sizeof(void*)) return;
  void* handle = nullptr;
  std::memcpy(&handle, value, size);
  // A count that is some sixteen times larger makes another shape, while a step counter or a coefficient seldom does.
  argument.shape = (std::bit_width(reinterpret_cast<std::uintptr_t>(handle)) + 3) / 4;
  if (size < sizeof handle) return;
  const Handles& handles = the<Handles>();
  if (const auto memory = handles.memory_bytes.find(handle); memory != handles.memory_bytes.end()) {
    argument.memory = static_cast<cl_mem>(handle);
    argument.shape = memory->second;
  } else if (const auto sampler = handles.samplers.find(handle); sampler != handles.samplers.end()) {
    argument.record.sampler = sampler->second;
  }
}

void on_shared_memory_argument(cl_int code, cl_kernel kernel, cl_uint index, const void* /*pointer*/) {
  const auto lock = lock_state();
  if (code == CL_SUCCESS) the<Kernels>().at(kernel).arguments.at(index) = {ArgumentState::Kind::shared_memory};
}

void on_execution_info(cl_int code, cl_kernel kernel, cl_kernel_exec_info name, std::size_t size,
                       const void* /*value*/) {
  const auto lock = lock_state();
  if (code == CL_SUCCESS && name == CL_KERNEL_EXEC_INFO_SVM_PTRS)
    the<Kernels>().at(kernel).has_indirect_pointers = size > 0;
}

}  // namespace

bool is_live_memory(cl_mem memory) {
  const auto lock = lock_state();
  return the<Handles>().memory_bytes.contains(memory);
}

void add_argument_hooks(cl_icd_dispatch& table) {
  observe<&Table::clCreateBuffer, on_memory>(table);
  observe<&Table::clCreateBufferWithProperties, on_memory>(table);
  observe<&Table::clCreateSubBuffer, on_memory>(table);
  observe<&Table::clCreateImage, on_memory>(table);
  observe<&Table::clCreateImage2D, on_memory>(table);
  observe<&Table::clCreateImage3D, on_memory>(table);
  observe<&Table::clCreateImageWithProperties, on_memory>(table);
  observe<&Table::clCreatePipe, on_memory>(table);
  observe<&Table::clCreateFromGLBuffer, on_memory>(table);
  observe<&Table::clCreateFromGLTexture, on_memory>(table);
  observe<&Table::clCreateSampler, on_sampler>(table);
  observe<&Table::clCreateSamplerWithProperties, on_sampler>(table);
  observe<&Table::clSetKernelArg, on_argument>(table);
  observe<&Table::clSetKernelArgSVMPointer, on_shared_memory_argument>(table);
  observe<&Table::clSetKernelExecInfo, on_execution_info>(table);
}

}  // namespace cltune::capture::layer
