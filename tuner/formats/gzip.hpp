#pragma once

#include <string>

namespace cltune::formats {

/// A file of results as read_text gives it, unpacked if it is gzipped, whatever its name.
/// Throws InputError if it cannot be read, is damaged, or holds more than 1 GiB.
std::string read_maybe_gzipped(const std::string& path);

}  // namespace cltune::formats
