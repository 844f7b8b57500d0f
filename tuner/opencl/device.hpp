#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/job.hpp"
#include "core/outcome.hpp"

/// All that measuring asks of OpenCL, in a header that needs none of OpenCL's. A call throws Rejected for a fault that
/// it can name, and otherwise an exception that current_driver_error describes.
namespace cltune {

/// An OpenCL call that failed.
struct DriverError {
  enum class Kind { beyond_the_device, out_of_device_memory, out_of_host_memory, other };

  Kind kind = Kind::other;
  int code = 0;
  std::string text;  ///< "clEnqueueNDRangeKernel gave CL_OUT_OF_RESOURCES (-5)".
};

/// Describes the exception that is being handled. If OpenCL did not cause it, throws it on.
DriverError current_driver_error();

struct BuiltProgram;

/// An open device, with the programs and buffers that it keeps from one job to the next.
class Device {
 public:
  Device(DeviceAddress address, const DeviceSettings& settings);
  ~Device();

  const DeviceInfo& info() const;

  /// Text that is the same in every process that uses this piece of hardware, however each numbers its devices.
  std::string hardware_identity() const;

  /// Builds and allocates what flushing the caches needs, so that no launch's deadline pays for that.
  void prepare_flush();

  /// Builds a program, or finds it built, and sets `log`. With `for_others`, its binary is stored even where that is
  /// slow.
  std::shared_ptr<const BuiltProgram> build(const std::string& source, const std::string& options, bool for_others,
                                            std::string& log);

  /// Whether the context still takes commands. It does after a refusal, but not after a fault.
  bool still_works();

 private:
  friend class PreparedLaunch;
  struct State;
  std::unique_ptr<State> state_;
};

/// A buffer's contents, which the host can read for as long as this lives.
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

/// A plan on a device: its kernels checked against their arguments, and its buffers allocated and holding their inputs.
class PreparedLaunch {
 public:
  /// All arguments must outlive it. With `spare_copies`, initial contents that are restored often stay on the device.
  PreparedLaunch(Device& device, const BuiltProgram& program, const LaunchPlan& plan, const JobData& data,
                 bool spare_copies);
  ~PreparedLaunch();

  /// Fills each buffer that has no initial contents with poison_pattern(type, salt).
  void poison(std::uint32_t salt);

  /// Gives each buffer that kernels may change its initial contents again, and waits for that.
  void restore();

  /// Makes the next job upload its inputs afresh.
  void distrust_inputs();

  /// Runs the plan once, and returns the times of its commands. In a `first` launch, streamed inputs are copied back,
  /// and a CPU driver compiles: `on_state` is told when the kernels run (true), and when they wait for that (false).
  std::vector<TimelineEvent> launch(bool flush_caches, bool first, const std::function<void(bool)>& on_state);

  BufferContents contents(std::size_t buffer) const;

  /// One entry for each guarded block that the buffer has on the device.
  std::vector<GuardContents> guards(std::size_t buffer) const;

  /// Lets the device check large buffers itself, which saves copying them to the host. Call it before the first launch.
  void enable_device_checks();

  /// True only if the device has shown that an input is unchanged. False leaves the question to the host.
  bool surely_unchanged(std::size_t buffer) const;

  /// True only if the device has shown that an output passes its check. False leaves the question to the host.
  bool surely_matches(const CheckPlan& check, const SharedArray& expected) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace cltune
