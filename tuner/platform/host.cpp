#include "platform/host.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <thread>

#include <cltune/error.hpp>

#include "platform/files.hpp"
#include "support/text.hpp"

namespace cltune {
namespace {

std::size_t count_cores() {
  cpu_set_t mask;
  std::size_t cores = sched_getaffinity(0, sizeof mask, &mask) == 0 ? static_cast<std::size_t>(CPU_COUNT(&mask))
                                                                    : std::thread::hardware_concurrency();
  std::size_t quota = 0;
  std::size_t period = 0;
  if (std::ifstream limit("/sys/fs/cgroup/cpu.max"); limit >> quota >> period && period > 0) {
    cores = std::min(cores, (quota + period - 1) / period);
  }
  return std::max<std::size_t>(cores, 1);
}

}  // namespace

std::size_t usable_cores() {
  static const std::size_t cores = count_cores();
  return cores;
}

std::optional<std::string> environment(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

std::vector<std::string> whole_environment() {
  std::vector<std::string> entries;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) entries.emplace_back(*entry);
  return entries;
}

void use_all_cores() {
  cpu_set_t all;
  std::memset(&all, 0xff, sizeof all);
  sched_setaffinity(0, sizeof all, &all);
}

std::optional<std::uint64_t> available_host_memory() {
  std::optional<std::uint64_t> available;
  std::ifstream table("/proc/meminfo");
  for (std::string word; table >> word;) {
    if (std::uint64_t kibibytes = 0; word == "MemAvailable:" && table >> kibibytes) available = kibibytes * 1024;
  }
  if (std::uint64_t limit = 0; std::ifstream("/sys/fs/cgroup/memory.max") >> limit) {
    available = std::min(available.value_or(limit), limit);
  }
  return available;
}

std::uint64_t last_level_cache_bytes(const std::string& cpu_folder) {
  std::map<int, std::map<std::string, std::uint64_t>> kibibytes;  // By level, and by the cores that share a cache.
  std::error_code ignored;
  for (const auto& core : std::filesystem::directory_iterator(cpu_folder, ignored)) {
    for (const auto& cache : std::filesystem::directory_iterator(core.path() / "cache", ignored)) {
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

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::optional<std::size_t> terminal_width() {
  if (isatty(STDERR_FILENO) == 0) return std::nullopt;
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::size_t output_width() {
  winsize size{};
  const std::size_t usual = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
  return std::max<std::size_t>(parse_number<std::size_t>(environment("COLUMNS").value_or("")).value_or(usual), 40);
}

void* library_function(const std::string& library, const char* name, bool global) {
  void* handle = dlopen(library.c_str(), global ? RTLD_NOW | RTLD_GLOBAL : RTLD_LAZY);
  if (handle == nullptr) throw DeviceError(dlerror());
  return dlsym(handle, name);
}

std::string own_binary() { return binary_that_holds(reinterpret_cast<void*>(&own_binary)); }

std::string binary_that_holds(void* function) {
  Dl_info info{};
  link_map* binary = nullptr;
  dladdr1(function, &info, reinterpret_cast<void**>(&binary), RTLD_DL_LINKMAP);
  return absolute_path(binary != nullptr && *binary->l_name != '\0' ? binary->l_name : "/proc/self/exe");
}

}  // namespace cltune
