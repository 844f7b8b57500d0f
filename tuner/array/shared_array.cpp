#include "array/shared_array.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <fstream>

#include <cltune/error.hpp>

#include "base/text.hpp"

namespace cltune {
namespace {

std::atomic<std::uint64_t> next_id{1};

[[noreturn]] void cannot_allocate(std::size_t bytes) {
  throw InputError(fmt::format("cannot allocate {} of host memory: {}; try a smaller problem",
                               format_bytes(static_cast<double>(bytes)), system_message()));
}

}  // namespace

SharedArray::SharedArray(ScalarType type, std::size_t size)
    : descriptor_(memfd_create("cltune-array", MFD_CLOEXEC)), id_(next_id++), view_{type, nullptr, size} {
  if (!descriptor_ || ftruncate(descriptor_.get(), static_cast<off_t>(bytes())) != 0) cannot_allocate(bytes());
  map(true);
}

SharedArray::SharedArray(Descriptor descriptor, std::uint64_t id, ScalarType type, std::size_t size, bool writable)
    : descriptor_(std::move(descriptor)), id_(id), view_{type, nullptr, size} {
  map(writable);
}

SharedArray::~SharedArray() {
  if (view_.data != nullptr) munmap(view_.data, bytes());
}

void SharedArray::map(bool writable) {
  if (bytes() == 0) return;
  void* start = mmap(nullptr, bytes(), PROT_READ | (writable ? PROT_WRITE : 0), MAP_SHARED, descriptor_.get(), 0);
  if (start == MAP_FAILED) cannot_allocate(bytes());  // NOLINT(performance-no-int-to-ptr)
  madvise(start, bytes(), MADV_HUGEPAGE);
  view_.data = start;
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

}  // namespace cltune
