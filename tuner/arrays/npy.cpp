#include "arrays/npy.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <fstream>
#include <limits>

#include <cltune/error.hpp>

#include "platform/parallel.hpp"
#include "support/text.hpp"

namespace cltune {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::array<std::string_view, 11> type_codes{"i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"};

// The text that follows `'key':` in the header's dictionary.
std::string_view field(std::string_view header, std::string_view key) {
  const std::size_t colon = header.find(':', header.find(key));
  return colon == std::string_view::npos ? "" : trim(header.substr(colon + 1));
}

// long double holds every scalar of every type exactly.
template <class T>
long double load(const char* bytes, bool big_endian) {
  std::array<char, sizeof(T)> copy{};
  std::memcpy(copy.data(), bytes, sizeof(T));
  if (big_endian) std::reverse(copy.begin(), copy.end());
  T scalar{};
  std::memcpy(&scalar, copy.data(), sizeof(T));
  return static_cast<long double>(widened(scalar));
}

template <class T>
bool store(void* array, std::size_t index, long double number) {
  if constexpr (std::is_integral_v<T>) {
    using Limits = std::numeric_limits<T>;
    if (number != std::floor(number) || number < Limits::min() || number > Limits::max()) return false;
  }
  static_cast<T*>(array)[index] = narrowed<T>(number);
  return true;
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
  if (data_.size() / size_of(type_) < size_) {
    throw InputError(fmt::format("{}: the file is cut short: it holds {} of its {} numbers", path,
                                 data_.size() / size_of(type_), size_));
  }
}

void NpyFile::parse_header(std::string_view header) {
  const std::string_view descr = field(header, "descr");
  const std::string_view code = descr.size() > 4 && descr[4] == descr[0] ? descr.substr(2, 2) : "";
  const auto* known = std::find(type_codes.begin(), type_codes.end(), code == "b1" ? "u1" : code);
  if (known == type_codes.end()) {
    throw InputError(fmt::format("{}: the dtype {} is not supported; save booleans, integers or floats", path_,
                                 descr.substr(0, descr.find(','))));
  }
  type_ = static_cast<ScalarType>(known - type_codes.begin());
  big_endian_ = descr[1] == '>';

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
  const std::size_t stride = size_of(type_);
  const auto loader = visit_type(type_, []<class T>(T) { return &load<T>; });
  const auto storer = visit_type(out.type, []<class T>(T) { return &store<T>; });
  parallel_for(size_, std::size_t{1} << 20, [&](std::size_t begin, std::size_t end) {
    if (type_ == out.type && !big_endian_ && !fortran_order_ && !padded) {
      std::memcpy(static_cast<char*>(out.data) + begin * stride, &data_[begin * stride], (end - begin) * stride);
      return;
    }
    for (std::size_t index = begin; index < end; ++index) {
      const long double number = loader(&data_[stored_index(index) * stride], big_endian_);
      if (!storer(out.data, padded ? index / 3 * 4 + index % 3 : index, number)) {
        throw InputError(fmt::format("{}: the number at index {} is {}, which a {} cannot hold", path_, index,
                                     static_cast<double>(number), name_of(out.type)));
      }
    }
  });
}

void write_npy(const std::string& path, ArrayView array, std::size_t width) {
  const std::size_t scalar_bytes = size_of(array.type);
  const std::size_t elements = array.size / (width == 3 ? 4 : width);
  std::string header = fmt::format("{{'descr': '<{}', 'fortran_order': False, 'shape': ({},{}), }}",
                                   type_codes[static_cast<std::size_t>(array.type)], elements,
                                   width > 1 ? " " + std::to_string(width) : "");
  header.resize(117, ' ');  // With the ten bytes before it and the newline, the data starts at byte 128.
  std::ofstream file(path, std::ios::binary);
  file << magic << '\1' << '\0' << static_cast<char>(header.size() + 1) << '\0' << header << '\n';
  const auto* data = static_cast<const char*>(array.data);
  if (width == 3) {
    for (std::size_t k = 0; k < elements; ++k) file.write(data + 4 * k * scalar_bytes, 3 * scalar_bytes);
  } else {
    file.write(data, static_cast<std::streamsize>(array.size * scalar_bytes));
  }
  if (!file.flush()) throw InputError(fmt::format("{}: cannot write the file: {}", path, system_message()));
}

}  // namespace cltune
