#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace cltune {

/// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int fd) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor();

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

/// A regular file's bytes, mapped read-only. Throws InputError, naming the file, if it cannot be.
class MappedFile {
 public:
  explicit MappedFile(const std::string& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::string_view bytes() const { return bytes_; }

 private:
  std::string_view bytes_;
};

/// A new folder under the system's temporary folder, removed with its contents on destruction.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

/// While it lives, this thread's errors never suggest `path` for a missing file. A file often names others after
/// itself, which would make it the nearest miss.
class BeingRead {
 public:
  explicit BeingRead(const std::string& path);
  BeingRead(const BeingRead&) = delete;
  BeingRead& operator=(const BeingRead&) = delete;
  ~BeingRead();
};

/// Throws the InputError for a file that cannot be opened or read, from errno. A missing file gets a near miss.
[[noreturn]] void cannot_read(const std::string& path);

/// A file's bytes. Throws InputError if it cannot be read or holds more than `max_bytes`.
std::string read_bytes(const std::string& path, std::size_t max_bytes);

/// A text file as UTF-8 with "\n" line ends, whether it was saved with a byte order mark, as UTF-16 or with CRLF.
/// Throws InputError if it cannot be read or holds more than `max_bytes`.
std::string read_text(const std::string& path, std::size_t max_bytes);

/// Writes a whole file through a temporary neighbour, so that no reader ever sees a part. Throws InputError.
void write_file(const std::string& path, std::string_view bytes);

/// Whether `path` names a regular file.
bool is_file(const std::string& path);

/// Whether this process may create files in `folder`, which is made first if need be.
bool make_writable_folder(const std::string& folder);

/// Whether this process may read `path`. If not, errno says why.
bool is_readable(const std::string& path);

/// Whether nothing exists at `path`, as opposed to something that cannot be reached.
bool is_absent(const std::string& path);

/// The folder that holds `path`; "" for a bare file name.
std::string folder_of(const std::string& path);

/// `path` as seen from the current folder, given that it is relative to `folder`.
std::string path_from(const std::string& folder, const std::string& path);

/// `path` from the root, with symbolic links followed as far as it exists.
std::string absolute_path(const std::string& path);

/// Whether an errno value means that the machine has run out of memory, disk space or descriptors.
bool is_resource_error(int code);

/// The text for the current errno.
std::string system_message();

}  // namespace cltune
