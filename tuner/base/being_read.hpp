#pragma once

#include <string>

namespace cltune {

/// While it lives, this thread's errors never suggest `path` for a missing file. A file often names others after
/// itself, which would make it the nearest miss.
class BeingRead {
 public:
  explicit BeingRead(const std::string& path);
  BeingRead(const BeingRead&) = delete;
  BeingRead& operator=(const BeingRead&) = delete;
  ~BeingRead();
};

}  // namespace cltune
