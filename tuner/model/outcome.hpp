#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <cltune/types.hpp>

#include "base/keywords.hpp"

namespace cltune {

template <>
struct Keywords<Status> {
  static constexpr std::array names{"ok",           "unfit",         "build_failed",   "launch_failed",
                                    "wrong_result", "out_of_bounds", "input_modified", "crashed",
                                    "timed_out"};
};

/// The stages that a configuration goes through.
enum class Phase : std::uint8_t { plan, build, setup, launch, verify };

template <>
struct Keywords<Phase> {
  static constexpr std::array names{"plan", "build", "setup", "launch", "verify"};
};

/// Why a configuration is bad.
struct Failure {
  Status status = Status::launch_failed;
  Phase phase = Phase::plan;
  std::string detail;       ///< The cause, for people. Its first line stands alone.
  std::optional<int> code;  ///< The OpenCL error code.
  std::string log;          ///< What the compiler or the dying worker printed.
};

/// One profiled command of a launch. Times count from the launch's first START.
struct TimelineEvent {
  std::string name;  ///< A kernel's name, or "write x" or "read y".
  std::uint32_t queue = 0;
  std::uint32_t chunk = 0;
  double start_ms = 0;
  double end_ms = 0;
};

/// What measuring a configuration gave: samples, or else a failure.
struct Outcome {
  std::optional<Failure> failure;
  std::vector<double> samples_ms;
  std::vector<TimelineEvent> timeline;  ///< Of the last launch.
  std::vector<std::string> checks;      ///< What was verified, for people.
  std::string build_log;
  double build_ms = 0;

  Status status() const { return failure ? failure->status : Status::ok; }
};

}  // namespace cltune
