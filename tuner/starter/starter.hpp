#pragma once

#include <string>
#include <vector>

namespace cltune {

/// A first space for a kernel, and what its author still has to decide.
struct Starter {
  std::string text;
  std::vector<std::string> advice;
};

/// Writes a space for the kernel `name` (the first, if that is empty) of the file `kernel_path`, which the space
/// will know as `source`. Throws InputError.
Starter write_starter(const std::string& kernel_path, const std::string& source, const std::string& name);

}  // namespace cltune
