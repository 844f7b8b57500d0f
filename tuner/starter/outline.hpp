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
  std::optional<ElementType> type;  ///< Empty for a struct, an image, or a macro that the source leaves undefined.
  std::string spelling;             ///< The type's name in the source.
  bool constant = false;            ///< In the constant address space.
  Access access = Access::in;       ///< For a buffer: guessed from how the kernel's body uses it.
  std::size_t stride = 1;           ///< The width of the vload or vstore calls on the buffer.
  bool atomic = false;              ///< The buffer is passed to an atomic function.
};

struct KernelOutline {
  std::string name;
  std::vector<ArgumentOutline> arguments;
  std::size_t dimensions = 1;
  std::vector<std::string> required_local;  ///< The arguments of reqd_work_group_size, as expressions.
};

/// What a scan of OpenCL C's tokens shows. Compiling is not an option, because it fails while parameters are undefined.
struct SourceOutline {
  std::vector<KernelOutline> kernels;
  std::vector<std::string> open_macros;   ///< Upper-case names that are undeclared or only defaulted by #ifndef.
  std::map<std::string, int> own_values;  ///< The integer values that the source itself defines for macros.
};

SourceOutline outline_of(const std::string& source);

}  // namespace cltune
