#pragma once

#include <set>
#include <string>

#include "opencl/programs.hpp"

namespace cltune {

/// Compares the structs of a space with the kernel's. No query gives a struct's size, and some drivers take an argument
/// of any size, so a small kernel that is added to the source asks the compiler.
class StructSizes {
 public:
  StructSizes(const OpenDevice& device, ProgramCache& programs) : device_(device), programs_(programs) {}

  /// Throws Rejected, naming the argument and both sizes, if a struct that the step passes has another size in the
  /// kernel. A type whose size has agreed once is not asked about again, since that takes a build.
  void check(const BuiltProgram& program, const Signature& signature, const StepPlan& step,
             const std::vector<BufferPlan>& buffers);

 private:
  std::optional<std::uint64_t> size_in_source(const BuiltProgram& program, const std::string& type);

  const OpenDevice& device_;
  ProgramCache& programs_;
  std::set<std::pair<std::string, std::uint64_t>> agreed_;
};

}  // namespace cltune
