#pragma once

#include <sys/types.h>

#include <atomic>
#include <optional>
#include <string>
#include <vector>

#include "platform/files.hpp"

namespace cltune {

/// How a process ended.
struct ProcessEnd {
  std::string text;        ///< "exit code 3" or "SIGSEGV (Segmentation fault)".
  bool known = true;       ///< False if this process ignores SIGCHLD, which makes the system discard the status.
  bool succeeded = false;  ///< Also true if the status is not known.
  bool by_the_system =
      false;  ///< Something else ended it, such as the out-of-memory killer, or it ran out of resources.
};

/// A child process that cannot outlive this object or the thread that started it. It has a process group of its own,
/// so Ctrl-C reaches only the parent. What it prints is kept for the parent, its standard input is empty, and
/// it starts with default signal handling.
class Process {
 public:
  /// Runs `arguments` without a shell, in `folder` unless that is empty. Throws std::system_error if it cannot start.
  /// It gets this process's environment, and `variables` ("NAME=value") of other names.
  explicit Process(const std::vector<std::string>& arguments, const std::string& folder = "", int channel = -1,
                   const std::vector<std::string>& variables = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  /// Whether it has ended. Does not wait.
  bool ended();

  /// Kills it with all that it started, without waiting.
  void kill();

  /// Waits for its end.
  ProcessEnd wait();

  /// What it printed since the last call; of a long text, both ends.
  std::string take_output();

 private:
  pid_t id_ = -1;
  Descriptor output_;
  std::optional<ProcessEnd> end_;
};

/// Prepares a process that was started with a channel for its life as a worker, and returns that channel. From here on,
/// a crash just after the system has refused memory, disk space or a descriptor shows as ProcessEnd::by_the_system.
Descriptor become_worker();

/// A driver built on LLVM replaces the worker's handler for abort() when it compiles. This puts the handler back.
void reclaim_abort_handler();

/// Makes the first SIGINT or SIGTERM raise `flag`; a second signal of the same kind ends the program at once. It also
/// undoes a parent's choice to ignore SIGCHLD. Only a program's main function should call it.
void take_over_signals(std::atomic<bool>& flag);

}  // namespace cltune
