#pragma once

#include <cstdint>

#include "device/device.hpp"

struct CUstream_st;  // What a cudaStream_t points to.

/// Turns the handles in an application's call into those of the device seam.
namespace cltune::cuda {

inline constexpr std::uintptr_t legacy_stream = 1;
inline constexpr std::uintptr_t per_thread_stream = 2;

/// A kernel is tuned on buffers with at least this alignment, so it may rely on it, as the matrix instructions do.
inline constexpr std::uintptr_t buffer_alignment = 32;

/// No queue is null, so the default stream goes by its other handle.
inline DeviceQueue* from_application(CUstream_st* stream) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return stream != nullptr ? reinterpret_cast<DeviceQueue*>(stream) : reinterpret_cast<DeviceQueue*>(legacy_stream);
}

/// Whether the stream's commands go into a graph.
bool is_being_captured(DeviceQueue* stream);

}  // namespace cltune::cuda
