#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/launch_plan.hpp"
#include "core/outcome.hpp"
#include "device/driver_words.hpp"
#include "device/occupancy.hpp"
#include "device/signature.hpp"
#include "platform/sensors.hpp"

/// The seam between cltune and a device's own API. opencl/ and cuda/ implement it, and nothing above it makes a
/// driver's call.
///
/// Each function is one or a few calls of the driver, and decides nothing. Checks, caches, guards, poison, scratch
/// memory and streams are policy, which launch/, worker/ and the runtime library write once on top of these functions.
/// A function throws Rejected for a fault of the configuration that it can name, and DriverError for any other refusal.
namespace cltune {

/// A pointer to one of these is the implementation's own handle, so it costs nothing to pass. They are never defined.
struct DeviceProgram;
struct DeviceKernel;
struct DeviceMemory;
struct DeviceQueue;
struct DeviceEvent;

template <class Object>
struct Release {
  void (*function)(Object*) = nullptr;
  void operator()(Object* object) const { function(object); }
};

/// One reference to a driver's object. It may be given up while commands that use the object are still in a queue.
template <class Object>
using Owned = std::unique_ptr<Object, Release<Object>>;

/// A call that the driver refused.
struct DriverError {
  enum class Kind { exceeds_device_limit, out_of_device_memory, out_of_host_memory, other };

  Kind kind = Kind::other;
  int code = 0;
  std::string text;  ///< "clEnqueueNDRangeKernel gave CL_OUT_OF_RESOURCES (-5)".
};

/// The usable devices, and the reasons why any others are missing.
struct Discovery {
  std::vector<DeviceInfo> devices;    ///< In the loader's order.
  std::vector<std::string> problems;  ///< A sentence for each driver, platform or device that cannot be used.

  /// For each device, the driver's "platform_version", "device_version" and "opencl_c_version".
  std::vector<std::map<std::string, std::string>> versions;
};

inline constexpr const char* missing_cuda_driver =
    "libcuda.so.1 cannot be loaded. It comes with NVIDIA's driver (sudo apt install nvidia-driver); a container gets "
    "it "
    "with --gpus all";

/// What is known of an open device.
struct DeviceFacts {
  DeviceInfo info;
  std::uint64_t part_alignment = 1;  ///< A part of a buffer starts at a multiple of this many bytes.
  std::string hardware_identity;     ///< The same in every process, however each numbers its devices.
  SensorAddress sensors;

  /// An event's times come from commands of its own, before and after the timed one. Those take time themselves, and
  /// the first does not wait for the host to enqueue what follows it.
  bool events_are_commands = false;
  std::optional<Multiprocessor> multiprocessor;
};

inline constexpr std::size_t max_log_bytes = 1 << 16;

/// What a build gives besides the program. The binary cache stores it.
struct BuildProducts {
  std::string binary;  ///< Empty unless it was asked for.
  std::vector<Signature> signatures;
  std::vector<Declaration>
      symbols;  ///< Each of the options' symbols that the source has, as a pointer to its elements.
  std::string log;
  std::map<std::string, AssemblerReport> reports;  ///< By the names of the signatures.
  std::string readable_code;                       ///< Set with the binary, if that is not the text to show.
  bool may_keep_state = false;                     ///< It has variables in the device's memory, which outlast a launch.
};

struct KernelFacts {
  std::uint32_t argument_count = 0;
  std::uint64_t local_bytes = 0;
  std::uint64_t advised_group_size = 0;       ///< Some drivers launch far larger groups, and others refuse them.
  std::vector<std::uint64_t> required_local;  ///< The three sizes of reqd_work_group_size, or none.
  bool refuses_larger_groups = false;
  std::optional<std::int64_t> registers;
  std::optional<std::int64_t> private_bytes;
};

struct MemoryFacts {
  std::uint64_t bytes = 0;
  bool kernels_may_read = true;
  bool kernels_may_write = true;
  std::optional<ImagePlan> image;
  std::optional<ElementType> pixel;  ///< Absent also for an image whose format no space can describe.
};

/// A queue, with what a launch must know of it.
struct OpenQueue {
  Owned<DeviceQueue> handle;
  bool is_in_order = true;
  bool profiles = true;  ///< Its events have times.
};

/// Where a command goes, and when it may run.
struct Order {
  DeviceQueue* queue = nullptr;
  std::span<DeviceEvent* const> after;
  Owned<DeviceEvent>* event = nullptr;  ///< If not null, it gets the command's event.
  bool blocks = false;                  ///< A copy to or from the host returns only when it has ended.
};

/// One end of a copy: a place in a buffer, a whole image, or a place in the host's memory.
struct CopyEnd {
  DeviceMemory* memory = nullptr;
  std::uint64_t offset = 0;
  const ImagePlan* image = nullptr;
  void* host = nullptr;
};

/// The host's memory as an end of a copy. The caller answers for not making constant data the destination.
inline CopyEnd on_host(const void* data) { return {.host = const_cast<void*>(data)}; }

/// A kernel's argument, as the driver takes it.
struct BoundArgument {
  enum class Kind : std::uint8_t { memory, value, local, sampler };

  Kind kind;
  const void* data;         ///< The DeviceMemory, the value's bytes, null, or the SamplerArgument.
  std::size_t bytes;        ///< Of a value, or of local memory.
  const BufferPlan* image;  ///< Set if the memory is an image.
};

/// The work-items of a kernel call.
struct Grid {
  std::uint32_t dimensions = 1;
  std::array<std::size_t, 3> global{};
  std::array<std::size_t, 3> local{};  ///< Zeros if the driver chooses.

  std::uint64_t group_size() const {
    return local[0] * (dimensions > 1 ? local[1] : 1) * (dimensions > 2 ? local[2] : 1);
  }
};

enum class EventStage : std::uint8_t { waiting, running, ended };

/// A command's start and end by the device's clock, in nanoseconds.
struct EventTimes {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
};

/// An open device. Threads may share it, but must take turns at launching one kernel, or kernels that take samplers.
class Device {
 public:
  explicit Device(DeviceFacts facts) : facts_(std::move(facts)) {}
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  const DeviceFacts& facts() const { return facts_; }
  const DeviceInfo& info() const { return facts_.info; }

  /// Compiles a source, and sets `products`. Throws std::system_error if the compiler lacked memory or disk space.
  virtual Owned<DeviceProgram> build(const std::string& source, const BuildOptions& options, bool with_binary,
                                     BuildProducts& products) = 0;

  /// The program of a binary that build() gave for the same options.
  virtual Owned<DeviceProgram> load(const std::string& binary, const std::string& options) = 0;

  /// Makes a kernel, and sets the `facts` that hold when it gets the local memory among `arguments`.
  virtual Owned<DeviceKernel> make_kernel(DeviceProgram* program, const std::string& name,
                                          std::span<const Argument> arguments, KernelFacts& facts) = 0;

  /// The memory of one of BuildProducts::symbols, which lives as long as the program, and its size in bytes.
  virtual std::pair<DeviceMemory*, std::uint64_t> symbol(DeviceProgram* program, const std::string& name) = 0;

  /// Why the device cannot hold a buffer that is an image, if it cannot.
  virtual std::optional<std::string> why_no_image(const BufferPlan& buffer) = 0;

  /// A buffer of `bytes`, or the image if `image` is not null.
  virtual Owned<DeviceMemory> allocate(std::uint64_t bytes, Memory where, const BufferPlan* image) = 0;

  /// A part of a buffer, as a buffer. `buffer` may be a part itself.
  virtual Owned<DeviceMemory> part_of(DeviceMemory* buffer, BufferPart part) = 0;

  /// Lets the host read, or also write, a buffer's first `bytes` while the result lives. `queue` must outlive it.
  virtual std::shared_ptr<char> map(DeviceQueue* queue, DeviceMemory* buffer, std::uint64_t bytes, bool writable) = 0;

  /// Nothing if `memory` is null, or if the driver does not know it. It was given for the buffer `use`.
  virtual std::optional<MemoryFacts> describe(DeviceMemory* memory, const BufferPlan& use) = 0;

  /// A new queue that is in order and profiles, or else a reference to the application's `existing` one. Throws
  /// InputError if that belongs to another device or context.
  virtual OpenQueue open_queue(DeviceQueue* existing) = 0;

  /// Hands a queue's commands to the device, as another queue needs before it waits for one. With `wait`, it returns
  /// when all have ended.
  virtual void flush(DeviceQueue* queue, bool wait) = 0;

  /// Repeats `pattern` over a part of a buffer.
  virtual void fill(const Order& order, DeviceMemory* buffer, BufferPart part, std::string_view pattern) = 0;

  /// Copies within the device, or between a buffer and the host.
  virtual void copy(const Order& order, const CopyEnd& from, const CopyEnd& to, std::uint64_t bytes) = 0;

  virtual void launch(const Order& order, DeviceKernel* kernel, std::span<const BoundArgument> arguments,
                      const Grid& grid) = 0;

  /// Enqueues a command that does nothing, for the sake of its order.
  virtual void mark(const Order& order) = 0;

  /// How far a command has got, or with `wait` its end. Throws DriverError if the command has failed.
  virtual EventStage stage_of(DeviceEvent* event, bool wait) = 0;

  /// The times of a command that has ended. Zeros if the driver keeps none.
  virtual EventTimes times_of(DeviceEvent* event) = 0;

 private:
  DeviceFacts facts_;
};

}  // namespace cltune
