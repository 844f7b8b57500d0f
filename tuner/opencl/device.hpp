#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/job.hpp"
#include "core/outcome.hpp"
#include "opencl/signature.hpp"
#include "platform/sensors.hpp"

/// Everything that measuring needs from OpenCL, without OpenCL's headers. A call throws Rejected for a fault that it
/// can name; current_driver_error() describes any other OpenCL exception.
namespace cltune {

/// An OpenCL call that failed.
struct DriverError {
  enum class Kind { exceeds_device_limit, out_of_device_memory, out_of_host_memory, other };

  Kind kind = Kind::other;
  int code = 0;
  std::string text;  ///< "clEnqueueNDRangeKernel gave CL_OUT_OF_RESOURCES (-5)".
};

/// Describes the exception that is being handled, or rethrows it if OpenCL did not cause it.
DriverError current_driver_error();

struct BuiltProgram;

/// An open device, with the programs and buffers that it keeps from one job to the next.
class Device {
 public:
  Device(DeviceAddress address, const DeviceSettings& settings);
  ~Device();

  const DeviceInfo& info() const;

  /// Identifies this piece of hardware across processes, however each process numbers its devices.
  std::string hardware_identity() const;

  /// May be called on any thread.
  SensorAddress sensor_address() const;

  /// Tests whether the driver's profiling clock gives real times. If not, the host's clock times all later launches.
  bool check_profiling_clock();

  /// Builds and allocates what a cache flush needs, so that this work does not count against a launch's deadline.
  void prepare_flush();

  /// Builds the kernels that nearly every check on the device needs, while the first configurations are being built.
  void prepare_checks();

  /// Builds a program, or finds it in a cache, and sets `log`. With `for_others`, the binary is written to the binary
  /// cache even on a driver where that is slow.
  std::shared_ptr<const BuiltProgram> build(const std::string& source, const std::string& options, bool for_others,
                                            std::string& log);

  /// The program's signatures and, unless `probe_bytes` is 0, that many bytes from its probe_kernel.
  Inspection inspect(const BuiltProgram& program, std::size_t probe_bytes) const;

  /// Whether the context still accepts commands. A refused launch leaves it usable, but a device fault does not.
  bool still_works();

 private:
  friend class PreparedLaunch;
  struct State;
  std::unique_ptr<State> state_;
};

/// A buffer's contents, which the host can read for as long as this object lives.
struct BufferContents {
  ArrayView view;
  std::shared_ptr<const void> owner;
};

/// The guards before and after one block of device memory.
struct GuardContents {
  std::vector<std::uint64_t> words;  ///< The guard before the block, and then the one after it.
  std::uint64_t pattern = 0;         ///< What each scalar in them should hold.
  std::uint64_t guarded_bytes = 0;
};

/// What a launch is waiting for.
enum class LaunchState {
  preparing,  ///< cltune's own kernels.
  compiling,  ///< The driver says that the plan's kernel has not begun. This is reported again every 0.1 s.
  running,
};

/// Gives the commands of a launch that has loops to `run`, one at a time. `read` gives a buffer's contents after the
/// commands so far. Returns, for each buffer's name, the buffer that it stands for at the end.
using LoopWalk = std::function<std::vector<std::size_t>(const std::function<void(StepPlan)>& run,
                                                        const std::function<ArrayView(std::size_t)>& read)>;

/// A plan on a device: its kernels checked against their arguments, and its buffers allocated and holding their inputs.
class PreparedLaunch {
 public:
  /// All arguments must outlive this object. With `spare_copies`, reset() copies from a spare buffer on the device.
  /// A plan with loops needs `loops`.
  PreparedLaunch(Device& device, const BuiltProgram& program, const LaunchPlan& plan, const JobData& data,
                 bool spare_copies, LoopWalk loops = {});
  ~PreparedLaunch();

  /// Puts every buffer that kernels may change into its starting state, and waits for that: its initial contents, or
  /// else poison_pattern(type, salt).
  void reset(std::uint32_t salt);

  /// Makes the next job upload its inputs afresh.
  void invalidate_inputs();

  /// Runs the plan once, and returns the times of its commands. A `first` launch poisons local memory before each step,
  /// and copies streamed inputs back.
  std::vector<TimelineEvent> launch(bool flush_caches, bool first, const std::function<void(LaunchState)>& on_state);

  /// Runs the plan `count` times with as little as possible in between: only buffers that have initial contents are
  /// restored. Returns the mean time of a launch.
  double launch_back_to_back(std::size_t count);

  /// Whether the host's time for a launch is little more than the device's: it has no loop and no untimed step.
  bool is_all_timed() const;

  /// The contents of the buffer that a name stands for after the launch's swaps.
  BufferContents contents(std::size_t index) const;

  /// One entry for each guarded block that the buffer has on the device.
  std::vector<GuardContents> guards(std::size_t index) const;

  /// Lets the device check large buffers itself, which saves copying them to the host. Call it before the first launch.
  void enable_device_checks();

  /// True only if the device has shown that an input is unchanged. After false, the host must check.
  bool surely_unchanged(std::size_t buffer) const;

  /// An output's largest difference from `expected`, but only if the device has shown that it passes its check. After
  /// nothing, the host must check.
  std::optional<double> if_surely_matches(const CheckPlan& check, const SharedArray& expected) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace cltune
