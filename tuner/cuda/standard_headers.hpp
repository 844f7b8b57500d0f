#pragma once

#include <string>
#include <vector>

namespace cltune::cuda {

/// Stand-ins for the headers that kernels include out of habit, and that NVRTC lacks or cannot compile.
struct StandardHeaders {
  std::vector<std::string> names;
  std::vector<std::string> texts;
};

const StandardHeaders& standard_headers();

/// The lines that give a source what nvcc gives it without an #include.
std::string implicit_headers(const std::string& source);

}  // namespace cltune::cuda
