#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "support/json.hpp"

namespace cltune {

/// What a launch's longest kernel takes of the device. A figure is absent unless the driver gives it, or it follows
/// from those that the driver gives.
struct Resources {
  std::optional<std::int64_t> registers;       ///< Of one work-item.
  std::optional<std::int64_t> spill_bytes;     ///< What the compiler stores in memory for want of registers.
  std::optional<std::int64_t> local_bytes;     ///< Of one workgroup.
  std::optional<std::int64_t> private_bytes;   ///< The memory of one work-item.
  std::optional<double> occupancy;             ///< The share of a compute unit's work-items that can be resident.
  std::optional<std::string> occupancy_limit;  ///< What keeps that below 1: registers, local_memory or group_size.
  std::optional<double> rounds;                ///< The workgroups, over as many as the device runs at once.
};

/// The keys of to_json.
inline constexpr std::array resource_names{"registers",     "spill_bytes", "local_bytes",
                                           "private_bytes", "occupancy",   "occupancy_limit"};

/// An object with the figures that are known.
Json to_json(const Resources& resources);

/// "64 registers, no spills, 16,384 bytes of local memory, 50% occupancy (limited by registers)".
std::string describe(const Resources& resources);

}  // namespace cltune
