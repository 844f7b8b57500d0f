#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "base/files.hpp"

namespace cltune {

/// A child process that cannot outlive this object or the thread that started it. It has a process group of its own,
/// so Ctrl-C reaches only the parent. What it prints is kept for the parent, and its standard input is empty.
class Process {
 public:
  /// The descriptor under which a child finds `channel`.
  static constexpr int channel_descriptor = 3;

  /// Runs `arguments` without a shell, in `folder` unless that is empty. Throws std::system_error if it cannot start.
  /// It gets this process's environment, and `variables` ("NAME=value") of other names.
  explicit Process(const std::vector<std::string>& arguments, const std::string& folder = "", int channel = -1,
                   const std::vector<std::string>& variables = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t id() const { return id_; }

  /// Whether it has ended. Does not wait.
  bool ended();

  /// Kills it with all that it started, without waiting.
  void kill();

  /// Waits for its end, and returns "" after success, else "exit code 3" or "SIGSEGV (Segmentation fault)".
  std::string wait();

  /// What it printed since the last call; of a long text, both ends.
  std::string take_output();

 private:
  pid_t id_ = -1;
  Descriptor output_;
  std::optional<int> status_;
};

}  // namespace cltune
