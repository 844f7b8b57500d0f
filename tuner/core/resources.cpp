#include "core/resources.hpp"

#include <fmt/core.h>

#include "support/text.hpp"

namespace cltune {

Json to_json(const Resources& resources) {
  const auto& [registers, spill_bytes, local_bytes, private_bytes, occupancy, occupancy_limit, rounds] = resources;
  const std::array<Json, resource_names.size()> figures{registers,     spill_bytes, local_bytes,
                                                        private_bytes, occupancy,   occupancy_limit};
  Json known = Json::Object{};
  for (std::size_t k = 0; k < figures.size(); ++k) {
    if (figures[k].get_if<std::nullptr_t>() == nullptr) known.add(resource_names[k], figures[k]);
  }
  return known;
}

std::string describe(const Resources& resources) {
  std::vector<std::string> parts;
  const auto add_bytes = [&](std::optional<std::int64_t> bytes, const std::string& what) {
    if (bytes) parts.push_back(*bytes == 0 ? "no " + what : count_of(*bytes, "byte") + " of " + what);
  };
  if (resources.registers) parts.push_back(count_of(*resources.registers, "register"));
  add_bytes(resources.spill_bytes, "spills");
  add_bytes(resources.local_bytes, "local memory");
  add_bytes(resources.private_bytes, "private memory");
  if (resources.occupancy) parts.push_back(fmt::format("{:.0f}% occupancy", 100 * *resources.occupancy));
  if (resources.occupancy_limit)
    parts.back() += " (limited by " + join(split(*resources.occupancy_limit, '_'), " ") + ")";
  if (resources.rounds) parts.push_back(fmt::format("workgroups for {:.2f} rounds", *resources.rounds));
  return join(parts, ", ");
}

}  // namespace cltune
