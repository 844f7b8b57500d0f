#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>

struct _cl_mem;  // What a cl_mem points to. This header needs none of OpenCL's.

namespace cltune {

/// The value of one parameter.
using Value = std::variant<bool, std::int64_t, double, std::string>;

/// A configuration, as each parameter's value by name.
using Parameters = std::map<std::string, Value>;

/// The named sizes that a kernel is tuned for, such as {{"n", 1000000}}.
using Problem = std::map<std::string, std::int64_t>;

/// What the device's caches hold when a launch is timed. Times of the two modes are never ranked together.
enum class CacheMode {
  cold,  ///< Flushed before every sample.
  warm,  ///< As the same launch left them.
};

/// What became of a configuration.
enum class Status : std::uint8_t {
  ok,              ///< It passed every check, and has a time.
  unfit,           ///< It asks for more than the device has.
  build_failed,    ///< The compiler refused it.
  launch_failed,   ///< Its arguments do not fit the kernel, or the driver refused the launch.
  wrong_result,    ///< An output differs from its reference.
  out_of_bounds,   ///< It wrote outside a buffer.
  input_modified,  ///< It wrote to an "in" buffer.
  crashed,         ///< It ended the worker, or faulted the device.
  timed_out,       ///< It passed its deadline.
  too_slow,        ///< A part of its launch outlasted the best whole one, so its outputs were never checked.
};

/// How near the results behind a winner are to what was asked for, nearest first.
enum class Match {
  exact,           ///< This device, driver and problem.
  other_driver,    ///< This device and problem, under another driver.
  nearest_size,    ///< This device, predicted from the most similar problems.
  similar_device,  ///< What did best across the most similar devices.
  space_default,   ///< The space's default, which no measurement backs. Spelt "default".
};

/// How well the device held its speed during a run.
struct Steadiness {
  bool steady = true;              ///< False if any figure below is large enough to disturb the timing.
  double swing = 1;                ///< The time of one configuration at the device's slowest, over that at its fastest.
  double stalled = 0;              ///< The share of samples that took over 1.5 times as long as their neighbours.
  double delayed = 0;              ///< The share of launches that had to wait, as for another process.
  std::size_t measured_again = 0;  ///< The configurations that were timed once more because of all this.
  std::optional<int> least_clock_mhz;  ///< Where the clock can be read.
  std::optional<int> most_clock_mhz;
  std::string throttling;   ///< Why the device lowered its clock, such as "power, temperature". Empty if it did not.
  bool host_clock = false;  ///< The driver's profiling clock does not work, so the host timed the launches.
};

/// A buffer or an image under its name in the space, or a value under its name in the kernel's signature.
struct KernelArgument {
  enum class Kind { buffer, integer, real, bytes, device_memory };

  KernelArgument(std::string_view buffer_name, _cl_mem* memory)
      : name(buffer_name), kind(Kind::buffer), buffer(memory) {}

  /// Memory of a CUDA device, as cudaMalloc gives it. For an image, a cudaArray_t.
  KernelArgument(std::string_view buffer_name, const volatile void* device_memory)
      : name(buffer_name), kind(Kind::device_memory), bytes(const_cast<const void*>(device_memory)) {}

  KernelArgument(std::string_view buffer_name, std::nullptr_t) : name(buffer_name), kind(Kind::buffer) {}

  /// A number, which is converted to the type that the space gives the argument.
  template <class T, std::enable_if_t<std::is_integral_v<T>, int> = 0>
  KernelArgument(std::string_view value_name, T value)
      : name(value_name), kind(Kind::integer), integer(static_cast<std::int64_t>(value)) {}
  KernelArgument(std::string_view value_name, double value) : name(value_name), kind(Kind::real), real(value) {}

  /// A vector, a struct or any other value, as clSetKernelArg takes it. Or the host's memory for a streamed buffer,
  /// which the launch writes if that is an output, and which must last until the launch has ended.
  KernelArgument(std::string_view value_name, const void* value, std::size_t value_size)
      : name(value_name), kind(Kind::bytes), bytes(value), size(value_size) {}

  std::string_view name;
  Kind kind;
  _cl_mem* buffer = nullptr;
  std::int64_t integer = 0;
  double real = 0;
  const void* bytes = nullptr;
  std::size_t size = 0;
};

}  // namespace cltune
