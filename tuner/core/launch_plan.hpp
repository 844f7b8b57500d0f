#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <cltune/types.hpp>

#include "arrays/compare.hpp"
#include "arrays/struct_layout.hpp"
#include "core/device_info.hpp"
#include "support/keywords.hpp"

namespace cltune {

enum class Access : std::uint8_t { in, out, inout, scratch };

template <>
struct Keywords<Access> {
  static constexpr std::array names{"in", "out", "inout", "scratch"};
};

/// Where a buffer lives: in the device's memory, or in host memory that the device reaches (ALLOC_HOST_PTR,
/// cuMemHostAlloc).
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

/// What a sampler does with coordinates outside the image.
enum class Addressing : std::uint8_t { none, clamp_to_edge, clamp, repeat, mirrored_repeat };

template <>
struct Keywords<Addressing> {
  static constexpr std::array names{"none", "clamp_to_edge", "clamp", "repeat", "mirrored_repeat"};
};

enum class Filtering : std::uint8_t { nearest, linear };

template <>
struct Keywords<Filtering> {
  static constexpr std::array names{"nearest", "linear"};
};

struct ImagePlan {
  std::vector<std::uint64_t> extents;
  bool normalized = false;

  bool operator==(const ImagePlan&) const = default;
};

struct BufferPlan {
  std::string name;
  ElementType type;
  std::uint64_t size = 0;  ///< In elements.
  Access access = Access::in;
  Memory memory = Memory::device;
  bool streamed = false;  ///< The buffer lives on the host and passes through the device a chunk at a time.
  std::optional<ImagePlan> image;
  std::optional<StructLayout> structs;  ///< If set, `type` is uchar and `size` counts bytes.
  bool is_symbol = false;               ///< Kernels see it as CUDA's __constant__ or __device__ variable of that name.

  std::uint64_t bytes() const { return size * type.bytes(); }
  std::uint64_t scalars() const { return size * type.slots(); }
  /// The layout of one element, be it a scalar, a vector or a struct.
  StructLayout element_layout() const { return structs ? *structs : layout_of(type); }
  std::uint64_t elements() const { return structs ? size / structs->bytes : size; }
  std::string type_name() const { return structs ? "struct" : name_of(type); }
  bool is_output() const { return access == Access::out || access == Access::inout; }
};

/// The bytes of a buffer that are passed as a sub-buffer.
struct BufferPart {
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
};

struct BufferArgument {
  std::size_t buffer = 0;
  std::optional<BufferPart> part;
};

struct LocalArgument {
  std::uint64_t bytes = 0;
};

struct ValueArgument {
  ElementType type;
  std::string bytes;
  bool is_constant = true;  ///< It depends on no size, parameter or loop.
};

struct SamplerArgument {
  Addressing address = Addressing::clamp_to_edge;
  Filtering filter = Filtering::nearest;
  bool normalized = false;
};

struct StructArgument {
  std::string bytes;
};

using Argument = std::variant<BufferArgument, LocalArgument, ValueArgument, SamplerArgument, StructArgument>;

/// The bytes of a value or a struct. Null for any other argument.
inline const std::string* value_bytes(const Argument& argument) {
  if (const auto* value = std::get_if<ValueArgument>(&argument)) return &value->bytes;
  const auto* fields = std::get_if<StructArgument>(&argument);
  return fields != nullptr ? &fields->bytes : nullptr;
}

enum class StepKind : std::uint8_t {
  kernel,
  fill,  ///< Its arguments are a buffer and a value.
  copy,  ///< Its arguments are the source and the destination.
};

/// One command of a launch.
struct StepPlan {
  std::string kernel;                 ///< For another kind of step, a label such as "copy a to b".
  std::vector<std::uint64_t> global;  ///< Work-items: a multiple of `local`.
  std::vector<std::uint64_t> local;   ///< Empty if the driver chooses.
  std::vector<Argument> arguments;
  StepKind kind = StepKind::kernel;
  bool timed = true;
  std::optional<double> passes = 1;  ///< How often the loops around it run, or nothing if that depends on the data.
};

/// The steps that process the items [first, first + count). A plan that is not streamed is one chunk of one item.
struct ChunkPlan {
  std::uint64_t first = 0;
  std::uint64_t count = 1;
  std::vector<StepPlan> steps;  ///< Of a loop, only those of its first pass.
};

struct StreamPlan {
  std::uint64_t items = 0;
  std::uint32_t queues = 1;
  HostMemory host = HostMemory::pinned;
  Schedule schedule = Schedule::phases;

  /// How many chunks are on the device at once.
  std::size_t depth() const { return queues == 1 ? 1 : queues + 1; }
};

/// A command that judges an output. Each of its words is text, in which a buffer's index stands for that buffer's file.
struct VerifyCommandPlan {
  std::vector<std::vector<std::variant<std::string, std::size_t>>> words;
  std::string folder;
  bool is_function = false;  ///< JobData::verify_function stands in for the command.
};

struct CheckPlan {
  std::size_t buffer = 0;
  std::optional<Reduction> reduce;
  std::vector<Tolerance> tolerances;  ///< For each scalar of an element. They are all equal, except in a struct.
  bool unordered = false;  ///< The reference is sorted, and the output is put into the order that fits it best.
  bool partial = false;    ///< Only as many elements count as the reference has.
  std::optional<VerifyCommandPlan> verify_command;

  /// The tolerance of a buffer that holds no structs.
  Tolerance tolerance() const { return tolerances.front(); }

  /// Compares those scalars of `checked` as complex numbers for which `parts` is set. `parts` repeats to cover an
  /// element. Returns false, and changes nothing, unless they are pairs of neighbouring floats of one type.
  bool compare_as_complex(const BufferPlan& checked, const std::vector<bool>& parts);
};

/// What a worker needs to work out the steps of loops as it goes. They can be too many to list, and depend on the data.
struct LoopScript {
  std::string path;
  std::string definition;
  std::string reference_steps;  ///< If not empty, the JSON of steps that replace the definition's launch.
  Problem problem;
  Parameters parameters;  ///< Also holds the result of each variable that calls a function, which a worker lacks.
  std::optional<std::uint64_t> most_passes;  ///< The whole launch ends once its innermost loops have had this many.
};

/// All that a build takes besides its source.
struct BuildOptions {
  std::string text;
  std::vector<std::string> kernels;  ///< CUDA's compiler must be told what is wanted of it, such as "fir<4, float>".
  std::vector<std::string> symbols;

  auto operator<=>(const BuildOptions&) const = default;
};

/// Everything that one configuration does for one problem, with all expressions evaluated.
struct LaunchPlan {
  std::string options;  ///< For the compiler, macros included.
  std::vector<BufferPlan> buffers;
  std::vector<ChunkPlan> chunks;
  std::optional<StreamPlan> stream;
  std::vector<CheckPlan> checks;
  bool requires_group_size = false;    ///< The source uses reqd_work_group_size.
  std::optional<LoopScript> loops;     ///< Set if the steps hold a loop.
  std::vector<std::size_t> unchecked;  ///< The `out` buffers that no check covers. Each must still be written to.
  std::vector<std::size_t> changed_to_the_end;  ///< See Test.
  Language language = Language::opencl;
  std::vector<std::string> kernels;  ///< In CUDA, all that any step may launch.

  /// Plans of one source share a build if these are equal.
  BuildOptions build() const {
    BuildOptions all{options, kernels};
    for (const auto& buffer : buffers) {
      if (buffer.is_symbol) all.symbols.push_back(buffer.name);
    }
    return all;
  }

  /// The bytes of all its buffers.
  double bytes() const {
    double total = 0;
    for (const auto& buffer : buffers) total += static_cast<double>(buffer.bytes());
    return total;
  }

  /// The bytes of `buffer` that a chunk of `items` items needs. A buffer that is not streamed is needed whole.
  std::uint64_t bytes_of(const BufferPlan& buffer, std::uint64_t items) const {
    return buffer.streamed ? buffer.bytes() / stream->items * items : buffer.bytes();
  }
};

/// A message that says why the plan's buffers do not fit the device, or nullopt if they fit.
std::optional<std::string> why_buffers_are_unfit(const LaunchPlan& plan, const DeviceLimits& limits);

/// A message that says why the device cannot run a step, or nullopt if no cause shows before the build.
std::optional<std::string> why_unfit(const StepPlan& step, bool requires_group_size, const DeviceLimits& limits);

/// The most workgroups in each dimension, which is the same on every device of a language.
constexpr std::array<std::uint64_t, 3> most_groups(Language language) {
  constexpr std::uint64_t any = (std::uint64_t{1} << 63) - 1;
  return language == Language::cuda ? std::array<std::uint64_t, 3>{(1U << 31) - 1, 65535, 65535}
                                    : std::array{any, any, any};
}

std::optional<std::string> why_too_many_groups(const StepPlan& step, Language language);

/// A message that says why the device cannot run the plan, or nullopt if no cause shows before the build.
std::optional<std::string> why_unfit(const LaunchPlan& plan, const DeviceLimits& limits);

/// "64 x 4".
std::string format_sizes(const std::vector<std::uint64_t>& sizes);

/// "600 bytes of local memory exceed the device's 512 by 88".
std::string beyond_the_limit(std::uint64_t needed, std::string_view what, std::uint64_t limit);

}  // namespace cltune
