#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runners/workers/worker.hpp"

/// Runs a job in a worker of its own under a watcher, which sees every access to memory: Oclgrind, which simulates an
/// OpenCL device, or CUDA's compute-sanitizer. Their reports change no result of a driver's call, so they are read from
/// a log. A kernel cannot print there.
namespace cltune {

struct WatchReport {
  enum class Kind : std::uint8_t {
    invalid_access,
    write_write_race,  ///< Of different values. Two writes of the same value are not reported.
    read_write_race,
  };

  Kind kind = Kind::invalid_access;
  /// The write is of a literal, as to a flag, or one access is atomic, as in a loop around atomic_cmpxchg. In CUDA,
  /// both accesses are in one warp.
  bool looks_deliberate = false;
  std::string summary;  ///< "a write-write data race in global memory, at line 7 of count.cl".
  std::string text;     ///< As the watcher wrote it.
};

struct WatchedRun {
  /// A failure can be the watcher's own, since Oclgrind lacks many extensions.
  Outcome outcome;
  /// Those up to a time-out, to an instruction that could not be simulated, or to the end of the log.
  std::vector<WatchReport> reports;
  std::string machine_fault;  ///< If not empty, why the outcome says nothing about the kernel.
};

constexpr const char* watcher_name(Language language) {
  return language == Language::cuda ? "compute-sanitizer" : "Oclgrind";
}

/// The variable that holds the watcher's path, or "off".
constexpr const char* watcher_variable(Language language) {
  return language == Language::cuda ? "CLTUNE_SANITIZER" : "CLTUNE_OCLGRIND";
}

/// The path of the watcher: that of its variable, or else from the PATH or the CUDA toolkit. Nothing if there is none.
std::optional<std::string> find_watcher(Language language);

/// The most that a job's buffers may take.
inline constexpr std::uint64_t most_watched_bytes = 512 << 20;

enum class Watch : std::uint8_t {
  races_and_accesses,
  accesses,
  accesses_of_end_groups,  ///< Oclgrind runs only the first and the last workgroup, so the outputs are wrong.
};

/// The simulated device gets the limits of `device`. Both throw Interrupted.
WatchedRun run_under_oclgrind(const std::string& oclgrind, WorkerSettings settings, const DeviceInfo& device,
                              Watch watch, const Job& job, const JobData& data);

/// It finds races in shared memory only.
WatchedRun run_under_sanitizer(const std::string& sanitizer, const WorkerSettings& settings, const DeviceInfo& device,
                               Watch watch, const Job& job, const JobData& data);

/// Runs the job in a worker that `settings.launcher` starts. The result has no reports yet.
WatchedRun run_under_launcher(WorkerSettings settings, protocol::Open device, const Job& job, const JobData& data);

}  // namespace cltune
