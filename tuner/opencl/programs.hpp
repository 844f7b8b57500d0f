#pragma once

#include <list>
#include <memory>
#include <string>
#include <vector>

#include "opencl/binary_cache.hpp"
#include "opencl/bindings.hpp"
#include "opencl/signature.hpp"

namespace cltune {

/// A built program.
struct BuiltProgram {
  std::string key;
  cl::Program handle;
  std::vector<Signature> signatures;
  std::string log;
};

/// Builds each distinct source and options once: the recent ones stay in memory, and binaries on disk.
class ProgramCache {
 public:
  ProgramCache(const OpenDevice& device, const std::string& cache_folder) : device_(device), cache_(cache_folder) {}

  /// Throws Rejected if it does not build. With `for_others`, the binary is stored even where that is slow.
  std::shared_ptr<const BuiltProgram> get(const std::string& source, const std::string& options,
                                          bool for_others = false);

 private:
  bool load(BuiltProgram& program, const std::string& options) const;
  void compile(BuiltProgram& program, const std::string& source, const std::string& options) const;
  void store(const BuiltProgram& program);

  const OpenDevice& device_;
  BinaryCache cache_;
  std::list<std::shared_ptr<const BuiltProgram>> recent_;  ///< The latest first.
  std::list<std::pair<std::string, Failure>> failed_;
};

}  // namespace cltune
