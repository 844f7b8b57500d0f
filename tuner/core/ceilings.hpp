#pragma once

#include <map>
#include <optional>
#include <vector>

#include "core/launch_plan.hpp"
#include "support/keywords.hpp"

namespace cltune {

/// What no kernel can do better on a device.
enum class Limit : std::uint8_t { read, copy, float_rate, double_rate, launch };

template <>
struct Keywords<Limit> {
  static constexpr std::array names{"read_gb_per_s", "copy_gb_per_s", "float_gflop_per_s", "double_gflop_per_s",
                                    "launch_ms"};
};

struct Ceiling {
  double value = 0;
  bool is_steady = false;  ///< It was measured after a run that met no disturbance.
};

using Ceilings = std::map<Limit, Ceiling>;

/// The limits that a plan's bytes and its operations are held against. A streamed plan has neither, and one on integers
/// or halves has no rate, since the device may have other units for those.
struct Roof {
  std::optional<Limit> bandwidth;
  std::optional<Limit> rate;
};

Roof roof_over(const LaunchPlan& plan);

/// How near a result comes to the ceiling that it is nearest to.
struct CeilingShare {
  bool is_of_bandwidth = false;  ///< Otherwise it is of the arithmetic rate.
  Ceiling ceiling;
  double share = 0;

  /// Further above than measuring explains: by a cache, by matrix units, or by work that the space overstates.
  bool is_above() const { return share > 1.15; }
};

std::optional<CeilingShare> share_of(const Ceilings& ceilings, Roof roof, std::optional<double> gb_per_s,
                                     std::optional<double> gflop_per_s);

/// "It reaches 93% of the device's bandwidth, 2860 GB/s."
std::string describe(const CeilingShare& reached);

}  // namespace cltune
