#include "opencl/device_checks.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include <cltune/error.hpp>

#include "opencl/flush_size.hpp"
#include "platform/host.hpp"

namespace cltune {
namespace {

constexpr const char* checks_source =
#include "device_checks.cl.inc"
    ;

// A power of two, which divides every global size here. Mali refuses groups above a kernel's own limit.
std::size_t group_size(const OpenDevice& device, const cl::Kernel& kernel) {
  return std::bit_floor(
      std::clamp<std::size_t>(kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device.device), 1, 256));
}

}  // namespace

cl::Kernel& DeviceChecks::kernel(cl::Kernel& known, const char* name, const char* options) {
  if (result_() == nullptr) result_ = cl::Buffer(device_.context, CL_MEM_READ_WRITE, sizeof(cl_uint));
  try {
    if (known() == nullptr) known = cl::Kernel(programs_.get(checks_source, options)->handle, name);
  } catch (const Rejected& rejected) {
    throw DeviceError("the driver cannot build OpenCL C 1.2: " + rejected.failure.detail);
  }
  return known;
}

void DeviceChecks::prepare_flush() {
  // A simulator has no caches, and would take minutes over the sweep.
  if (zeros_bytes_ > 0 || device_.info.type == DeviceType::simulator) return;
  kernel(sweep_, "sweep", "");
  const std::uint64_t bytes =
      flush_bytes(device_.info, device_.info.type == DeviceType::cpu ? last_level_cache_bytes() : 0);
  zeros_ = cl::Buffer(device_.context, CL_MEM_READ_WRITE, bytes);
  fill(device_.queue, zeros_, ScalarType::u64, 0, 0, bytes);
  sweep_.setArg(0, zeros_);
  sweep_.setArg(1, result_);
  zeros_bytes_ = bytes;
  flush();
  device_.queue.finish();
}

void DeviceChecks::flush() {
  if (zeros_bytes_ == 0) return;
  device_.queue.enqueueNDRangeKernel(sweep_, cl::NullRange, zeros_bytes_ / sizeof(cl_uint4),
                                     group_size(device_, sweep_));
}

void DeviceChecks::poison_local_memory(const cl::CommandQueue& queue, std::uint64_t bytes, std::uint32_t salt) {
  // A simulator gives each group new local memory.
  if (device_.info.type == DeviceType::simulator) return;
  const DeviceLimits& limits = device_.info.limits;
  const bool is_cpu = device_.info.type == DeviceType::cpu;
  // A GPU places groups anywhere in a compute unit's memory. A CPU thread always uses the start of its own, but
  // `bytes` may leave out padding and declared arrays. Drivers keep a few bytes for themselves.
  const std::uint64_t most = limits.local_mem_size - 256;
  const std::uint64_t words = (is_cpu ? std::min(most, bytes + (1 << 16)) : most) / sizeof(cl_uint);
  cl::Kernel& poison = kernel(poison_local_, "poison_local", "");
  poison.setArg(0, cl::Local(words * sizeof(cl_uint)));
  poison.setArg(1, static_cast<cl_uint>(words));
  poison.setArg(2, cl_uint{salt});
  poison.setArg(3, static_cast<cl_uint>(limits.compute_units));
  poison.setArg(4, result_);
  fill(queue, result_, ScalarType::u32, 0, 0, sizeof(cl_uint));
  const std::size_t local = is_cpu ? 1 : group_size(device_, poison);
  queue.enqueueNDRangeKernel(poison, cl::NullRange, (is_cpu ? 4 : 16) * limits.compute_units * local, local);
}

template <class... Arguments>
std::uint32_t DeviceChecks::run(cl::Kernel& kernel, const Arguments&... arguments) {
  cl_uint position = 0;
  (kernel.setArg(position++, arguments), ...);
  kernel.setArg(position, result_);
  const std::size_t local = group_size(device_, kernel);
  cl_uint result = 0;
  fill(device_.queue, result_, ScalarType::u32, 0, 0, sizeof result);
  device_.queue.enqueueNDRangeKernel(kernel, cl::NullRange, 16 * device_.info.limits.compute_units * local, local);
  device_.queue.enqueueReadBuffer(result_, CL_TRUE, 0, sizeof result, &result);
  return result;
}

std::uint32_t DeviceChecks::checksum(const Block& block) {
  return run(kernel(checksum_, "checksum", ""), block.buffer, cl_ulong{block.bytes});
}

std::optional<double> DeviceChecks::if_surely_matches(const Block& actual, const Block& expected, ScalarType type,
                                                      Tolerance tolerance) {
  // Tighten the tolerance to allow for the device's rounding. The host decides the values within that margin.
  const auto tightened = [](double bound, double most) {
    // A subnormal float can round up by more than the margin.
    return bound < std::numeric_limits<float>::min() ? 0.0F : static_cast<float>(std::min(bound, most) * 0.999);
  };
  const auto kind = static_cast<cl_uint>(is_floating(type) ? size_of(type) : 0);
  const std::uint32_t bits =
      run(kernel(compare_, "compare", "-D COMPARING"), actual.buffer, expected.buffer, cl_ulong{actual.bytes}, kind,
          tightened(tolerance.rtol, 1), tightened(tolerance.atol, 1e30));
  return bits == ~0U ? std::nullopt : std::optional<double>(std::bit_cast<float>(bits));
}

}  // namespace cltune
