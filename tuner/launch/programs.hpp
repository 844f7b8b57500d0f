#pragma once

#include <list>
#include <map>
#include <mutex>
#include <set>

#include "device/binary_cache.hpp"
#include "device/device.hpp"

namespace cltune {

/// One of a program's symbols.
struct ProgramVariable {
  DeviceMemory* memory = nullptr;
  std::uint64_t bytes = 0;
  Owned<DeviceMemory> initial;     ///< What the source gave it, once that is overwritten.
  std::uint64_t filled_bytes = 0;  ///< By the last launch.
};

struct BuiltProgram {
  std::string key;
  std::string source;
  BuildOptions options;
  Owned<DeviceProgram> handle;
  BuildProducts products;
  std::map<std::string, ProgramVariable> variables;
  std::map<std::string, Owned<DeviceKernel>> kernels;  ///< ProgramCache::kernel() adds to it, and to `facts`.
  /// By a kernel's name, and all that the device reads of the arguments: their kinds, and the sizes of local memory.
  std::map<std::pair<std::string, std::vector<std::uint64_t>>, KernelFacts> facts;
};

/// Builds each pair of source and options once. Recent programs stay in memory, and their binaries on disk. Threads may
/// share it.
class ProgramCache {
 public:
  ProgramCache(Device& device, const std::string& cache_folder) : device_(device), cache_(cache_folder) {}

  Device& device() const { return device_; }

  /// Throws Rejected if the build fails. With `for_others`, the binary is stored even on a driver where that is slow.
  std::shared_ptr<BuiltProgram> get(const std::string& source, const BuildOptions& options, bool for_others = false);

  /// A program's one kernel of that name, which all plans share. Sets the `facts` that hold with `arguments`.
  DeviceKernel* kernel(BuiltProgram& program, const std::string& name, std::span<const Argument> arguments,
                       KernelFacts& facts);

  /// Launches the program's probe_kernel, and returns the `bytes` that it fills.
  std::string probe(BuiltProgram& program, std::size_t bytes);

  /// The size of one of the source's types, if it is not `expected`. No query gives that size, so a small kernel that
  /// is added to the source asks the compiler. That takes a build, so a type that has agreed once is taken on trust. So
  /// is a type whose name the source cannot spell, such as a struct without a tag.
  std::optional<std::uint64_t> other_size_of(const BuiltProgram& program, const std::string& type,
                                             std::uint64_t expected);

  /// The compiled code: PTX, or whatever binary the driver gives.
  std::string code_of(const BuiltProgram& program);

  /// The next get() gives a program whose variables hold what the source gave them.
  void forget_state(const std::string& source, const BuildOptions& options);

  /// Forgets the failed builds and the sizes of types, which need not hold for another space.
  void forget_verdicts();

 private:
  bool load(BuiltProgram& program) const;

  Device& device_;
  BinaryCache cache_;
  std::recursive_mutex mutex_;
  std::list<std::shared_ptr<BuiltProgram>> recent_;  ///< Most recently used first.
  std::list<std::pair<std::string, Failure>> failed_;
  std::set<std::pair<std::string, std::uint64_t>> agreed_sizes_;
};

}  // namespace cltune
