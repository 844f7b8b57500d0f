#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/launch_plan.hpp"

namespace cltune {

/// The key under which a build is cached.
std::string program_key(const DeviceInfo& device, const std::string& source, const BuildOptions& options);

/// A bounded folder of checksummed entries that any number of processes may share. It never fails: an entry that is
/// missing, damaged or cannot be written is a miss.
class BinaryCache {
 public:
  static constexpr std::uint64_t default_capacity = std::uint64_t{256} << 20;

  /// An empty `folder` disables the cache.
  explicit BinaryCache(std::string folder, std::uint64_t capacity = default_capacity);

  /// Whether there is an entry, without verifying its checksum. `key` is a digest.
  bool has(const std::string& key) const;

  std::optional<std::string> load(const std::string& key) const;

  /// Stores an entry, and evicts the least recently used entries if the cache is over capacity.
  void store(const std::string& key, std::string_view bytes);

 private:
  std::string path_of(const std::string& key) const;
  void trim() const;

  std::string folder_;
  std::uint64_t capacity_;
  std::uint64_t stored_since_trim_;
};

}  // namespace cltune
