// A library for LD_PRELOAD that stands between a program and its OpenCL driver. It appends some calls to the file
// $STUB_LOG, and has the fault that $STUB_FAULT names:
//
//   lost_context   every call fails once the kernel `marked` has been launched
//   late_loss      the same, but only from the next launch of another kernel on
//   late_crash     the process aborts at the next launch of another kernel after `marked`
//   refusal        launching `marked` gives CL_OUT_OF_RESOURCES, and all else goes on working
//   build_abort    the process aborts in a build whose options hold MARKED=1
//   frozen_clock   END is START
//   reverse_clock  END is before START for `marked`
//   slow_mark      `marked` takes 100 ms by the profiling clock, and every other kernel 1 ms
//   gpu            the device says that it is a GPU
//   environment    no fault, but the log gets the variables that loaders and drivers read

#include <CL/cl.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <string>
#include <string_view>

// The driver's own function of that name.
#define REAL(function) reinterpret_cast<decltype(&(function))>(dlsym(RTLD_NEXT, #function))

namespace {

bool mark_was_launched = false;
bool mark_was_last = false;
bool lost = false;

bool has_fault(std::string_view name) {
  const char* fault = std::getenv("STUB_FAULT");
  return fault != nullptr && fault == name;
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

// For the calls that return an object, and their code through the last argument.
template <class Function, class... Arguments>
auto create_unless_lost(Function function, cl_int* code, Arguments... arguments) {
  if (lost && code != nullptr) *code = CL_OUT_OF_RESOURCES;
  return lost ? nullptr : function(arguments..., code);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the names vary with the headers' release.

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
                              const size_t* global, const size_t* local, cl_uint waits, const cl_event* wait_list,
                              cl_event* event) {
  std::array<char, 256> name{};
  clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, name.size(), name.data(), nullptr);
  log_call(std::string("launch ") + name.data());
  mark_was_last = std::string_view(name.data()) == "marked";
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

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                      void(CL_CALLBACK* notify)(cl_program, void*), void* data) {
  const std::string words = options != nullptr ? options : "";
  log_call("build " + words);
  if (has_fault("build_abort") && words.find("MARKED=1") != std::string::npos) std::abort();
  const cl_int code = unless_lost(REAL(clBuildProgram), program, count, devices, options, notify, data);
  log_call("ready");
  return code;
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info name, size_t size, void* value, size_t* returned) {
  const bool reversed = has_fault("reverse_clock") && mark_was_last;
  if (name != CL_PROFILING_COMMAND_END || !(reversed || has_fault("frozen_clock") || has_fault("slow_mark"))) {
    return unless_lost(REAL(clGetEventProfilingInfo), event, name, size, value, returned);
  }
  const cl_int code = REAL(clGetEventProfilingInfo)(event, CL_PROFILING_COMMAND_START, size, value, returned);
  cl_ulong& nanoseconds = *static_cast<cl_ulong*>(value);
  if (reversed) nanoseconds -= 1000;
  if (has_fault("slow_mark")) nanoseconds += mark_was_last ? 100'000'000 : 1'000'000;
  return code;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void* value, size_t* returned) {
  const cl_int code = REAL(clGetDeviceInfo)(device, name, size, value, returned);
  if (name == CL_DEVICE_TYPE && value != nullptr && has_fault("gpu")) {
    *static_cast<cl_device_type*>(value) = CL_DEVICE_TYPE_GPU;
  }
  return code;
}

cl_int clGetPlatformIDs(cl_uint count, cl_platform_id* platforms, cl_uint* found) {
  for (const char* name : {"OCL_ICD_FILENAMES", "OCL_ICD_VENDORS", "CUDA_DEVICE_MAX_CONNECTIONS"}) {
    const char* value = std::getenv(name);
    if (value != nullptr && has_fault("environment")) log_call(std::string(name) + "=" + value + ";");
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
  return create_unless_lost(REAL(clCreateKernel), code, program, name);
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char** strings, const size_t* lengths,
                                     cl_int* code) {
  log_call("compile");
  return create_unless_lost(REAL(clCreateProgramWithSource), code, context, count, strings, lengths);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
