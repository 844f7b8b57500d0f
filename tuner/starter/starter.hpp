#pragma once

#include <string>
#include <vector>

#include "starter/conditionals.hpp"

namespace cltune {

/// A first space for a kernel, and what its author still has to decide.
struct Starter {
  std::string text;
  std::vector<std::string> advice;
};

struct StarterRequest {
  std::string kernel_path;
  std::string space_folder;  ///< Where the space will be saved.
  std::string kernel;        ///< Empty for the file's first.
  MacroValues macros;
  std::vector<std::string> include_folders;
};

/// Drafts a space from what the compiler says about a kernel. It launches none of the file's kernels. Throws
/// InputError.
Starter write_starter(Worker& compiler, const StarterRequest& request);

/// Translates the T1 file `path` into a space that will be saved in `folder`. Throws InputError.
Starter write_starter_from_t1(const std::string& path, const std::string& folder);

}  // namespace cltune
