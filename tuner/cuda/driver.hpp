#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "device/device.hpp"

// What CUDA's handles point to.
struct CUarray_st;
struct CUctx_st;
struct CUevent_st;
struct CUfunc_st;
struct CUmod_st;
struct CUstream_st;

/// The part of CUDA's driver interface that cltune calls. It is declared here, and loaded on first use, so that neither
/// a build nor an installation needs CUDA. A device's address is passed as a pointer, which has the same size.
namespace cltune::cuda {

inline constexpr const char* driver_library = "libcuda.so.1";
inline constexpr int oldest_driver = 525;  ///< The first for CUDA 12.

enum Result : int { success = 0, out_of_memory = 2, no_device = 100, not_ready = 600, launch_out_of_resources = 701 };

enum class DeviceAttribute : int {
  threads_per_block = 1,
  block_x = 2,
  block_y = 3,
  block_z = 4,
  constant_bytes = 9,
  multiprocessors = 16,
  texture_1d_width = 21,  ///< Then come the two extents in two dimensions, and the three in three.
  l2_bytes = 38,
  threads_per_multiprocessor = 39,
  surface_1d_width = 55,  ///< Likewise.
  capability_major = 75,
  capability_minor = 76,
  shared_bytes_per_multiprocessor = 81,
  registers_per_multiprocessor = 82,
  most_shared_bytes = 97,
  blocks_per_multiprocessor = 106,
  reserved_shared_bytes = 111,
};

enum class FunctionAttribute : int {
  threads_per_block = 0,
  shared_bytes = 1,
  private_bytes = 3,
  registers = 4,
  most_dynamic_bytes = 8
};
enum class PointerAttribute : int { context = 1, memory_type = 2, is_managed = 8, ordinal = 9, start = 11, bytes = 12 };
enum class MemoryType : int { unknown = 0, host = 1, device = 2, array = 3 };

struct ArrayDescription {
  std::array<std::size_t, 3> extents{};  ///< 0 for a dimension that it lacks.
  int format = 0;
  unsigned channels = 0;
  unsigned flags = 0;
};

struct ArrayCopy {
  struct End {
    std::array<std::size_t, 4> origin_and_level{};
    MemoryType type = MemoryType::device;
    void* host = nullptr;
    void* device = nullptr;
    CUarray_st* array = nullptr;
    void* reserved = nullptr;
    std::size_t pitch = 0;
    std::size_t height = 0;
  };
  End from;
  End to;
  std::array<std::size_t, 3> extents{};  ///< The first is in bytes.
};

struct ArrayResource {
  int type = 0;
  CUarray_st* array = nullptr;
  std::array<int, 32> unused{};
};

struct Sampling {
  std::array<int, 3> addressing{};
  int filter = 0;
  unsigned flags = 0;
  std::array<int, 21> unused{};
};

/// The address of one of the driver's functions. Throws DeviceError.
void* driver_function(const char* name);

[[noreturn]] void throw_driver_error(int code, const char* call);

template <class... Arguments>
struct Function {
  explicit Function(const char* symbol)
      : name(symbol), unchecked(reinterpret_cast<int (*)(Arguments...)>(driver_function(symbol))) {}

  /// Throws DriverError unless the call succeeds.
  void operator()(Arguments... arguments) const {
    if (const int code = unchecked(arguments...); code != success) throw_driver_error(code, name);
  }

  const char* name;
  int (*unchecked)(Arguments...);
};

struct Driver {
  Function<unsigned> start{"cuInit"};
  Function<int*> version{"cuDriverGetVersion"};
  Function<int, const char**> error_name{"cuGetErrorName"};

  Function<int*> count_devices{"cuDeviceGetCount"};
  Function<char*, int, int> device_name{"cuDeviceGetName"};
  Function<char*, int> device_uuid{"cuDeviceGetUuid_v2"};
  Function<std::size_t*, int> device_bytes{"cuDeviceTotalMem_v2"};
  Function<int*, DeviceAttribute, int> device_attribute{"cuDeviceGetAttribute"};

  Function<CUctx_st**, int> retain_primary_context{"cuDevicePrimaryCtxRetain"};
  Function<int> release_primary_context{"cuDevicePrimaryCtxRelease_v2"};
  Function<CUctx_st**> current_context{"cuCtxGetCurrent"};
  Function<int*> current_device{"cuCtxGetDevice"};
  Function<CUctx_st*> push_context{"cuCtxPushCurrent_v2"};
  Function<CUctx_st**> pop_context{"cuCtxPopCurrent_v2"};
  Function<> finish_context{"cuCtxSynchronize"};

  Function<CUmod_st**, const void*> load_module{"cuModuleLoadData"};
  Function<CUmod_st*> unload_module{"cuModuleUnload"};
  Function<CUfunc_st**, CUmod_st*, const char*> find_function{"cuModuleGetFunction"};
  Function<void**, std::size_t*, CUmod_st*, const char*> find_variable{"cuModuleGetGlobal_v2"};
  Function<int*, FunctionAttribute, CUfunc_st*> function_attribute{"cuFuncGetAttribute"};
  Function<CUfunc_st*, FunctionAttribute, int> set_function_attribute{"cuFuncSetAttribute"};

  Function<void**, std::size_t> allocate{"cuMemAlloc_v2"};
  Function<void*> free{"cuMemFree_v2"};
  Function<void**, std::size_t, unsigned> allocate_on_host{"cuMemHostAlloc"};
  Function<void*> free_on_host{"cuMemFreeHost"};
  Function<unsigned, const PointerAttribute*, void**, const void*> pointer_attributes{"cuPointerGetAttributes"};
  Function<void*, const void*, std::size_t, CUstream_st*> copy{"cuMemcpyAsync"};
  Function<void*, std::uint8_t, std::size_t, CUstream_st*> fill_8{"cuMemsetD8Async"};
  Function<void*, std::uint16_t, std::size_t, CUstream_st*> fill_16{"cuMemsetD16Async"};
  Function<void*, std::uint32_t, std::size_t, CUstream_st*> fill_32{"cuMemsetD32Async"};

  Function<CUarray_st**, const ArrayDescription*> make_array{"cuArray3DCreate_v2"};
  Function<CUarray_st*> destroy_array{"cuArrayDestroy"};
  Function<ArrayDescription*, CUarray_st*> describe_array{"cuArray3DGetDescriptor_v2"};
  Function<const ArrayCopy*, CUstream_st*> copy_array{"cuMemcpy3DAsync_v2"};
  Function<std::uint64_t*, const ArrayResource*, const Sampling*, const void*> make_texture{"cuTexObjectCreate"};
  Function<std::uint64_t> destroy_texture{"cuTexObjectDestroy"};
  Function<std::uint64_t*, const ArrayResource*> make_surface{"cuSurfObjectCreate"};
  Function<std::uint64_t> destroy_surface{"cuSurfObjectDestroy"};

  Function<CUstream_st**, unsigned> make_stream{"cuStreamCreate"};
  Function<CUstream_st*> destroy_stream{"cuStreamDestroy_v2"};
  Function<CUstream_st*, CUctx_st**> context_of_stream{"cuStreamGetCtx"};
  Function<CUstream_st*, int*> capture_status{"cuStreamIsCapturing"};
  Function<CUstream_st*> finish_stream{"cuStreamSynchronize"};
  Function<CUstream_st*, CUevent_st*, unsigned> wait_in_stream{"cuStreamWaitEvent"};

  Function<CUevent_st**, unsigned> make_event{"cuEventCreate"};
  Function<CUevent_st*> destroy_event{"cuEventDestroy_v2"};
  Function<CUevent_st*, CUstream_st*> record_event{"cuEventRecord"};
  Function<CUevent_st*> query_event{"cuEventQuery"};
  Function<CUevent_st*> await_event{"cuEventSynchronize"};
  Function<float*, CUevent_st*, CUevent_st*> milliseconds_between{"cuEventElapsedTime"};

  /// The blocks and the threads in three dimensions, and the bytes of dynamic shared memory.
  Function<CUfunc_st*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, CUstream_st*, const void**,
           void**>
      launch{"cuLaunchKernel"};
};

/// Throws DeviceError if the driver is missing or too old.
inline const Driver& driver() {
  static const Driver loaded;
  return loaded;
}

int attribute_of(int ordinal, DeviceAttribute attribute);

/// Makes a context the thread's current one for as long as it lives. If that fails, so does the next call.
class InContext {
 public:
  explicit InContext(CUctx_st* context) {
    CUctx_st* current = nullptr;
    driver().current_context.unchecked(&current);
    has_pushed_ = current != context && driver().push_context.unchecked(context) == success;
  }
  InContext(const InContext&) = delete;
  InContext& operator=(const InContext&) = delete;
  ~InContext() {
    CUctx_st* popped = nullptr;
    if (has_pushed_) driver().pop_context.unchecked(&popped);
  }

 private:
  bool has_pushed_;
};

inline CUstream_st* native(DeviceQueue* queue) { return reinterpret_cast<CUstream_st*>(queue); }

}  // namespace cltune::cuda
