#pragma once

#include <cstdint>

#include "array/element.hpp"
#include "base/files.hpp"

namespace cltune {

/// Scalars in memory that workers map through a file descriptor. Inputs and references are computed once, cross
/// between processes without a copy, and outlive any worker's crash.
class SharedArray {
 public:
  /// A new array of zeros. Throws InputError if the host cannot hold it.
  SharedArray(ScalarType type, std::size_t size);

  /// Maps another process's array.
  SharedArray(Descriptor descriptor, std::uint64_t id, ScalarType type, std::size_t size, bool writable);

  SharedArray(const SharedArray&) = delete;
  SharedArray& operator=(const SharedArray&) = delete;
  ~SharedArray();

  /// Tells this array from every other that its creator made.
  std::uint64_t id() const { return id_; }
  int descriptor() const { return descriptor_.get(); }
  std::size_t bytes() const { return view_.size * size_of(view_.type); }
  ArrayView view() const { return {view_.type, view_.data, view_.size}; }
  MutableArrayView mutable_view() { return view_; }

 private:
  void map(bool writable);

  Descriptor descriptor_;
  std::uint64_t id_;
  MutableArrayView view_;
};

/// The bytes of memory that this process could still take, if the system says.
std::optional<std::uint64_t> available_host_memory();

}  // namespace cltune
