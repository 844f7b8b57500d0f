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
  std::string text;             ///< "exit code 3" or "SIGSEGV (Segmentation fault)".
  bool known = true;            ///< False if this process ignores SIGCHLD, which makes the system discard the status.
  bool succeeded = false;       ///< Also true if the status is not known.
  bool external_cause = false;  ///< Killed from outside, as by the out-of-memory killer, or out of resources.
  bool aborted = false;         ///< It called abort().
};

/// A child process that cannot outlive this object or the thread that started it. The child has its own process group,
/// so Ctrl-C reaches only the parent. Its output is captured, its standard input is empty, and it starts with default
/// signal handling. It gets no descriptor of this process but the channel.
class Process {
 public:
  /// Runs `arguments` without a shell, in `folder` unless that is empty. Throws std::system_error if the child cannot
  /// start. The child inherits this process's environment, with `variables` ("NAME=value") added or replaced.
  explicit Process(const std::vector<std::string>& arguments, const std::string& folder = "", int channel = -1,
                   const std::vector<std::string>& variables = {}, bool outlives_parent = false);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t id() const { return id_; }

  /// Whether the child has ended. Does not wait.
  bool ended();

  /// Sends the child what Ctrl-C would.
  void interrupt();

  /// Kills the child's whole process group, without waiting.
  void kill();

  /// The same, and nothing waits for the child afterwards, so it stays a zombie until this process ends.
  void abandon();

  /// Waits for the child to end.
  ProcessEnd wait();

  /// Frees the memory of what take_output() would leave out. Call it now and then while the child runs.
  void limit_output() const;

  /// What the child printed since the last call. The middle of a long text is left out.
  std::string take_output();

 private:
  pid_t id_ = -1;
  Descriptor output_;
  std::optional<ProcessEnd> end_;
};

/// Remembers which process made it, so that a child of fork() can tell that an object's threads are not its own.
class ProcessOfOrigin {
 public:
  ProcessOfOrigin();

  bool is_this_process() const;

 private:
  pid_t id_;
};

/// If this process is killed while the object lives, a small helper process removes `folder`, and kills all that the
/// watched child has started. Both functions throw std::system_error.
class CleanUpAfterKill {
 public:
  explicit CleanUpAfterKill(const std::string& folder);

  void watch(const Process& child) const;

 private:
  Descriptor read_end_;  ///< Kept open, so that writing cannot raise SIGPIPE.
  Descriptor write_end_;
  std::optional<Process> shell_;  ///< Declared last, so that it is ended before the pipe closes.
};

/// Runs a program as a shell would, with this process's terminal and files, and with `variables` ("NAME=value") in
/// place of any inherited ones of those names. Meanwhile Ctrl-C, SIGTERM and SIGHUP are for the program
/// alone. Returns its exit code, or 128 plus the signal that ended it. Throws std::system_error if it cannot
/// start.
int run_in_foreground(const std::vector<std::string>& arguments, const std::vector<std::string>& variables);

/// Sets up a process that was started with a channel as a worker, and returns that channel. Afterwards, a crash that
/// follows a failure to get memory, disk space or a descriptor is reported as ProcessEnd::external_cause.
Descriptor become_worker();

/// A driver built on LLVM replaces the worker's handler for abort() when it compiles. This puts the handler back.
void reclaim_abort_handler();

/// Makes the first SIGINT, SIGTERM or SIGHUP set `flag`; another of the same kind, half a second or more later, ends
/// the program at once. Also restores SIGCHLD if the parent ignored it. Only a program's main function should call
/// this.
void take_over_signals(std::atomic<bool>& flag);

}  // namespace cltune
