#pragma once

#include <string>

#include "arrays/element.hpp"
#include "platform/files.hpp"

namespace cltune {

/// A NumPy .npy file of booleans, integers or floats, in either byte order and either index order.
class NpyFile {
 public:
  /// Throws InputError, naming the file and the cause.
  explicit NpyFile(const std::string& path);

  ScalarType type() const { return type_; }

  /// The number of scalars.
  std::size_t size() const { return size_; }

  /// Converts the size() scalars into `out`, in C order. With `padded`, `out` has a padding slot after every three
  /// scalars. Floats are rounded. Throws InputError for a number that an integer type cannot hold.
  void read_into(MutableArrayView out, bool padded) const;

 private:
  void parse_header(std::string_view header);
  std::size_t stored_index(std::size_t index) const;

  std::string path_;
  MappedFile file_;
  std::string_view data_;
  ScalarType type_ = ScalarType::f32;
  bool big_endian_ = false;
  bool fortran_order_ = false;
  std::vector<std::size_t> shape_;
  std::size_t size_ = 1;
};

/// Writes `array` with the shape (elements,), or (elements, width) for vectors, leaving out a 3-vector's padding.
void write_npy(const std::string& path, ArrayView array, std::size_t width);

}  // namespace cltune
