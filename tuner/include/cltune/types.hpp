#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <variant>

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
};

}  // namespace cltune
