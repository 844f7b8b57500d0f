#pragma once

#include <list>
#include <memory>
#include <string>
#include <vector>

#include "device/binary_cache.hpp"
#include "device/opencl.hpp"
#include "device/signature.hpp"

namespace cltune {

/// A built program.
struct Program {
  std::string key;
  cl::Program handle;
  std::vector<Signature> signatures;
  std::string log;
};

/// Builds each distinct source and options once: the recent ones stay in memory, and binaries on disk.
class Programs {
 public:
  Programs(const OpenDevice& device, const std::string& cache_folder) : device_(device), cache_(cache_folder) {}

  /// Throws Rejected if it does not build. With `for_others`, the binary is stored even where that is slow.
  std::shared_ptr<const Program> get(const std::string& source, const std::string& options, bool for_others = false);

 private:
  bool load(Program& program, const std::string& options) const;
  void compile(Program& program, const std::string& source, const std::string& options) const;
  void store(const Program& program);

  const OpenDevice& device_;
  BinaryCache cache_;
  std::list<std::shared_ptr<const Program>> recent_;  ///< The latest first.
  std::list<std::pair<std::string, Failure>> failed_;
};

}  // namespace cltune
