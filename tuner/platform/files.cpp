#include "platform/files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include <cltune/error.hpp>

#include "platform/host.hpp"
#include "support/text.hpp"

namespace cltune {
namespace {

namespace fs = std::filesystem;

std::vector<std::string>& being_read() {
  thread_local std::vector<std::string> paths;
  return paths;
}

Descriptor open_to_read(const std::string& path, int flags) {
  Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | flags));
  if (!file) cannot_read(path);
  return file;
}

}  // namespace

void cannot_read(const std::string& path) {
  if (errno != ENOENT) throw InputError(fmt::format("{}: cannot read the file: {}", path, system_message()));
  std::vector<std::string> neighbours;
  std::error_code ignored;
  const std::string folder = folder_of(path);
  for (const auto& entry : fs::directory_iterator(folder.empty() ? "." : folder, ignored)) {
    const auto is_entry = [&](const std::string& file) { return fs::equivalent(file, entry.path(), ignored); };
    if (std::none_of(being_read().begin(), being_read().end(), is_entry)) neighbours.push_back(entry.path().filename());
  }
  const std::string hint = did_you_mean(fs::path(path).filename().string(), neighbours);
  throw InputError(fmt::format("{}: no such file{}", path, hint.empty() ? "; check the path" : hint));
}

BeingRead::BeingRead(const std::string& path) { being_read().push_back(path); }

BeingRead::~BeingRead() { being_read().pop_back(); }

Descriptor::~Descriptor() {
  if (fd_ >= 0) close(fd_);
}

MappedFile::MappedFile(const std::string& path) {
  const Descriptor file = open_to_read(path, O_NONBLOCK);
  struct stat status {};
  if (fstat(file.get(), &status) != 0) cannot_read(path);
  if (!S_ISREG(status.st_mode)) throw InputError(fmt::format("{}: not a regular file", path));
  const auto size = static_cast<std::size_t>(status.st_size);
  if (size == 0) return;
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (start == MAP_FAILED) cannot_read(path);  // NOLINT(performance-no-int-to-ptr)
  bytes_ = {static_cast<const char*>(start), size};
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) munmap(const_cast<char*>(bytes_.data()), bytes_.size());
}

TemporaryFolder::TemporaryFolder() : TemporaryFolder(environment("TMPDIR").value_or("/tmp")) {}

TemporaryFolder::TemporaryFolder(const std::string& parent) : path_(parent + "/cltune-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) {
    throw InputError(fmt::format("{}: cannot create a temporary folder: {}; set TMPDIR to a writable folder",
                                 folder_of(path_), system_message()));
  }
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string read_bytes(const std::string& path, std::size_t max_bytes) {
  const Descriptor file = open_to_read(path, 0);
  std::string bytes;
  std::string block(1 << 16, '\0');
  while (const ssize_t got = read(file.get(), block.data(), block.size())) {
    if (got < 0) cannot_read(path);
    bytes.append(block, 0, static_cast<std::size_t>(got));
    if (bytes.size() > max_bytes) {
      throw InputError(fmt::format("{}: the file is larger than the limit of {}", path,
                                   format_bytes(static_cast<double>(max_bytes))));
    }
  }
  return bytes;
}

std::string read_text(const std::string& path, std::size_t max_bytes) {
  return decode_text(read_bytes(path, max_bytes), path);
}

void write_file(const std::string& path, std::string_view bytes) {
  const std::string partial = fmt::format("{}.{}.part", path, getpid());
  const auto fail = [&] {
    const std::string cause = system_message();
    unlink(partial.c_str());
    throw InputError(fmt::format("{}: cannot write the file: {}", path, cause));
  };
  const Descriptor file(open(partial.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file) fail();
  while (!bytes.empty()) {
    const ssize_t written = write(file.get(), bytes.data(), bytes.size());
    if (written < 0) fail();
    bytes.remove_prefix(static_cast<std::size_t>(written));
  }
  if (rename(partial.c_str(), path.c_str()) != 0) fail();
}

void create_private_files_only() { umask(S_IRWXG | S_IRWXO); }

bool is_file(const std::string& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

bool make_writable_folder(const std::string& folder) {
  std::error_code ignored;
  fs::create_directories(folder, ignored);
  return access(folder.c_str(), W_OK) == 0;
}

bool is_readable(const std::string& path) { return access(path.c_str(), R_OK) == 0; }

bool is_absent(const std::string& path) { return access(path.c_str(), F_OK) != 0 && errno == ENOENT; }

std::string folder_of(const std::string& path) { return fs::path(path).parent_path(); }

std::string path_from(const std::string& folder, const std::string& path) { return fs::path(folder) / path; }

std::string absolute_path(const std::string& path) {
  std::error_code error;
  const fs::path absolute = fs::absolute(path.empty() ? "." : path, error);
  const fs::path resolved = fs::weakly_canonical(absolute, error);
  return error ? absolute : resolved;
}

bool is_resource_error(int code) {
  return code == ENOMEM || code == ENOSPC || code == EDQUOT || code == EMFILE || code == ENFILE;
}

std::string system_message() { return std::generic_category().message(errno); }

}  // namespace cltune
