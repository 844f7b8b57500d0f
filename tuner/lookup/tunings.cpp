#include "lookup/tunings.hpp"

#include <algorithm>
#include <tuple>

#include "space/domain.hpp"

namespace cltune {

bool Filter::matches(const DeviceInfo& where, const Problem& problem, CacheMode mode) const {
  const auto has = [&](const Problem& part) {
    return std::includes(problem.begin(), problem.end(), part.begin(), part.end());
  };
  return (!device || where.name == *device) && (!driver || where.driver == *driver) && (!cache || mode == *cache) &&
         (sizes.empty() || std::any_of(sizes.begin(), sizes.end(), has));
}

void Filter::add_other_names(const Revisions& revisions) {
  for (const auto& given : std::vector(sizes)) {
    for (const auto& revision : revisions) {
      if (Problem renamed = in_names_of(*revision, revisions, given); renamed != given)
        sizes.push_back(std::move(renamed));
    }
  }
}

std::vector<StoredTuning> matching_tunings(const db::Reader& reader, const Revisions& revisions, const Filter& filter) {
  const auto devices = reader.devices();
  std::vector<StoredTuning> chosen;
  for (const auto& stored : revisions) {
    for (const db::Id id : reader.latest_devices()) {
      if (!devices.contains(id)) continue;  // Outside a transaction, a device may have been added meanwhile.
      auto rows = reader.tunings(stored->id, id);
      std::sort(rows.begin(), rows.end(), [](const auto& a, const auto& b) {
        return std::tie(a.cache, a.problem) < std::tie(b.cache, b.problem);
      });
      for (const auto& row : rows) {
        if (filter.matches(devices.at(id), row.problem, row.cache))
          chosen.push_back({stored, row, devices.at(id), reader.origin(row.id)});
      }
    }
  }
  return chosen;
}

std::set<db::Id> ruled_out_leaders(const StoredTuning& tuning, const std::vector<db::ResultRow>& rows) {
  const Program& program = tuning.stored->program;
  std::vector<std::pair<double, const db::ResultRow*>> by_score;
  for (const db::ResultRow& row : rows) {
    if (const auto score = row.score(); score && program.has_launch()) by_score.emplace_back(*score, &row);
  }
  std::sort(by_score.begin(), by_score.end());
  std::set<db::Id> ruled_out;
  for (const auto& [score, row] : by_score) {
    if (!admits(program, tuning.row.problem, tuning.device, row->parameters)) {
      ruled_out.insert(row->configuration);
    } else if (!row->suspect) {
      break;
    }
  }
  return ruled_out;
}

}  // namespace cltune
