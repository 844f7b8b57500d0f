#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/launch_plan.hpp"

namespace cltune {

/// What a kernel's text shows of one argument.
struct ArgumentOutline {
  enum class Kind { buffer, local, value };

  std::string name;
  Kind kind = Kind::value;
  std::optional<ElementType> type;  ///< Nothing for a struct, an image, or a macro that the source leaves undefined.
  std::string spelling;             ///< The type's name in the source.
  bool constant = false;            ///< In the constant address space.
  Access access = Access::in;       ///< From how the body uses a buffer.
  std::size_t stride = 1;           ///< The width of the vload or vstore calls that it is given to.
  bool counted = false;             ///< It is given to an atomic function.
};

struct KernelOutline {
  std::string name;
  std::vector<ArgumentOutline> arguments;
  std::size_t dimensions = 1;
  std::vector<std::string> required_local;  ///< The arguments of reqd_work_group_size, as expressions.
};

/// What can be read off OpenCL C without compiling it, which fails while its parameters are undefined.
struct SourceOutline {
  std::vector<KernelOutline> kernels;
  std::vector<std::string> open_macros;   ///< Upper-case names that nothing declares, or that #ifndef lets be set.
  std::map<std::string, int> own_values;  ///< The integers that the source gives them otherwise.
};

SourceOutline outline_of(const std::string& source);

}  // namespace cltune
