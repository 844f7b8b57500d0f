#pragma once

#include <list>
#include <memory>
#include <string>
#include <vector>

#include "opencl/binary_cache.hpp"
#include "opencl/bindings.hpp"
#include "opencl/signature.hpp"

namespace cltune {

struct BuiltProgram {
  std::string key;
  cl::Program handle;
  std::vector<Signature> signatures;
  std::string log;
  bool mentions_local_memory = false;  ///< Some drivers leave declared arrays out of what they report for a kernel.
  std::string source;
  std::string options;
};

/// Throws Rejected if the program has no such kernel.
const Signature& find_signature(const BuiltProgram& program, const std::string& kernel);

/// Launches the program's probe_kernel, and returns the `bytes` that it fills.
std::string run_probe(const OpenDevice& device, const BuiltProgram& program, std::size_t bytes);

/// Builds each pair of source and options once. Recent programs stay in memory, and their binaries on disk.
class ProgramCache {
 public:
  ProgramCache(const OpenDevice& device, const std::string& cache_folder) : device_(device), cache_(cache_folder) {}

  /// Throws Rejected if the build fails. With `for_others`, the binary is stored even on a driver where that is slow.
  std::shared_ptr<const BuiltProgram> get(const std::string& source, const std::string& options,
                                          bool for_others = false);

 private:
  bool load(BuiltProgram& program, const std::string& options) const;
  void compile(BuiltProgram& program, const std::string& source, const std::string& options) const;
  void store(const BuiltProgram& program);

  const OpenDevice& device_;
  BinaryCache cache_;
  std::list<std::shared_ptr<const BuiltProgram>> recent_;  ///< Most recently used first.
  std::list<std::pair<std::string, Failure>> failed_;
};

}  // namespace cltune
