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

/// Writes the space that the T1 file `path` stands for, to be kept in `folder`. Throws InputError.
Starter write_starter_from_t1(const std::string& path, const std::string& folder);

/// The advice on an output that nothing checks yet.
std::string check_advice(const std::string& output);

}  // namespace cltune
