#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

/// What the system says about this machine and this process.
namespace cltune {

/// An environment variable, unless it is unset or empty.
std::optional<std::string> environment(const char* name);

/// Every environment variable, as "NAME=value".
std::vector<std::string> whole_environment();

/// The number of cores that this process may use: its affinity mask, capped by its control group's quota.
std::size_t usable_cores();

/// Widens this process's affinity mask to every core that its control group allows.
void use_all_cores();

/// The bytes of memory that this process could still take, if the system says.
std::optional<std::uint64_t> available_host_memory();

/// The bytes in all of this machine's last-level CPU caches together, or 0 if the system does not say.
std::uint64_t last_level_cache_bytes(const std::string& cpu_folder = "/sys/devices/system/cpu");

std::string host_name();

/// The width of the terminal that shows standard error, or nullopt if standard error is not a terminal.
std::optional<std::size_t> terminal_width();

/// $COLUMNS, else the width of the terminal that shows standard output, else 80. At least 40.
std::size_t output_width();

/// Loads a shared library for good and returns a function's address, or null if there is no such function. Throws
/// DeviceError if the library cannot be loaded. `global` lets libraries loaded later see its symbols.
void* library_function(const std::string& library, const char* name, bool global = false);

/// The file of the program or the shared library that a function is part of.
std::string binary_that_holds(void* function);

/// The file of the program or the shared library that this code is part of.
std::string own_binary();

}  // namespace cltune
