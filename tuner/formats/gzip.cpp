#include "formats/gzip.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include <memory>

#include <cltune/error.hpp>

#include "base/files.hpp"
#include "base/text.hpp"

namespace cltune::formats {
namespace {

constexpr std::size_t max_bytes = std::size_t{1} << 30;
constexpr int gzip_window = 16 + MAX_WBITS;

bool is_gzip(std::string_view bytes) { return bytes.starts_with("\x1f\x8b"); }

std::string unpack(std::string& packed, const std::string& path) {
  z_stream stream{};
  if (inflateInit2(&stream, gzip_window) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> cleanup(&stream, inflateEnd);
  stream.next_in = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_in = static_cast<uInt>(packed.size());
  std::string bytes;
  for (std::string block(1 << 18, '\0');;) {
    stream.next_out = reinterpret_cast<Bytef*>(block.data());
    stream.avail_out = static_cast<uInt>(block.size());
    const int code = inflate(&stream, Z_NO_FLUSH);
    if (code != Z_OK && code != Z_STREAM_END) {
      throw InputError(fmt::format("{}: the gzip data is {}; fetch or pack the file again", path,
                                   code == Z_BUF_ERROR ? "cut short" : "damaged"));
    }
    bytes.append(block, 0, block.size() - stream.avail_out);
    if (bytes.size() > max_bytes) {
      throw InputError(
          fmt::format("{}: unpacked, the file is larger than the limit of {}", path, format_bytes(max_bytes)));
    }
    if (code != Z_STREAM_END) continue;
    // Packed files that were joined are one file.
    if (!is_gzip(std::string_view(packed).substr(packed.size() - stream.avail_in))) return bytes;
    inflateReset(&stream);
  }
}

}  // namespace

std::string read_maybe_gzipped(const std::string& path) {
  std::string bytes = read_bytes(path, max_bytes);
  return decode_text(is_gzip(bytes) ? unpack(bytes, path) : bytes);
}

}  // namespace cltune::formats
