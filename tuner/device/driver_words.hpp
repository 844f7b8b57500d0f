#pragma once

#include <cstdint>
#include <map>
#include <optional>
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

/// What NVIDIA's assembler says of a kernel when it is verbose.
struct AssemblerReport {
  std::optional<std::int64_t> registers;
  std::optional<std::int64_t> spill_bytes;
  std::int64_t barriers = 0;
};

/// The reports in a build log, by the linker's names. With `removes_them`, the log is left as it would be without.
std::map<std::string, AssemblerReport> assembler_reports(std::string& log, bool removes_them);

/// If that assembler has refused a kernel for its local memory: the bytes that it declares, and the most that it may.
std::optional<std::pair<std::uint64_t, std::uint64_t>> excess_of_local_memory(const std::string& log);

/// A sentence for a CUDA source that does not build and seems to hold host code. Otherwise empty.
std::string advice_on_host_code(const std::string& source);

/// The name that the source gives an argument which the driver reports as `reported`.
std::string argument_name_in_source(const std::string& reported);

}  // namespace cltune
