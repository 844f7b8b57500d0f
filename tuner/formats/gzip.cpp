#include "formats/gzip.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include <filesystem>
#include <memory>

#include <cltune/error.hpp>

#include "platform/files.hpp"
#include "support/text.hpp"

namespace cltune::formats {

std::string read_maybe_gzipped(const std::string& path) {
  constexpr std::size_t max_bytes = std::size_t{1} << 30;
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> file(gzopen(path.c_str(), "rbe"), gzclose);
  if (!file) cannot_read(path);
  const auto require_at_most = [&](std::uintmax_t size) {
    if (size <= max_bytes) return;
    throw InputError(
        fmt::format("{}: the file's contents are larger than the limit of {}", path, format_bytes(max_bytes)));
  };
  if (is_file(path)) require_at_most(std::filesystem::file_size(path));
  std::string bytes;
  std::string block(1 << 18, '\0');
  for (int got = 0; (got = gzread(file.get(), block.data(), static_cast<unsigned>(block.size()))) > 0;) {
    require_at_most(bytes.size() + got);
    bytes.append(block, 0, got);
  }
  int code = Z_OK;
  gzerror(file.get(), &code);
  if (code == Z_ERRNO) cannot_read(path);
  if (code == Z_OK) return decode_text(std::move(bytes), path);
  throw InputError(fmt::format("{}: the gzip data is {}; fetch or pack the file again", path,
                               code == Z_BUF_ERROR ? "cut short" : "damaged"));
}

}  // namespace cltune::formats
