#pragma once

#include <string>
#include <vector>

namespace cltune {

/// A first space for a kernel, and what its author still has to decide.
struct Starter {
  std::string text;
  std::vector<std::string> advice;
};

/// Drafts a space for the kernel `name` in the file `kernel_path`, or for the first kernel if `name` is empty. `source`
/// is the path by which the space refers to that file. Throws InputError.
Starter write_starter(const std::string& kernel_path, const std::string& source, const std::string& name);

/// Translates the T1 file `path` into a space that will be saved in `folder`. Throws InputError.
Starter write_starter_from_t1(const std::string& path, const std::string& folder);

/// The advice on an output that nothing checks yet.
std::string check_advice(const std::string& output);

}  // namespace cltune
