#include "platform/shared_memory.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cltune/error.hpp>

#include "support/text.hpp"

namespace cltune {
namespace {

[[noreturn]] void cannot_allocate(std::size_t bytes) {
  throw InputError(fmt::format("cannot allocate {} of host memory: {}; try a smaller problem",
                               format_bytes(static_cast<double>(bytes)), system_message()));
}

Descriptor create(std::size_t bytes) {
  Descriptor memory(memfd_create("cltune-array", MFD_CLOEXEC));
  if (!memory || ftruncate(memory.get(), static_cast<off_t>(bytes)) != 0) cannot_allocate(bytes);
  return memory;
}

}  // namespace

SharedMemory::SharedMemory(std::size_t bytes) : SharedMemory(create(bytes), bytes, true) {}

SharedMemory::SharedMemory(Descriptor descriptor, std::size_t bytes, bool writable)
    : descriptor_(std::move(descriptor)), bytes_(bytes) {
  if (bytes == 0) return;
  void* start = mmap(nullptr, bytes, PROT_READ | (writable ? PROT_WRITE : 0), MAP_SHARED, descriptor_.get(), 0);
  if (start == MAP_FAILED) cannot_allocate(bytes);  // NOLINT(performance-no-int-to-ptr)
  madvise(start, bytes, MADV_HUGEPAGE);
  data_ = start;
}

SharedMemory::~SharedMemory() {
  if (data_ != nullptr) munmap(data_, bytes_);
}

}  // namespace cltune
