#include "db/filter.hpp"

#include <algorithm>
#include <tuple>

namespace cltune::db {

bool Filter::matches(const DeviceInfo& where, const Problem& problem, CacheMode mode) const {
  const auto has = [&](const Problem& part) {
    return std::includes(problem.begin(), problem.end(), part.begin(), part.end());
  };
  return (!device || where.name == *device) && (!driver || where.driver == *driver) && (!cache || mode == *cache) &&
         (sizes.empty() || std::any_of(sizes.begin(), sizes.end(), has));
}

std::vector<ChosenTuning> choose_tunings(const Reader& reader, Id space, const Filter& filter) {
  const auto devices = reader.devices();
  std::vector<ChosenTuning> chosen;
  for (const Id id : reader.latest_devices()) {
    const DeviceInfo& device = devices.at(id);
    auto rows = reader.tunings(space, id);
    std::sort(rows.begin(), rows.end(),
              [](const auto& a, const auto& b) { return std::tie(a.cache, a.problem) < std::tie(b.cache, b.problem); });
    for (auto& row : rows) {
      if (filter.matches(device, row.problem, row.cache)) chosen.push_back({std::move(row), device});
    }
  }
  return chosen;
}

}  // namespace cltune::db
