#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <cltune/types.hpp>

#include "arrays/shared_array.hpp"
#include "core/launch_plan.hpp"

namespace cltune {

/// How a device measures, for a whole run.
struct DeviceSettings {
  CacheMode cache = CacheMode::cold;
  std::uint64_t guard_bytes = std::uint64_t{64} << 10;  ///< The size of the guard zone at each end of every buffer.
  std::string binary_cache;                             ///< The folder for program binaries; empty for none.

  /// Whether large buffers are first compared on the device. By default they are, unless the device is the host.
  std::optional<bool> compare_on_device;
  bool takes_turns = true;  ///< With other runs on the same hardware.
  /// The most unchecked memory behind a buffer, to catch a launch that runs far past it.
  std::uint64_t most_slack_bytes = 0;
  bool is_watched = false;  ///< A tool watches each access, which makes cltune's own kernels too slow to use.
};

enum class Task : std::uint8_t {
  screen,    ///< Verify one launch, take samples until the screening rule says to stop, and check the last.
  part,      ///< Time a plan that was cut, and check only the guards and the inputs. The last time counts.
  rehearse,  ///< The same beside other processes' rehearsals, only to fill the driver's cache with compiled code.
  verify,    ///< Verify one launch, on the host.
  provoke,   ///< Verify many launches, with a CPU driver's threads pinned to different cores.
  sample,    ///< Time one launch of a plan that was verified before, and check its outputs.
  control,   ///< Like `sample`, but take three samples unless the first takes about `best_ms`.
  energy,    ///< Launch a plan that was verified before again and again, and measure the energy of one launch.
  produce,   ///< Launch a reference's kernels, and copy the buffer `produced` out.
  launch,    ///< Launch once, check the guards, and copy each buffer that kernels may change over its initial contents.
  observe,   ///< Launch a plan that was verified before `least_samples` times, and read the card while it runs.
  compile,   ///< Launch nothing, and give the compiled code.
};

/// One piece of work for a device.
struct Job {
  Task task = Task::screen;
  std::string source;
  LaunchPlan plan;
  std::optional<double> best_ms;               ///< The time to beat, or for Task::control the time to expect.
  std::size_t produced = 0;                    ///< The buffer that Task::produce copies out.
  bool produces_a_part = false;                ///< The reference need not write all of that buffer.
  std::chrono::milliseconds energy_window{0};  ///< How long Task::energy measures.
  std::size_t least_samples = 0;               ///< Task::screen takes at least this many, however slow the launch is.

  /// Task::observe calls the VerifyFunction around each launch, and waits for it. The only word is "before_start",
  /// "after_start", "during" or "after_finish".
  bool tells_moments = false;

  bool may_be_cut = false;  ///< A part of the launch may stand in for Task::screen. See runners/launch_parts.hpp.
  std::optional<double> estimated_ms;  ///< With this, only a part that far outlasts `best_ms` by itself may stand in.
};

/// A function of the application that judges an output in place of a command. It gets the command's words without the
/// buffers, and the contents of those buffers in the order of the space. It returns why it refuses them, if it does.
using VerifyFunction = std::function<std::optional<std::string>(
    const std::vector<std::string>& words, const std::vector<std::shared_ptr<SharedArray>>& buffers)>;

inline constexpr std::string_view verify_function_prefix = "function:";

/// The last word if no kernel wrote the contents. The function must then refuse, and not throw, if it cannot judge
/// them.
inline constexpr std::string_view idle_output_word = "function:idle";

/// The host's arrays for one plan.
struct JobData {
  std::vector<std::shared_ptr<SharedArray>> initial;   ///< For each buffer; null where it has no fill.
  std::vector<std::shared_ptr<SharedArray>> expected;  ///< For each check; a single scalar if the check reduces.
  std::shared_ptr<SharedArray> produced;               ///< Where Task::produce writes.
  std::vector<std::uint64_t> live_arrays;              ///< The ids of the arrays that later jobs may use again.
  VerifyFunction verify_function;
};

/// All that a device needs to run a job.
struct JobWithData {
  Job job;
  JobData data;
};

/// How many configurations can be worked on at once.
struct Capacity {
  std::size_t configurations = 1;  ///< Enough to keep every builder and device busy.
  std::size_t devices = 1;
  std::size_t builders = 0;
  bool may_build_in_vain = false;  ///< Whether a build that is never measured delays nothing.
  std::size_t batch = 0;  ///< How many must be known ahead, for builds that are made in batches to fill the cores.
};

/// The capacity of one GPU that is served by `builders` build processes.
constexpr Capacity capacity_for(std::size_t builders) { return {builders + builders / 2 + 1, 1, builders, true}; }

}  // namespace cltune
