#include "cuda/discovery.hpp"

#include <fmt/core.h>

#include "cuda/cuda_device.hpp"
#include "cuda/nvrtc.hpp"
#include "platform/host.hpp"

namespace cltune::cuda {
namespace {

bool has_driver() try { return library_function(driver_library, "cuInit") != nullptr; } catch (const DeviceError&) {
  return false;
}

// A result depends on the compiler more than on the driver, so both count.
std::string driver_and_compiler() {
  int version = 0;
  driver().version(&version);
  const Nvrtc& nvrtc = find_nvrtc(version / 1000);
  return fmt::format("{}.{} with NVRTC {}.{}", version / 1000, version % 1000 / 10, nvrtc.major, nvrtc.minor);
}

DeviceInfo query_device(int ordinal) {
  using enum DeviceAttribute;
  const auto number = [&](DeviceAttribute attribute) {
    return static_cast<std::uint64_t>(attribute_of(ordinal, attribute));
  };
  std::array<char, 256> name{};
  std::size_t bytes = 0;
  driver().device_name(name.data(), name.size() - 1, ordinal);
  driver().device_bytes(&bytes, ordinal);
  return {.name = name.data(),
          .vendor = "NVIDIA Corporation",
          .platform = title_of(Language::cuda),
          .driver = driver_and_compiler(),
          .limits = {.compute_units = number(multiprocessors),
                     .max_work_group_size = number(threads_per_block),
                     .max_work_item_size_x = number(block_x),
                     .max_work_item_size_y = number(block_y),
                     .max_work_item_size_z = number(block_z),
                     .local_mem_size = number(most_shared_bytes),
                     .global_mem_size = bytes,
                     .global_mem_cache_size = number(l2_bytes),
                     .max_mem_alloc_size = bytes,
                     .max_constant_buffer_size = number(constant_bytes),
                     .preferred_vector_width_float = 1,
                     .fp64 = 1,
                     .fp16 = 1,
                     .max_required_work_group_size = number(threads_per_block),
                     .compute_capability = 10 * number(capability_major) + number(capability_minor)},
          .address = DeviceAddress{0, static_cast<std::uint32_t>(ordinal), Language::cuda}};
}

}  // namespace

Discovery discover_devices() {
  Discovery found;
  try {
    int count = 0;
    if (has_driver()) {
      driver().start(0);
      driver().count_devices(&count);
    }
    for (int ordinal = 0; ordinal < count; ++ordinal) found.devices.push_back(query_device(ordinal));
  } catch (const DriverError& error) {
    const char* hint =
        error.code == no_device ? "CUDA_VISIBLE_DEVICES may hide the cards" : "check it with `nvidia-smi`";
    found.problems.push_back(fmt::format("NVIDIA's driver does not start: {}; {}", error.text, hint));
  } catch (const DeviceError& error) {
    found.problems.emplace_back(error.what());
  }
  found.versions.resize(found.devices.size());
  return found;
}

std::unique_ptr<Device> open_device(std::optional<int> ordinal) {
  if (!has_driver()) throw DeviceError(missing_cuda_driver);
  driver().start(0);
  CUctx_st* context = nullptr;
  int chosen = ordinal.value_or(0);
  if (!ordinal) driver().current_context(&context);
  if (context != nullptr) driver().current_device(&chosen);

  DeviceFacts facts{
      .info = query_device(chosen), .hardware_identity = std::string(16, '\0'), .events_are_commands = true};
  driver().device_uuid(facts.hardware_identity.data(), chosen);  // NVIDIA's OpenCL gives the same bytes.
  const auto number = [&](DeviceAttribute which) { return static_cast<std::uint64_t>(attribute_of(chosen, which)); };
  using enum DeviceAttribute;
  facts.multiprocessor = {number(threads_per_multiprocessor) / 32, number(blocks_per_multiprocessor),
                          number(shared_bytes_per_multiprocessor), number(reserved_shared_bytes),
                          number(registers_per_multiprocessor)};
  facts.sensors.nvidia_uuid = facts.hardware_identity;
  const bool is_primary = context == nullptr;
  if (is_primary) driver().retain_primary_context(&context, chosen);
  return std::make_unique<CudaDevice>(std::move(facts), context, is_primary);
}

std::unique_ptr<Device> compiler_for(const DeviceInfo& device) {
  return std::make_unique<CudaDevice>(DeviceFacts{device}, nullptr, /*is_primary=*/false);
}

}  // namespace cltune::cuda
