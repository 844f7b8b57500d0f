// A library for LD_PRELOAD that stands between a program and its OpenCL driver. It appends some calls to the file
// $STUB_LOG, and has the faults that $STUB_FAULT lists:
//
//   lost_context   every call fails once the kernel `marked` has been launched
//   late_loss      the same, but only from the next launch of another kernel on
//   late_crash     the process aborts at the next launch of another kernel after `marked`
//   refusal        launching `marked` gives CL_OUT_OF_RESOURCES, and all else goes on working
//   build_abort    the process aborts in a build whose options hold MARKED=1
//   build_stall    such a build never ends
//   context_stall  creating a context waits while the file $STUB_STALL exists
//   frozen_clock   END is START
//   constant_clock every command has the timestamps 2 and 3
//   slow_first     like slow_mark, but `marked` takes 0.5 ms, and the first launch of each kernel 700 ms
//   blocking_query asking for an event's status waits for its end
//   drift_KIND     times come from DriftingSpeed with the seed $STUB_SEED, for the `id` in a kernel's argument 3
//   by_grid        10,000 work-items take as many milliseconds as that `id` says
//   by_passes      launches of one kernel in a row take that many milliseconds each
//   nvidia         the device is an NVIDIA card, whose sensor is nvml_stub.cpp, and which takes -cl-nv-verbose
//   reverse_clock  END is before START for `marked`
//   slow_mark      `marked` takes 100 ms by the profiling clock, and every other kernel 1 ms
//   frugal_mark    `marked` takes 1.2 ms, and every other kernel 1 ms; nvml_stub.cpp draws less power for `marked`
//   gpu            the device says that it is a GPU
//   calm_host      a worker's steady_clock stands still, so that no launch seems to have waited for another process
//   amd            the device is an AMD card: groups of 256, or 1024 with a required size, in the PCI slot $STUB_SLOT
//   uuid           every device has the UUID $STUB_UUID, of 16 characters
//   pci            the device is a GPU that gives its whole PCI address, in the slot that `amd` has by default
//   embedded       the device is a GPU whose compiler has no 64-bit integers
//   many_units     the device has 96 compute units; the log gets how many groups the poisoning of local memory awaits
//   intel_gpu      creating the kernel `marked` gives CL_OUT_OF_RESOURCES
//   mali           the device is a GPU whose kernels take groups of at most 64
//   no_device      the platform has no device
//   old_sqlite     SQLite says that it is 3.34
//   killed         launching `marked` gets the process killed, as by the out-of-memory killer
//   no_memory      launching `marked` gives CL_OUT_OF_HOST_MEMORY
//   malloc_abort   launching `marked` aborts just after the system has refused memory
//   bad_alloc      launching `marked` throws std::bad_alloc
//   skips_from_N   launches of `marked` run one group only from the Nth on (2 or 10), as if a race struck
//   bug            launching `marked` throws std::logic_error
//   full_disk      a build whose options hold MARKED=1 fails, and leaves ENOSPC in errno
//   worded_build   such a build, and that of a probe, fails, and only its log says that the disk is full
//   worded_abort   launching `marked` or a probe prints that the disk is full, and aborts
//   environment    no fault, but the log gets the variables that drivers read, and whether there is only one core

#include <CL/cl.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>

#include "../drifting_speed.hpp"

// The driver's own function of that name.
#define REAL(function) reinterpret_cast<decltype(&(function))>(dlsym(RTLD_NEXT, #function))

namespace {

bool mark_was_launched = false;
std::atomic<bool> mark_was_last = false;
bool lost = false;
bool probe_was_last = false;  // The last source was a probe of cltune's.
bool disk_is_full = false;
bool tells_registers = false;
int configuration = 0;
std::optional<double> made_up_ms;  // The time of the last launch.

bool has_fault(std::string_view name) {
  const char* fault = std::getenv("STUB_FAULT");
  return fault != nullptr && (" " + std::string(fault) + " ").find(" " + std::string(name) + " ") != std::string::npos;
}

std::optional<double> make_up_time(const std::string& kernel, std::size_t items) {
  static std::set<std::string> launched;
  if (has_fault("slow_mark")) return kernel == "marked" ? 100 : 1;
  if (has_fault("by_grid")) return static_cast<double>(items) * configuration / 10000;
  static std::pair<std::string, double> in_a_row;
  in_a_row = {kernel, kernel == in_a_row.first ? in_a_row.second + 1 : 1};
  if (has_fault("by_passes")) return in_a_row.second * configuration;
  if (has_fault("frugal_mark")) return kernel == "marked" ? 1.2 : 1;
  if (has_fault("slow_first")) return launched.insert(kernel).second ? 700 : kernel == "marked" ? 0.5 : 1;
  const std::string_view fault = std::getenv("STUB_FAULT") != nullptr ? std::getenv("STUB_FAULT") : "";
  if (!fault.starts_with("drift_")) return std::nullopt;
  static cltune::test::DriftingSpeed device(std::string(fault.substr(6)), std::stoull(std::getenv("STUB_SEED")));
  return device.launch_ms(configuration);
}

void log_call(const std::string& call) {
  const char* path = std::getenv("STUB_LOG");
  const int file = path != nullptr ? open(path, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
  const std::string line = call + "\n";
  if (write(file, line.data(), line.size()) < 0) std::abort();
  close(file);
}

template <class Function, class... Arguments>
cl_int unless_lost(Function function, Arguments... arguments) {
  return lost ? CL_INVALID_COMMAND_QUEUE : function(arguments...);
}

cl_int answer(std::string_view bytes, size_t size, void* value, size_t* returned) {
  if (value != nullptr && size < bytes.size()) return CL_INVALID_VALUE;
  if (value != nullptr) bytes.copy(static_cast<char*>(value), bytes.size());
  if (returned != nullptr) *returned = bytes.size();
  return CL_SUCCESS;
}

std::string bytes_of(size_t number) { return {reinterpret_cast<const char*>(&number), sizeof number}; }

std::optional<std::string> amd_attribute(cl_device_info name) {
  switch (name) {
    case CL_DEVICE_NAME: return std::string("gfx90a:xnack-") + '\0';
    case CL_DEVICE_EXTENSIONS: return std::string("cl_amd_device_attribute_query") + '\0';
    case CL_DEVICE_MAX_WORK_GROUP_SIZE: return bytes_of(256);
    case 0x4031: return bytes_of(1024);
    case 0x4037:
      return std::string(21, '\0') + (std::getenv("STUB_SLOT") != nullptr ? std::getenv("STUB_SLOT") : "1") +
             std::string(2, '\0');
    case 0x4038: return std::string("AMD Instinct MI210") + '\0';
    case 0x106A:
    case 0x410F: return std::string(16, '\0');
    default: return std::nullopt;
  }
}

// For the calls that return an object, and their code through the last argument.
template <class Function, class... Arguments>
auto create_unless_lost(Function function, cl_int* code, Arguments... arguments) {
  if (lost && code != nullptr) *code = CL_OUT_OF_RESOURCES;
  return lost ? nullptr : function(arguments..., code);
}

}  // namespace

extern "C" bool stub_mark_was_last() { return mark_was_last; }

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the names vary with the headers' release.

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
                              const size_t* global, const size_t* local, cl_uint waits, const cl_event* wait_list,
                              cl_event* event) {
  std::array<char, 256> name{};
  clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, name.size(), name.data(), nullptr);
  log_call(std::string("launch ") + name.data());
  mark_was_last = std::string_view(name.data()) == "marked";
  made_up_ms = make_up_time(name.data(), global[0]);
  if (has_fault("mali") && local != nullptr && local[0] > 64) return CL_INVALID_WORK_GROUP_SIZE;
  if (has_fault("many_units") && std::string_view(name.data()) == "poison_local")
    log_call("awaits " + std::to_string(configuration) + ";");
  if (has_fault("worded_abort") && (mark_was_last || probe_was_last)) {
    std::fputs("ld: final link failed: No space left on device\n", stderr);
    errno = 0;
    std::abort();
  }
  if (mark_was_last && has_fault("killed")) raise(SIGKILL);
  if (mark_was_last && has_fault("no_memory")) return CL_OUT_OF_HOST_MEMORY;
  if (mark_was_last && has_fault("bad_alloc")) throw std::bad_alloc();
  if (mark_was_last && has_fault("bug")) throw std::logic_error("a planted bug");
  if (mark_was_last && has_fault("malloc_abort")) {
    errno = ENOMEM;
    std::abort();
  }
  static int marked_launches = 0;
  marked_launches += mark_was_last ? 1 : 0;
  const bool skips =
      (marked_launches >= 2 && has_fault("skips_from_2")) || (marked_launches >= 10 && has_fault("skips_from_10"));
  if (mark_was_last && skips) global = local;  // One group still runs, so that the launch has an event and a time.
  if (mark_was_last && has_fault("refusal")) return CL_OUT_OF_RESOURCES;
  if (mark_was_launched && !mark_was_last) {
    if (has_fault("late_crash")) std::abort();
    lost |= has_fault("late_loss");
  }
  mark_was_launched |= mark_was_last;
  const cl_int code = unless_lost(REAL(clEnqueueNDRangeKernel), queue, kernel, dimensions, offset, global, local, waits,
                                  wait_list, event);
  if (mark_was_last && has_fault("lost_context")) {
    REAL(clFinish)(queue);
    lost = true;
  }
  return code;
}

cl_context clCreateContext(const cl_context_properties* properties, cl_uint count, const cl_device_id* devices,
                           void(CL_CALLBACK* notify)(const char*, const void*, size_t, void*), void* data,
                           cl_int* code) {
  const char* stall = std::getenv("STUB_STALL");
  while (has_fault("context_stall") && stall != nullptr && access(stall, F_OK) == 0) {
    log_call("stalled");
    usleep(10'000);
  }
  return REAL(clCreateContext)(properties, count, devices, notify, data, code);
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                      void(CL_CALLBACK* notify)(cl_program, void*), void* data) {
  std::string words = options != nullptr ? options : "";
  log_call("build " + words);
  const std::string_view verbose = " -cl-nv-verbose";
  const std::size_t verbose_at = has_fault("nvidia") ? words.find(verbose) : std::string::npos;
  if (verbose_at != std::string::npos) options = words.erase(verbose_at, verbose.size()).c_str();
  // As from NVIDIA's driver, the assembler's lines come only if its own cache does not answer.
  tells_registers = verbose_at != std::string::npos && std::getenv("CUDA_CACHE_DISABLE") != nullptr;
  if (has_fault("build_abort") && words.find("MARKED=1") != std::string::npos) std::abort();
  while (has_fault("build_stall") && words.find("MARKED=1") != std::string::npos) pause();
  if (has_fault("full_disk") && words.find("MARKED=1") != std::string::npos) {
    errno = ENOSPC;
    return CL_BUILD_PROGRAM_FAILURE;
  }
  disk_is_full = has_fault("worded_build") && (probe_was_last || words.find("MARKED=1") != std::string::npos);
  if (disk_is_full) {
    errno = 0;
    return CL_BUILD_PROGRAM_FAILURE;
  }
  const cl_int code = unless_lost(REAL(clBuildProgram), program, count, devices, options, notify, data);
  log_call("ready");
  return code;
}

cl_int clGetProgramBuildInfo(cl_program program, cl_device_id device, cl_program_build_info name, size_t size,
                             void* value, size_t* returned) {
  if (disk_is_full) return answer(std::string("error: No space left on device") + '\0', size, value, returned);
  if (tells_registers && name == CL_PROGRAM_BUILD_LOG) {
    const std::string log =
        "ptxas info    : Compiling entry function 'other' for 'sm_90'\nptxas info    : Used 8 registers\n"
        "ptxas info    : Compiling entry function 'marked' for 'sm_90'\nptxas info    : Function properties for "
        "marked\n"
        "ptxas info    : Used 24 registers, used 0 barriers\n";
    return answer(log + '\0', size, value, returned);
  }
  return REAL(clGetProgramBuildInfo)(program, device, name, size, value, returned);
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
  if (index == 3 && size == sizeof configuration && value != nullptr) configuration = *static_cast<const int*>(value);
  return REAL(clSetKernelArg)(kernel, index, size, value);
}

cl_int clGetEventInfo(cl_event event, cl_event_info name, size_t size, void* value, size_t* returned) {
  if (name == CL_EVENT_COMMAND_EXECUTION_STATUS && has_fault("blocking_query")) REAL(clWaitForEvents)(1, &event);
  return REAL(clGetEventInfo)(event, name, size, value, returned);
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info name, size_t size, void* value, size_t* returned) {
  const bool is_end = name == CL_PROFILING_COMMAND_END;
  if (has_fault("constant_clock")) return answer(bytes_of(is_end ? 3 : 2), size, value, returned);
  const bool reversed = has_fault("reverse_clock") && mark_was_last;
  if (!is_end || !(reversed || has_fault("frozen_clock") || made_up_ms))
    return unless_lost(REAL(clGetEventProfilingInfo), event, name, size, value, returned);
  const cl_int code = REAL(clGetEventProfilingInfo)(event, CL_PROFILING_COMMAND_START, size, value, returned);
  cl_ulong& nanoseconds = *static_cast<cl_ulong*>(value);
  if (reversed) nanoseconds -= 1000;
  nanoseconds += static_cast<cl_ulong>(1e6 * made_up_ms.value_or(0));
  return code;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void* value, size_t* returned) {
  if (has_fault("uuid") && name == 0x106A) return answer(std::getenv("STUB_UUID"), size, value, returned);
  if (has_fault("pci") && name == 0x410F)
    return answer(bytes_of(size_t{'1'} << 32) + bytes_of(0), size, value, returned);
  if (has_fault("many_units") && name == CL_DEVICE_MAX_COMPUTE_UNITS)
    return answer(bytes_of(96).substr(0, sizeof(cl_uint)), size, value, returned);
  if (const auto bytes = has_fault("amd") ? amd_attribute(name) : std::nullopt)
    return answer(*bytes, size, value, returned);
  if (has_fault("nvidia") && name == CL_DEVICE_VENDOR)
    return answer(std::string("NVIDIA") + '\0', size, value, returned);
  if (has_fault("nvidia") && name == 0x106A) return answer("0123456789abcdef", size, value, returned);
  const cl_int code = REAL(clGetDeviceInfo)(device, name, size, value, returned);
  if (name == CL_DEVICE_TYPE && value != nullptr &&
      (has_fault("gpu") || has_fault("amd") || has_fault("mali") || has_fault("nvidia") || has_fault("pci") ||
       has_fault("embedded"))) {
    *static_cast<cl_device_type*>(value) = CL_DEVICE_TYPE_GPU;
  }
  return code;
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name, size_t size,
                                void* value, size_t* returned) {
  if (name == CL_KERNEL_WORK_GROUP_SIZE && has_fault("mali")) return answer(bytes_of(64), size, value, returned);
  return REAL(clGetKernelWorkGroupInfo)(kernel, device, name, size, value, returned);
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint count, cl_device_id* devices,
                      cl_uint* found) {
  return has_fault("no_device") ? CL_DEVICE_NOT_FOUND : REAL(clGetDeviceIDs)(platform, type, count, devices, found);
}

extern "C" int sqlite3_libversion_number() {
  return has_fault("old_sqlite") ? 3'034'001 : REAL(sqlite3_libversion_number)();
}

cl_int clGetPlatformIDs(cl_uint count, cl_platform_id* platforms, cl_uint* found) {
  for (const char* name : {"OCL_ICD_FILENAMES", "OCL_ICD_VENDORS", "CUDA_DEVICE_MAX_CONNECTIONS"}) {
    const char* value = std::getenv(name);
    if (value != nullptr && has_fault("environment")) log_call(std::string(name) + "=" + value + ";");
  }
  if (cpu_set_t cores; has_fault("environment") && sched_getaffinity(0, sizeof cores, &cores) == 0) {
    log_call(CPU_COUNT(&cores) == 1 ? "one core" : "several cores");
  }
  return REAL(clGetPlatformIDs)(count, platforms, found);
}

cl_int clFinish(cl_command_queue queue) { return unless_lost(REAL(clFinish), queue); }

cl_int clWaitForEvents(cl_uint count, const cl_event* events) {
  return unless_lost(REAL(clWaitForEvents), count, events);
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
                           void* host, cl_uint waits, const cl_event* wait_list, cl_event* event) {
  return unless_lost(REAL(clEnqueueReadBuffer), queue, buffer, blocking, offset, size, host, waits, wait_list, event);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
                            const void* host, cl_uint waits, const cl_event* wait_list, cl_event* event) {
  return unless_lost(REAL(clEnqueueWriteBuffer), queue, buffer, blocking, offset, size, host, waits, wait_list, event);
}

cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void* pattern, size_t pattern_size,
                           size_t offset, size_t size, cl_uint waits, const cl_event* wait_list, cl_event* event) {
  return unless_lost(REAL(clEnqueueFillBuffer), queue, buffer, pattern, pattern_size, offset, size, waits, wait_list,
                     event);
}

void* clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags, size_t offset,
                         size_t size, cl_uint waits, const cl_event* wait_list, cl_event* event, cl_int* code) {
  log_call("map");
  return create_unless_lost(REAL(clEnqueueMapBuffer), code, queue, buffer, blocking, flags, offset, size, waits,
                            wait_list, event);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host, cl_int* code) {
  if ((flags & CL_MEM_ALLOC_HOST_PTR) != 0) log_call("allocate on the host");
  return create_unless_lost(REAL(clCreateBuffer), code, context, flags, size, host);
}

cl_kernel clCreateKernel(cl_program program, const char* name, cl_int* code) {
  if (has_fault("intel_gpu") && std::string_view(name) == "marked") {
    if (code != nullptr) *code = CL_OUT_OF_RESOURCES;
    return nullptr;
  }
  return create_unless_lost(REAL(clCreateKernel), code, program, name);
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char** strings, const size_t* lengths,
                                     cl_int* code) {
  log_call("compile");
  std::string source = has_fault("embedded") ? "#define long no_such_type\n#define ulong no_such_type\n" : "";
  for (cl_uint k = 0; k < count; ++k)
    source += lengths != nullptr && lengths[k] > 0 ? std::string_view(strings[k], lengths[k]) : strings[k];
  probe_was_last = source.find("cltune_probe") != std::string::npos;
  const char* text = source.c_str();
  return create_unless_lost(REAL(clCreateProgramWithSource), code, context, 1U, &text, nullptr);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)

std::chrono::steady_clock::time_point std::chrono::steady_clock::now() noexcept {
  if (made_up_ms && has_fault("calm_host")) return {};
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time_point(seconds(time.tv_sec) + nanoseconds(time.tv_nsec));
}
