#include "formats/sheet.hpp"

#include <algorithm>
#include <map>

#include "model/values.hpp"

namespace cltune::formats {
namespace {

std::string python_date(std::string date) {
  std::replace(date.begin(), date.end(), 'T', ' ');
  if (date.ends_with('Z')) date.replace(date.size() - 1, 1, "+00:00");
  return date;
}

std::vector<double> samples_of(db::Connection& connection, db::Id run, const db::ResultRow& result) {
  std::vector<double> samples;
  if (!result.time_ms) return samples;
  auto rows = connection.query(
      "SELECT time_ms FROM samples WHERE run_id = ? AND configuration_id = ? AND stage = ? ORDER BY ordinal", run,
      result.configuration, std::string_view(result.place ? "finals" : "screening"));
  while (rows.next()) samples.push_back(rows.real(0));
  if (samples.empty()) samples.push_back(*result.time_ms);  // A shipped database has none, nor has CLBlast.
  return samples;
}

}  // namespace

std::optional<Sheet> read_sheet(db::Connection& connection, const StoredSpace& stored, const db::Filter& filter) {
  const db::Reader reader(connection);
  const auto tunings = db::choose_tunings(reader, stored.id, filter);
  if (tunings.empty()) return std::nullopt;
  Sheet sheet{tunings.front()};
  const db::TuningRow& tuning = sheet.tuning.row;

  for (const auto& size : tuning.problem) sheet.sizes.push_back(size.first);
  const auto& names = stored.space.slots.names;
  std::stable_sort(sheet.sizes.begin(), sheet.sizes.end(), [&](const auto& a, const auto& b) {
    return std::find(names.begin(), names.end(), a) < std::find(names.begin(), names.end(), b);
  });

  std::map<db::Id, db::ResultRow> results;
  for (auto& result : reader.ranked_results(tuning.id)) results[result.configuration] = std::move(result);
  auto rows = connection.query(R"(
    SELECT r.configuration_id, r.build_ms, u.started_at, u.id, t.finals_id
    FROM results r JOIN runs u ON u.id = r.run_id JOIN tunings t ON t.id = r.tuning_id
    WHERE r.tuning_id = ? AND r.superseded = 0 ORDER BY r.id)",
                               tuning.id);
  while (rows.next()) {
    const db::ResultRow& result = results.at(rows.integer(0));
    const db::Id run = result.place ? rows.integer(4) : rows.integer(3);
    sheet.rows.push_back({result, samples_of(connection, run, result), rows.real(1), python_date(rows.text(2))});
  }
  return sheet;
}

Json own_header(const StoredSpace& stored, const Sheet& sheet) {
  Json problem = Json::Object{};
  for (const auto& name : sheet.sizes) problem.add(name, sheet.tuning.row.problem.at(name));
  return Json::Object{{"space", stored.space.name},
                      {"problem", problem},
                      {"cache", keyword(sheet.tuning.row.cache)},
                      {"driver", sheet.tuning.device.driver}};
}

}  // namespace cltune::formats
