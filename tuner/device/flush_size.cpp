#include "device/flush_size.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>

namespace cltune {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t mebibyte = std::uint64_t{1} << 20;

// Drivers report far less cache than there is: 4 MiB for an H200's 60 MB, the first level for an MI300's 256 MiB, and
// 512 KiB for any processor under Intel's CPU runtime.
std::uint64_t assumed_cache_bytes(const DeviceInfo& device, std::uint64_t host_cache_bytes) {
  if (device.type == DeviceType::cpu) return std::max(host_cache_bytes, 16 * mebibyte);
  return (device.vendor.starts_with("Advanced Micro Devices") ? 256 : 128) * mebibyte;
}

}  // namespace

std::uint64_t last_level_cache_bytes(const std::string& cpu_folder) {
  std::map<int, std::map<std::string, std::uint64_t>> kibibytes;  // By level, and by the cores that share a cache.
  std::error_code ignored;
  for (const auto& core : fs::directory_iterator(cpu_folder, ignored)) {
    for (const auto& cache : fs::directory_iterator(core.path() / "cache", ignored)) {
      int level = 0;
      std::string cores;
      std::uint64_t size = 0;
      if (std::ifstream(cache.path() / "level") >> level && std::ifstream(cache.path() / "shared_cpu_list") >> cores &&
          std::ifstream(cache.path() / "size") >> size) {
        kibibytes[level][cores] = size;
      }
    }
  }
  std::uint64_t total = 0;
  if (kibibytes.empty()) return total;
  for (const auto& cache : kibibytes.rbegin()->second) total += cache.second * 1024;
  return total;
}

std::uint64_t flush_bytes(const DeviceInfo& device, std::uint64_t host_cache_bytes) {
  const std::uint64_t wanted =
      2 * std::max(device.limits.global_mem_cache_size, assumed_cache_bytes(device, host_cache_bytes));
  const std::uint64_t room = std::min(device.limits.global_mem_size / 16, device.limits.max_mem_alloc_size);
  return std::max(std::min(wanted, room) / mebibyte, std::uint64_t{1}) * mebibyte;
}

}  // namespace cltune
