#include "formats/exporters/exchange.hpp"

#include <algorithm>

#include "core/values.hpp"
#include "support/checksum.hpp"

namespace cltune::formats {

std::vector<db::ResultDetails> exchanged_results(db::Connection& connection, const StoredTuning& tuning) {
  std::vector<db::ResultDetails> rows = db::Reader(connection).result_details(tuning.row.id);
  // Other tuners take the fastest row for the winner.
  std::vector<db::ResultRow> results(rows.size());
  const auto exchange_results = [&] {
    for (std::size_t k = 0; k < rows.size(); ++k) std::swap(results[k], rows[k].result);
  };
  exchange_results();
  const std::set<db::Id> ruled_out = ruled_out_leaders(tuning, results);
  exchange_results();
  std::erase_if(rows, [&](const db::ResultDetails& row) {
    // Other tuners have no word for a configuration that was dismissed untested, so it is left for them to measure.
    const auto& failure = row.result.failure;
    return ruled_out.contains(row.result.configuration) || (failure && failure->status == Status::too_slow);
  });
  for (auto& [result, samples_ms, date] : rows) {
    if (result.time_ms && samples_ms.empty())
      samples_ms = {*result.time_ms};  // Exported databases and CLBlast files have no samples.
    std::ranges::replace(date, 'T', ' ');
    if (date.ends_with('Z')) date.replace(date.size() - 1, 1, "+00:00");
  }
  return rows;
}

Json::Object ordered_sizes(const StoredTuning& tuning) {
  Json::Object sizes(tuning.row.problem.begin(), tuning.row.problem.end());
  const auto& names = tuning.stored->program.slots.names;
  std::ranges::stable_sort(sizes, [&](const auto& a, const auto& b) {
    return std::ranges::find(names, a.first) < std::ranges::find(names, b.first);
  });
  return sizes;
}

Json own_header(const StoredTuning& tuning) {
  return Json::Object{{"space", tuning.stored->program.name},
                      {"problem", ordered_sizes(tuning)},
                      {"cache", keyword(tuning.row.cache)},
                      {"driver", tuning.device.driver},
                      {"checksum", std::string(checksum_blank)}};
}

}  // namespace cltune::formats
