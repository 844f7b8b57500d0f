#pragma once

#include <cltune/tuning_types.hpp>

#include "core/run_report.hpp"
#include "core/time_limits.hpp"
#include "support/diagnostic.hpp"

namespace cltune {

/// The options that every front end shares, and the front end itself.
struct RunOptions : TunerOptions {
  /// Notes and warnings go here. Only the tuner library has on_note and on_warning, which its audience calls.
  Audience audience;

  bool keeps_worker = false;    ///< The measuring worker waits a few seconds for this process's next run.
  bool whole_launches = false;  ///< No configuration is dismissed by a part of its launch.

  bool widens = false;             ///< A list at whose end the winner stands is extended, for as long as that gains.
  bool measures_ceilings = false;  ///< The device's ceilings are measured if the advice needs them, and lacks them.

  /// The caller wants only this problem, and its kernels often fail at others, which costs a worker each time. So only
  /// the winner has trials, and `force` repeats neither those nor a race check.
  bool trials_are_incidental = false;

  /// The most unchecked memory behind a buffer, to catch a launch that runs far past it.
  std::uint64_t most_slack_bytes = 0;

  /// A tuning with at most this many results has no finals, and its winner is the best of the screening.
  std::size_t most_results_without_finals = 0;

  TimeLimits time_limits() const { return {timeout, build_timeout}; }
};

}  // namespace cltune
