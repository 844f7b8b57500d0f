#include "arrays/npy.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <fstream>

#include <cltune/error.hpp>

#include "platform/parallel.hpp"
#include "support/text.hpp"

namespace cltune {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

// The text that follows `'key':` in the header's dictionary.
std::string_view field(std::string_view header, std::string_view key) {
  const std::size_t colon = header.find(':', header.rfind(key));
  return colon == std::string_view::npos ? "" : trim(header.substr(colon + 1));
}

// `write_data` writes what follows the header.
template <class WriteData>
void write_with_header(const std::string& path, const std::string& dtype, const std::string& shape,
                       WriteData write_data) {
  std::string header = fmt::format("{{'descr': {}, 'fortran_order': False, 'shape': ({}), }}", dtype, shape);
  // The data starts at a multiple of 64 bytes. Version 2 has room for a longer header.
  const std::size_t length_bytes = header.size() < 65000 ? 2 : 4;
  const std::size_t start = 8 + length_bytes;
  header.resize((start + header.size() + 64) / 64 * 64 - start - 1, ' ');
  const auto length = static_cast<std::uint32_t>(header.size() + 1);
  std::ofstream file(path, std::ios::binary);
  file << magic << static_cast<char>(length_bytes / 2) << '\0';
  file.write(reinterpret_cast<const char*>(&length), static_cast<std::streamsize>(length_bytes)) << header << '\n';
  write_data(file);
  if (!file.flush()) throw InputError(fmt::format("{}: cannot write the file: {}", path, system_message()));
}

}  // namespace

NpyFile::NpyFile(const std::string& path) : path_(path), file_(path) {
  const std::string_view bytes = file_.bytes();
  if (bytes.starts_with("PK")) {
    throw InputError(fmt::format("{}: this is a .npz archive; save the one array with numpy.save", path));
  }
  if (!bytes.starts_with(magic) || bytes.size() < 12) {
    throw InputError(fmt::format("{}: not a .npy file; save the array with numpy.save", path));
  }
  const std::size_t header_start = bytes[6] == 1 ? 10 : 12;
  std::uint32_t header_size = 0;
  std::memcpy(&header_size, &bytes[8], header_start - 8);
  if (header_size > bytes.size() - header_start) throw InputError(fmt::format("{}: the header is cut short", path));
  parse_header(bytes.substr(header_start, header_size));
  data_ = bytes.substr(header_start + header_size);
  const std::size_t stored = data_.size() / dtype_.layout.bytes * dtype_.layout.scalars.size();
  if (stored < size_) {
    throw InputError(fmt::format("{}: the file is cut short: it holds {} of its {} numbers", path, stored, size_));
  }
}

void NpyFile::parse_header(std::string_view header) {
  const std::string_view descr = field(header, "descr");
  const auto dtype = parse_npy_dtype(descr);
  if (!dtype) {
    throw InputError(
        fmt::format("{}: the dtype {} is not supported; save booleans, integers, floats or complex numbers", path_,
                    descr.substr(0, descr.starts_with('[') ? descr.rfind(']') + 1 : descr.find(','))));
  }
  dtype_ = *dtype;
  size_ = dtype_.layout.scalars.size();
  const std::string_view shape = field(header, "shape");
  const auto bad_shape = [&] { return InputError(fmt::format("{}: the header has no valid shape", path_)); };
  if (!shape.starts_with('(') || shape.find(')') == std::string_view::npos) throw bad_shape();
  for (const auto& piece : split(shape.substr(1, shape.find(')') - 1), ',')) {
    const std::string_view digits = trim(piece);
    if (digits.empty()) continue;
    std::size_t extent = 0;
    const bool parsed = std::from_chars(digits.begin(), digits.end(), extent).ec == std::errc{};
    if (!parsed || __builtin_mul_overflow(size_, extent, &size_)) throw bad_shape();
    shape_.push_back(extent);
  }
  fortran_order_ = shape_.size() > 1 && field(header, "fortran_order").starts_with("True");
}

std::size_t NpyFile::stored_index(std::size_t index) const {
  if (!fortran_order_) return index;
  std::size_t stored = 0;
  for (auto extent = shape_.rbegin(); extent != shape_.rend(); ++extent) {
    stored = stored * *extent + index % *extent;
    index /= *extent;
  }
  return stored;
}

void NpyFile::read_into(MutableArrayView out, bool padded) const {
  read_into(out, layout_of({out.type, static_cast<std::uint8_t>(padded ? 3 : 1)}));
}

void NpyFile::read_into(MutableArrayView out, const StructLayout& layout) const {
  const StructLayout& stored = dtype_.layout;
  const bool is_plain = layout.scalars.size() == 1 && layout == stored && !dtype_.big_endian.front() && !fortran_order_;
  auto* bytes = static_cast<char*>(out.data);
  parallel_for(size_, std::size_t{1} << 20, [&](std::size_t begin, std::size_t end) {
    if (is_plain) {
      std::memcpy(bytes + begin * stored.bytes, &data_[begin * stored.bytes], (end - begin) * stored.bytes);
      return;
    }
    for (std::size_t index = begin; index < end; ++index) {
      const std::size_t field = index % stored.scalars.size();
      const StructScalar& from = stored.scalars[field];
      const StructScalar& to = layout.scalars[index % layout.scalars.size()];
      std::array<char, sizeof(double)> copy{};
      const std::size_t size = size_of(from.type);
      data_.copy(copy.data(), size, stored_index(index / stored.scalars.size()) * stored.bytes + from.offset);
      if (dtype_.big_endian[field]) std::reverse(copy.begin(), copy.begin() + size);
      const long double number = load_scalar(from.type, copy.data());
      if (!store_scalar(to.type, bytes + index / layout.scalars.size() * layout.bytes + to.offset, number)) {
        throw InputError(fmt::format("{}: the number at index {} is {}, which a {} cannot hold", path_, index,
                                     static_cast<double>(number), name_of(to.type)));
      }
    }
  });
}

void write_npy(const std::string& path, ArrayView array, std::size_t width) {
  if (array.type == ScalarType::bf16) {  // NumPy has no such type, but a float holds it exactly.
    std::vector<float> floats(array.size);
    for (std::size_t k = 0; k < array.size; ++k) floats[k] = to_float(static_cast<const Bfloat16*>(array.data)[k]);
    return write_npy(path, {ScalarType::f32, floats.data(), floats.size()}, width);
  }
  const std::size_t scalar_bytes = size_of(array.type);
  const std::size_t elements = array.size / (width == 3 ? 4 : width);
  const std::string shape = fmt::format("{},{}", elements, width > 1 ? " " + std::to_string(width) : "");
  write_with_header(path, npy_dtype_of(array.type), shape, [&](std::ofstream& file) {
    const auto* data = static_cast<const char*>(array.data);
    if (width == 3) {
      for (std::size_t k = 0; k < elements; ++k) file.write(data + 4 * k * scalar_bytes, 3 * scalar_bytes);
    } else {
      file.write(data, static_cast<std::streamsize>(array.size * scalar_bytes));
    }
  });
}

void write_npy(const std::string& path, ArrayView structs, const StructLayout& layout) {
  write_with_header(path, npy_dtype_of(layout), fmt::format("{},", structs.size / layout.bytes),
                    [&](std::ofstream& file) {
                      file.write(static_cast<const char*>(structs.data), static_cast<std::streamsize>(structs.size));
                    });
}

}  // namespace cltune
