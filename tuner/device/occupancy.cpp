#include "device/occupancy.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace cltune {
namespace {

constexpr std::uint64_t warp_size = 32;
constexpr std::uint64_t kibibyte = 1024;

// Each of a multiprocessor's schedulers has registers of its own, and hands them to a warp in pages.
constexpr std::uint64_t schedulers = 4;
constexpr std::uint64_t registers_in_a_page = 256;

constexpr std::uint64_t rounded_up(std::uint64_t amount, std::uint64_t step) {
  return (amount + step - 1) / step * step;
}

}  // namespace

std::optional<Multiprocessor> multiprocessor_of(std::uint64_t compute_capability) {
  switch (compute_capability) {
    case 50: return Multiprocessor{64, 32, 64 * kibibyte};
    case 52:
    case 61:
    case 70: return Multiprocessor{64, 32, 96 * kibibyte};
    case 75: return Multiprocessor{32, 16, 64 * kibibyte};
    case 80: return Multiprocessor{64, 32, 164 * kibibyte, kibibyte};
    case 86: return Multiprocessor{48, 16, 100 * kibibyte, kibibyte};
    case 89:
    case 120: return Multiprocessor{48, 24, 100 * kibibyte, kibibyte};
    case 90:
    case 100: return Multiprocessor{64, 32, 228 * kibibyte, kibibyte};
    default: return std::nullopt;
  }
}

Residence residence_on(const Multiprocessor& unit, std::uint64_t group_size, std::uint64_t registers,
                       std::uint64_t local_bytes) {
  const std::uint64_t warps = rounded_up(group_size, warp_size) / warp_size;
  const std::uint64_t of_a_warp = rounded_up(std::max<std::uint64_t>(registers, 1) * warp_size, registers_in_a_page);
  // The cards that reserve local memory also hand it out in smaller pages.
  const std::uint64_t local =
      rounded_up(local_bytes + unit.reserved_local_bytes, unit.reserved_local_bytes > 0 ? 128 : 256);
  const std::array<std::pair<std::uint64_t, const char*>, 3> bounds{
      {{std::min(unit.groups, unit.warps / warps), "group_size"},
       {unit.registers / schedulers / of_a_warp * schedulers / warps, "registers"},
       {local > 0 ? unit.local_bytes / local : unit.groups, "local_memory"}}};
  const auto [groups, limit] = std::ranges::min(bounds, {}, [](const auto& bound) { return bound.first; });
  return {groups, static_cast<double>(groups * warps) / static_cast<double>(unit.warps),
          groups * warps < unit.warps ? limit : nullptr, of_a_warp * rounded_up(warps, schedulers)};
}

}  // namespace cltune
