#pragma once

#include <string>

namespace cltune::formats {

/// Reads a text file as read_text does, and decompresses it if its contents are gzip data. Throws InputError if the
/// file cannot be read, is damaged, or holds more than 1 GiB.
std::string read_maybe_gzipped(const std::string& path);

}  // namespace cltune::formats
