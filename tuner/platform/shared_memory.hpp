#pragma once

#include <cstddef>

#include "platform/files.hpp"

namespace cltune {

/// Memory that other processes can map through a file descriptor. Throws InputError if the host cannot hold it.
class SharedMemory {
 public:
  /// New memory, full of zeros.
  explicit SharedMemory(std::size_t bytes);

  /// Maps another process's memory.
  SharedMemory(Descriptor descriptor, std::size_t bytes, bool writable);

  SharedMemory(const SharedMemory&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;
  ~SharedMemory();

  int descriptor() const { return descriptor_.get(); }
  void* data() const { return data_; }

 private:
  Descriptor descriptor_;
  std::size_t bytes_;
  void* data_ = nullptr;
};

}  // namespace cltune
