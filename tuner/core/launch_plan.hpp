#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "arrays/compare.hpp"
#include "arrays/element.hpp"
#include "core/device_info.hpp"
#include "support/keywords.hpp"

namespace cltune {

enum class Access : std::uint8_t { in, out, inout, scratch };

template <>
struct Keywords<Access> {
  static constexpr std::array names{"in", "out", "inout", "scratch"};
};

/// Where a buffer lives: in the device's memory, or in host memory that the device reaches (ALLOC_HOST_PTR).
enum class Memory : std::uint8_t { device, mapped };

template <>
struct Keywords<Memory> {
  static constexpr std::array names{"device", "mapped"};
};

/// The host's side of a streamed buffer.
enum class HostMemory : std::uint8_t { pinned, pageable };

template <>
struct Keywords<HostMemory> {
  static constexpr std::array names{"pinned", "pageable"};
};

/// How a streamed plan's commands are distributed over its queues.
enum class Schedule : std::uint8_t {
  phases,  ///< Copying in, executing and copying out each have their own queue.
  chunks,  ///< Each chunk stays on one queue, and the chunks take turns.
};

template <>
struct Keywords<Schedule> {
  static constexpr std::array names{"phases", "chunks"};
};

template <>
struct Keywords<Reduction> {
  static constexpr std::array names{"sum", "min", "max"};
};

struct BufferPlan {
  std::string name;
  ElementType type;
  std::uint64_t size = 0;  ///< In elements.
  Access access = Access::in;
  Memory memory = Memory::device;
  bool streamed = false;  ///< The buffer lives on the host and passes through the device a chunk at a time.

  std::uint64_t bytes() const { return size * type.bytes(); }
  std::uint64_t scalars() const { return size * type.slots(); }
  bool is_output() const { return access == Access::out || access == Access::inout; }
};

struct BufferArgument {
  std::size_t buffer = 0;
};

struct LocalArgument {
  std::uint64_t bytes = 0;
};

struct ValueArgument {
  ElementType type;
  std::string bytes;
};

using Argument = std::variant<BufferArgument, LocalArgument, ValueArgument>;

/// One kernel launch.
struct StepPlan {
  std::string kernel;
  std::vector<std::uint64_t> global;  ///< Work-items: a multiple of `local`.
  std::vector<std::uint64_t> local;   ///< Empty if the driver chooses.
  std::vector<Argument> arguments;
};

/// The steps that process the items [first, first + count). A plan that is not streamed is one chunk of one item.
struct ChunkPlan {
  std::uint64_t first = 0;
  std::uint64_t count = 1;
  std::vector<StepPlan> steps;
};

struct StreamPlan {
  std::uint64_t items = 0;
  std::uint32_t queues = 1;
  HostMemory host = HostMemory::pinned;
  Schedule schedule = Schedule::phases;

  /// How many chunks are on the device at once.
  std::size_t depth() const { return queues == 1 ? 1 : queues + 1; }
};

struct CheckPlan {
  std::size_t buffer = 0;
  std::optional<Reduction> reduce;
  Tolerance tolerance;
};

/// Everything that one configuration does for one problem, with all expressions evaluated.
struct LaunchPlan {
  std::string options;  ///< For clBuildProgram, macros included. Plans with equal options share a build.
  std::vector<BufferPlan> buffers;
  std::vector<ChunkPlan> chunks;
  std::optional<StreamPlan> stream;
  std::vector<CheckPlan> checks;
  bool requires_group_size = false;  ///< The source uses reqd_work_group_size.

  /// The bytes of `buffer` that a chunk of `items` items needs. A buffer that is not streamed is needed whole.
  std::uint64_t bytes_of(const BufferPlan& buffer, std::uint64_t items) const {
    return buffer.streamed ? buffer.bytes() / stream->items * items : buffer.bytes();
  }
};

/// A message that says why the plan's buffers do not fit the device, or nullopt if they fit.
std::optional<std::string> why_buffers_are_unfit(const LaunchPlan& plan, const DeviceLimits& limits);

/// A message that says why the device cannot run the plan, or nullopt if no cause shows before the build.
std::optional<std::string> why_unfit(const LaunchPlan& plan, const DeviceLimits& limits);

/// "64 x 4".
std::string format_sizes(const std::vector<std::uint64_t>& sizes);

}  // namespace cltune
