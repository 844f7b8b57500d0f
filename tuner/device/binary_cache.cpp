#include "device/binary_cache.hpp"

#include <algorithm>
#include <filesystem>
#include <vector>

#include <cltune/error.hpp>

#include "platform/files.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"

namespace cltune {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view suffix = ".clbin";
constexpr std::size_t checksum_size = 32;

// Listing the folder is slower than a store, so a process trims only after storing capacity / trim_share bytes.
constexpr std::uint64_t trim_share = 64;

// Changes whenever the layout of a program's entry does.
constexpr std::string_view entry_format = "7";

// A key is a digest. The name of a temporary file goes on after the suffix.
bool is_entry_name(std::string_view name) {
  return name.find_first_not_of("0123456789abcdef") == checksum_size && name.substr(checksum_size).starts_with(suffix);
}

}  // namespace

std::string program_key(const DeviceInfo& device, const std::string& source, const BuildOptions& options) {
  return Fingerprint()
      .add(entry_format)
      .add(describe(device))
      .add(source)
      .add(options.text)
      .add(join(options.kernels, "\n"))
      .add(join(options.symbols, "\n"))
      .digest();
}

BinaryCache::BinaryCache(std::string folder, std::uint64_t capacity)
    : folder_(std::move(folder)), capacity_(capacity), stored_since_trim_(capacity) {}

std::string BinaryCache::path_of(const std::string& key) const { return path_from(folder_, key + std::string(suffix)); }

bool BinaryCache::has(const std::string& key) const {
  return !folder_.empty() && is_file(path_of(key)) && is_readable(path_of(key));
}

std::optional<std::string> BinaryCache::load(const std::string& key) const {
  if (!has(key)) return std::nullopt;
  try {
    const MappedFile file(path_of(key));
    const std::string_view bytes = file.bytes().substr(std::min(checksum_size, file.bytes().size()));
    // A driver may abort on a truncated binary, so verify the checksum first.
    if (!file.bytes().starts_with(digest(bytes))) return std::nullopt;
    std::error_code ignored;
    fs::last_write_time(path_of(key), fs::file_time_type::clock::now(), ignored);
    return std::string(bytes);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

void BinaryCache::store(const std::string& key, std::string_view bytes) {
  if (folder_.empty()) return;
  std::error_code ignored;
  fs::create_directories(folder_, ignored);
  try {
    write_file(path_of(key), digest(bytes).append(bytes), Readers::owner);  // A binary may hold its source.
  } catch (const InputError&) {
    return;
  }
  stored_since_trim_ += bytes.size();
  if (stored_since_trim_ < capacity_ / trim_share) return;
  stored_since_trim_ = 0;
  trim();
}

void BinaryCache::trim() const {
  struct Entry {
    fs::file_time_type used;
    std::uintmax_t size;
    fs::path path;
  };
  std::vector<Entry> entries;
  std::error_code error;
  for (fs::directory_iterator file(folder_, error), end; !error && file != end; file.increment(error)) {
    // Count the temporary files that a killed writer left too, but no file that cltune did not write.
    if (!is_entry_name(file->path().filename().string())) continue;
    std::error_code gone;
    Entry entry{file->last_write_time(gone), file->file_size(gone), file->path()};
    if (!gone) entries.push_back(std::move(entry));
  }
  std::sort(entries.begin(), entries.end(), [](const auto& a, const auto& b) { return a.used > b.used; });
  std::uintmax_t total = 0;
  for (const auto& entry : entries) {
    total += entry.size;
    if (total > capacity_) fs::remove(entry.path, error);
  }
}

}  // namespace cltune
