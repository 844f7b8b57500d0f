#include "core/ceilings.hpp"

#include <fmt/core.h>

#include <set>

namespace cltune {

// Memory is read faster than it is copied, so a plan that writes next to nothing is held against that.
Roof roof_over(const LaunchPlan& plan) {
  if (plan.stream) return {};
  std::set<ScalarType> types;
  double written_bytes = 0;
  for (const BufferPlan& buffer : plan.buffers) {
    if (!buffer.structs) types.insert(buffer.type.scalar);
    for (std::size_t k = 0; buffer.structs && k < buffer.structs->scalars.size(); ++k)
      types.insert(buffer.structs->scalars[k].type);
    if (buffer.access != Access::in) written_bytes += static_cast<double>(buffer.bytes());
  }
  Roof roof{written_bytes < 0.05 * plan.bytes() ? Limit::read : Limit::copy};
  if (types.contains(ScalarType::f16) || types.contains(ScalarType::bf16)) return roof;
  if (types.contains(ScalarType::f64)) roof.rate = Limit::double_rate;
  if (types.contains(ScalarType::f32)) roof.rate = Limit::float_rate;  // Of two precisions, the higher ceiling holds.
  return roof;
}

std::optional<CeilingShare> share_of(const Ceilings& ceilings, Roof roof, std::optional<double> gb_per_s,
                                     std::optional<double> gflop_per_s) {
  std::optional<CeilingShare> nearest;
  for (const auto& [limit, reached] : {std::pair(roof.bandwidth, gb_per_s), std::pair(roof.rate, gflop_per_s)}) {
    if (!limit || !reached || !ceilings.contains(*limit)) continue;
    const Ceiling& ceiling = ceilings.at(*limit);
    if (!nearest || *reached / ceiling.value > nearest->share)
      nearest = {limit == roof.bandwidth, ceiling, *reached / ceiling.value};
  }
  return nearest;
}

std::string describe(const CeilingShare& reached) {
  const char* cause = reached.is_of_bandwidth ? " So its data comes from a cache, or 'bytes' is too large."
                                              : " So it uses matrix units, or 'flops' is too large.";
  return fmt::format("It reaches {:.0f}% of the device's {}, {:.0f} {}{}.{}", 100 * reached.share,
                     reached.is_of_bandwidth ? "bandwidth" : "arithmetic rate", reached.ceiling.value,
                     reached.is_of_bandwidth ? "GB/s" : "GFLOP/s", reached.ceiling.is_steady ? "" : " or more",
                     reached.is_above() && reached.ceiling.is_steady ? cause : "");
}

}  // namespace cltune
