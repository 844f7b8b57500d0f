#include "device/inspector.hpp"

#include <algorithm>
#include <limits>

#include <cltune/error.hpp>

namespace cltune {
namespace {

constexpr const char* source =
#include "inspector.cl.inc"
    ;

constexpr std::uint64_t mebibyte = std::uint64_t{1} << 20;

// GPU drivers report far less cache than there is (4 MiB for an H200's 60 MB), so there the floor is what counts.
std::uint64_t flush_bytes(const DeviceInfo& device) {
  const std::uint64_t floor = (device.type == DeviceType::cpu ? 32 : 256) * mebibyte;
  const std::uint64_t wanted = std::max(2 * device.limits.global_mem_cache_size, floor);
  const std::uint64_t room = std::min(device.limits.global_mem_size / 16, device.limits.max_mem_alloc_size);
  return std::max(std::min(wanted, room) / mebibyte, std::uint64_t{1}) * mebibyte;
}

std::size_t group_size(const DeviceInfo& device) {
  std::size_t size = 256;
  while (size > device.limits.max_work_group_size) size /= 2;
  return size;
}

}  // namespace

cl::Kernel& Inspector::kernel(cl::Kernel& known, const char* name, const char* options) {
  if (result_() == nullptr) result_ = cl::Buffer(device_.context, CL_MEM_READ_WRITE, sizeof(cl_uint));
  try {
    if (known() == nullptr) known = cl::Kernel(programs_.get(source, options)->handle, name);
  } catch (const Rejected& rejected) {
    throw DeviceError("the driver cannot build OpenCL C 1.2: " + rejected.failure.detail);
  }
  return known;
}

void Inspector::prepare_flush() {
  // A simulator has no caches, and would take minutes over the sweep.
  if (zeros_bytes_ > 0 || device_.info.type == DeviceType::simulator) return;
  kernel(sweep_, "sweep", "");
  const std::uint64_t bytes = flush_bytes(device_.info);
  zeros_ = cl::Buffer(device_.context, CL_MEM_READ_WRITE, bytes);
  fill(device_.queue, zeros_, ScalarType::u64, 0, 0, bytes);
  sweep_.setArg(0, zeros_);
  sweep_.setArg(1, result_);
  zeros_bytes_ = bytes;
  flush();
  device_.queue.finish();
}

void Inspector::flush() {
  if (zeros_bytes_ == 0) return;
  device_.queue.enqueueNDRangeKernel(sweep_, cl::NullRange, zeros_bytes_ / sizeof(cl_uint4), group_size(device_.info));
}

std::uint32_t Inspector::run(cl::Kernel& kernel) {
  const std::size_t local = group_size(device_.info);
  cl_uint result = 0;
  fill(device_.queue, result_, ScalarType::u32, 0, 0, sizeof result);
  device_.queue.enqueueNDRangeKernel(kernel, cl::NullRange, 16 * device_.info.limits.compute_units * local, local);
  device_.queue.enqueueReadBuffer(result_, CL_TRUE, 0, sizeof result, &result);
  return result;
}

std::uint32_t Inspector::checksum(const Block& block) {
  kernel(checksum_, "checksum", "").setArg(0, block.buffer);
  checksum_.setArg(1, cl_ulong{block.bytes});
  checksum_.setArg(2, result_);
  return run(checksum_);
}

bool Inspector::surely_matches(const Block& actual, const Block& expected, ScalarType type, Tolerance tolerance) {
  kernel(compare_, "compare", "-D COMPARING");
  // The margin covers the device's roundings. What falls into it goes to the host.
  const auto tightened = [](double bound, double most) {
    // A subnormal float can round up by more than the margin.
    return bound < std::numeric_limits<float>::min() ? 0.0F : static_cast<float>(std::min(bound, most) * 0.999);
  };
  compare_.setArg(0, actual.buffer);
  compare_.setArg(1, expected.buffer);
  compare_.setArg(2, cl_ulong{actual.bytes});
  compare_.setArg(3, static_cast<cl_uint>(is_floating(type) ? size_of(type) : 0));
  compare_.setArg(4, tightened(tolerance.rtol, 1));
  compare_.setArg(5, tightened(tolerance.atol, 1e30));
  compare_.setArg(6, result_);
  return run(compare_) == 0;
}

}  // namespace cltune
