#pragma once

#include <string>

/// What drivers and compilers say only in words. No other file reads a meaning into their text.
namespace cltune {

enum class DriverSign {
  exhaustion,             ///< The system ran out of memory, disk space or another resource.
  too_much_local_memory,  ///< The driver ended the process over a kernel's local memory.
  typo,                   ///< The compiler met a name that it does not know, or wrong syntax.
};

/// Whether the output of a driver or a compiler shows `sign`. That output also quotes the user's source, and holds what
/// kernels print, so a sign is only a hint, which something else must confirm.
bool shows(const std::string& output, DriverSign sign);

/// The start of a build log's first error, or else of its first line.
std::string first_error(const std::string& log);

/// A sentence for a CUDA source that does not build and seems to hold host code. Otherwise empty.
std::string advice_on_host_code(const std::string& source);

/// The name that the source gives an argument which the driver reports as `reported`.
std::string argument_name_in_source(const std::string& reported);

}  // namespace cltune
