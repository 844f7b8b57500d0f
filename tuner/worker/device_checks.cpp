#include "worker/device_checks.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <limits>

#include <cltune/error.hpp>

#include "platform/host.hpp"
#include "worker/flush_size.hpp"

namespace cltune {
namespace {

constexpr const char* checks_source =
#include "device_checks.cl.inc"
    ;

BoundArgument memory_argument(DeviceMemory* memory) { return {BoundArgument::Kind::memory, memory, 0}; }

// The argument points to `number`, so it must be used within the same statement.
template <class T>
BoundArgument value_argument(const T& number) {
  return {BoundArgument::Kind::value, &number, sizeof number};
}

// A size, as whole_size() in the kernels reads it.
std::array<std::uint32_t, 2> halves_of(std::uint64_t size) {
  return {static_cast<std::uint32_t>(size), static_cast<std::uint32_t>(size >> 32)};
}

}  // namespace

const DeviceChecks::OwnKernel& DeviceChecks::kernel(const std::string& name) try {
  OwnKernel& known = kernels_[name];
  if (known.handle != nullptr) return known;
  if (!result_) result_ = queue_.device.allocate(sizeof(std::uint32_t), Memory::device, nullptr);
  KernelFacts facts;
  known.program = programs_.get(
      checks_source, name == "compare" ? BuildOptions{"-D COMPARING", {name}}
                                       : BuildOptions{"", {"sweep", "poison_local", "checksum", "wait_for_host"}});
  known.handle = programs_.kernel(*known.program, name, {}, facts);
  // A power of two, which divides every global size here. Mali refuses groups above a kernel's own limit.
  known.group_size = std::bit_floor(std::clamp<std::size_t>(facts.advised_group_size, 1, 256));
  return known;
} catch (const Rejected& rejected) {
  throw DeviceError((info_.language() == Language::cuda ? "NVRTC cannot build a simple kernel: "
                                                        : "the driver cannot build OpenCL C 1.2: ") +
                    rejected.failure.detail);
}

void DeviceChecks::launch(DeviceQueue* queue, const OwnKernel& kernel, std::vector<BoundArgument> arguments,
                          std::size_t groups, std::size_t size) {
  arguments.push_back(memory_argument(result_.get()));
  queue_.device.launch({queue}, kernel.handle, arguments, {1, {groups * size}, {size}});
}

void DeviceChecks::prepare_flush() {
  // A simulator has no caches, and would take minutes over the sweep.
  if (zeros_bytes_ > 0 || info_.type == DeviceType::simulator) return;
  kernel("sweep");
  const std::uint64_t bytes = flush_bytes(info_, info_.type == DeviceType::cpu ? last_level_cache_bytes() : 0);
  zeros_ = queue_.device.allocate(bytes, Memory::device, nullptr);
  queue_.fill(zeros_.get(), {0, bytes}, ScalarType::u64, 0);
  zeros_bytes_ = bytes;
  flush();
  queue_.finish();
}

void DeviceChecks::flush() {
  if (zeros_bytes_ == 0) return;
  // A processor fetches a whole line of 64 bytes for one read.
  const std::uint32_t stride = info_.type == DeviceType::cpu ? 4 : 1;
  const std::size_t bytes_per_item = std::size_t{16} * stride;
  const OwnKernel& sweep = kernel("sweep");
  const std::size_t size = sweep.group_size;
  launch(queue_.handle, sweep, {memory_argument(zeros_.get()), value_argument(stride)},
         zeros_bytes_ / bytes_per_item / size, size);
}

std::shared_ptr<void> DeviceChecks::hold() {
  const OwnKernel& waiting = kernel("wait_for_host");
  if (!released_) {
    released_ = queue_.device.allocate(sizeof holds_, Memory::mapped, nullptr);
    released_on_host_ = queue_.device.map(queue_.handle, released_.get(), sizeof holds_, /*writable=*/true);
  }
  const std::atomic_ref released(*reinterpret_cast<std::uint32_t*>(released_on_host_.get()));
  released = holds_++;
  launch(queue_.handle, waiting, {memory_argument(released_.get()), value_argument(holds_)}, 1, 1);
  return {this, [released, number = holds_](void* /*checks*/) { released = number; }};
}

void DeviceChecks::poison_local_memory(DeviceQueue* queue, std::uint64_t bytes, std::uint32_t salt) {
  // A simulator gives each group new local memory.
  if (info_.type == DeviceType::simulator) return;
  const DeviceLimits& limits = info_.limits;
  const bool is_cpu = info_.type == DeviceType::cpu;
  // A GPU places groups anywhere in a compute unit's memory. A CPU thread always uses the start of its own, but
  // `bytes` may leave out padding and declared arrays. Drivers keep a few bytes for themselves.
  const std::uint64_t most = limits.local_mem_size - 256;
  const auto words = static_cast<std::uint32_t>((is_cpu ? std::min(most, bytes + (1 << 16)) : most) / sizeof salt);
  // One of a CPU's threads could take every group, and leave the others' local memory as it was, so the groups wait for
  // each other. Other devices spread the groups in hardware, and may not hold one for each compute unit at once: on
  // Intel's GPUs, 8 or 16 compute units share one local memory.
  const auto awaited = static_cast<std::uint32_t>(is_cpu ? limits.compute_units : 0);
  const OwnKernel& poison = kernel("poison_local");
  OwnQueue{queue_.device, queue}.fill(result_.get(), {0, sizeof salt}, ScalarType::u32, 0);
  launch(queue, poison,
         {{BoundArgument::Kind::local, nullptr, words * sizeof salt},
          value_argument(words),
          value_argument(salt),
          value_argument(awaited)},
         (is_cpu ? 4 : 16) * limits.compute_units, is_cpu ? 1 : poison.group_size);
}

std::uint32_t DeviceChecks::result_of(const OwnKernel& kernel, std::vector<BoundArgument> arguments) {
  std::uint32_t result = 0;
  queue_.fill(result_.get(), {0, sizeof result}, ScalarType::u32, 0);
  launch(queue_.handle, kernel, std::move(arguments), 16 * info_.limits.compute_units, kernel.group_size);
  queue_.copy({result_.get()}, on_host(&result), sizeof result);
  return result;
}

std::uint32_t DeviceChecks::checksum(const Block& block) {
  return result_of(kernel("checksum"), {memory_argument(block.buffer.get()), value_argument(halves_of(block.bytes))});
}

std::optional<double> DeviceChecks::if_surely_matches(const Block& actual, const Block& expected, ScalarType type,
                                                      Tolerance tolerance) {
  // Tighten the tolerance to allow for the device's rounding. The host decides the values within that margin.
  const auto tightened = [](double bound, double most) {
    // A subnormal float can round up by more than the margin.
    return bound < std::numeric_limits<float>::min() ? 0.0F : static_cast<float>(std::min(bound, most) * 0.999);
  };
  const auto kind = static_cast<std::uint32_t>(type == ScalarType::bf16 ? 3 : is_floating(type) ? size_of(type) : 0);
  const std::uint32_t bits =
      result_of(kernel("compare"),
                {memory_argument(actual.buffer.get()), memory_argument(expected.buffer.get()),
                 value_argument(halves_of(actual.bytes)), value_argument(kind),
                 value_argument(tightened(tolerance.rtol, 1)), value_argument(tightened(tolerance.atol, 1e30))});
  return bits == ~0U ? std::nullopt : std::optional<double>(std::bit_cast<float>(bits));
}

}  // namespace cltune
