#pragma once

#include <list>
#include <memory>
#include <mutex>

#include "cuda/driver.hpp"

namespace cltune::cuda {

/// What a DeviceKernel points to.
struct LoadedKernel {
  CUfunc_st* function = nullptr;
  std::size_t allowed_dynamic_bytes = 0;  ///< Of shared memory. More must be asked for before a launch.
  bool* is_in_a_graph = nullptr;          ///< Its program's. A graph may be replayed at any time, so that stays loaded.
};

using SharedStamp = std::shared_ptr<CUevent_st>;

/// The device seam on CUDA's driver interface. Its functions are in programs.cpp, memory.cpp and commands.cpp.
///
/// A DeviceMemory points to the memory itself, or for an image to a CUDA array, and a DeviceQueue is a stream.
class CudaDevice final : public Device {
 public:
  /// Without a context it only compiles: its programs and its queues are null. If `is_primary`, it takes over one
  /// reference to the context.
  CudaDevice(DeviceFacts facts, CUctx_st* context, bool is_primary)
      : Device(std::move(facts)), context_(context), is_primary_(is_primary) {}
  ~CudaDevice() override;

  Owned<DeviceProgram> build(const std::string& source, const BuildOptions& options, bool with_binary,
                             BuildProducts& products) override;
  Owned<DeviceProgram> load(const std::string& binary, const std::string& options) override;
  Owned<DeviceKernel> make_kernel(DeviceProgram* program, const std::string& name, std::span<const Argument> arguments,
                                  KernelFacts& facts) override;
  std::pair<DeviceMemory*, std::uint64_t> symbol(DeviceProgram* program, const std::string& name) override;

  std::optional<std::string> why_no_image(const BufferPlan& buffer) override;
  Owned<DeviceMemory> allocate(std::uint64_t bytes, Memory where, const BufferPlan* image) override;
  Owned<DeviceMemory> part_of(DeviceMemory* buffer, BufferPart part) override;
  std::shared_ptr<char> map(DeviceQueue* queue, DeviceMemory* buffer, std::uint64_t bytes, bool writable) override;
  std::optional<MemoryFacts> describe(DeviceMemory* memory, const BufferPlan& use) override;
  void fill(const Order& order, DeviceMemory* buffer, BufferPart part, std::string_view pattern) override;
  void copy(const Order& order, const CopyEnd& from, const CopyEnd& to, std::uint64_t bytes) override;

  OpenQueue open_queue(DeviceQueue* existing) override;
  void flush(DeviceQueue* queue, bool wait) override;
  void launch(const Order& order, DeviceKernel* kernel, std::span<const BoundArgument> arguments,
              const Grid& grid) override;
  void mark(const Order& order) override;
  EventStage stage_of(DeviceEvent* event, bool wait) override;
  EventTimes times_of(DeviceEvent* event) override;

 private:
  /// The texture and surface objects of one launch, which must last until its `end`.
  struct ImageObjects {
    std::vector<std::shared_ptr<const std::uint64_t>> handles;
    SharedStamp end;
  };

  int ordinal() const { return static_cast<int>(info().address.value().device); }

  /// Every command is enqueued between these two, in the context.
  static SharedStamp begin_command(const Order& order);
  static void end_command(const Order& order, SharedStamp start);

  CUctx_st* context_;
  bool is_primary_;
  std::list<ImageObjects> image_objects_;

  /// Page-locked memory for map(), which is kept since it is slow to get.
  std::shared_ptr<DeviceMemory> staging_;
  std::uint64_t staging_bytes_ = 0;

  /// CUDA gives only the time between two events, as a float. So times count from a recent event.
  std::mutex clock_mutex_;
  SharedStamp origin_;
  std::int64_t origin_ns_ = std::int64_t{1} << 60;
};

/// A texture object if there is a sampler or the image is an input, and otherwise a surface object. It must be made and
/// dropped in its context.
std::shared_ptr<const std::uint64_t> image_object(const BoundArgument& image, const SamplerArgument* sampler);

}  // namespace cltune::cuda
