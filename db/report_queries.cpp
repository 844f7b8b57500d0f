// The Reader's queries that look-ups do not need.
#include "core/values.hpp"
#include "db/reader.hpp"
#include "db/rows.hpp"

namespace cltune::db {
namespace {

std::vector<std::string> first_column(Rows rows) {
  return rows.collect([](const Rows& row) { return row.text(0); });
}

}  // namespace

std::vector<RunRow> Reader::runs(Id tuning) const {
  std::vector<RunRow> all;
  Rows runs = connection_.query(R"(
    SELECT id, started_at, interrupted OR ended_at IS NULL, strategy, format, file, verified
    FROM runs LEFT JOIN imports ON run_id = id WHERE tuning_id = ? ORDER BY started_at, uid)",
                                tuning);
  while (runs.next()) {
    RunRow& run = all.emplace_back(RunRow{runs.text(1), runs.integer(2) != 0, runs.text(3)});
    if (!runs.is_null(4)) run.origin = {runs.text(4), runs.text(5), runs.integer(6) != 0};
    Rows rows = connection_.query(
        "SELECT configuration_id, elapsed_s FROM results WHERE run_id = ? AND superseded = 0 ORDER BY elapsed_s, id",
        runs.integer(0));
    while (rows.next()) run.results.emplace_back(rows.integer(0), rows.optional_real(1));
  }
  return all;
}

std::vector<ResultDetails> Reader::result_details(Id tuning) const {
  const auto finals = connection_.run("SELECT finals_id FROM tunings WHERE id = ?", tuning);
  std::map<Id, std::string> dates;
  for (Rows runs = connection_.query("SELECT id, started_at FROM runs WHERE tuning_id = ?", tuning); runs.next();)
    dates[runs.integer(0)] = runs.text(1);
  std::vector<ResultRow> rows = results_with_finals(tuning, Reading::everything);
  std::vector<ResultDetails> all;
  all.reserve(rows.size());
  for (ResultRow& row : rows) {
    const auto date = dates.find(row.run);
    if (date == dates.end()) connection_.damaged("a result belongs to another tuning's run");
    auto& [result, samples_ms, started_at] = all.emplace_back(ResultDetails{std::move(row), {}, date->second});
    Rows samples = connection_.query(
        "SELECT time_ms FROM samples WHERE run_id = ? AND configuration_id = ? AND stage = ? ORDER BY ordinal",
        result.place ? finals : result.run, result.configuration,
        std::string_view(result.place ? "finals" : "screening"));
    while (result.time_ms && samples.next()) samples_ms.push_back(samples.real(0));
  }
  return all;
}

std::set<Id> Reader::ties(Id tuning) const {
  const std::vector<RankedRow> ranked = finalists(tuning);
  std::set<Id> found;
  for (std::size_t k = 1; k < ranked.size(); ++k) {
    Rows row = connection_.query(R"(
      SELECT low_ratio, high_ratio FROM tunings t JOIN finalists f ON f.run_id = t.finals_id
      WHERE t.id = ? AND f.configuration_id = ?)",
                                 tuning, ranked[k].configuration);
    const double ratio = times_worse(ranked[k].score(), ranked.front().score());
    if (row.next() && ranked[k].suspect == ranked.front().suspect &&
        is_tie({ratio, row.real(0), row.real(1), ranked[k].time.count}))
      found.insert(ranked[k].configuration);
  }
  return found;
}

std::optional<Steadiness> Reader::steadiness(Id tuning) const {
  Rows row =
      connection_.query("SELECT " + steadiness_columns +
                            " FROM runs WHERE id = (SELECT finals_id FROM tunings WHERE id = ?) AND steady NOT NULL",
                        tuning);
  if (!row.next()) return std::nullopt;
  return Steadiness{row.integer(0) != 0,
                    row.real(1),
                    row.real(2),
                    row.real(3),
                    static_cast<std::size_t>(row.integer(4)),
                    row.optional_integer(5),
                    row.optional_integer(6),
                    row.text(7),
                    row.integer(8) != 0};
}

std::optional<Coverage> Reader::coverage(Id tuning) const {
  Rows row = connection_.query(R"(
    SELECT coalesce(measured, (SELECT count(*) FROM results WHERE tuning_id = ?1 AND superseded = 0)), nullif(valid, -1)
    FROM runs WHERE valid NOT NULL AND id = (SELECT id FROM runs WHERE tuning_id = ?1 ORDER BY started_at DESC LIMIT 1))",
                               tuning);
  return row.next() ? std::optional(Coverage{static_cast<std::uint64_t>(row.integer(0)), row.optional_integer(1)})
                    : std::nullopt;
}

Json Reader::timeline(Id tuning, Id configuration) const {
  Rows row = connection_.query(R"(
    SELECT timeline FROM tunings t JOIN finalists f ON f.run_id = t.finals_id
    WHERE t.id = ? AND configuration_id = ? AND timeline IS NOT NULL)",
                               tuning, configuration);
  const auto parse = [](const std::string& text) { return Json::parse(text, "a timeline"); };
  return row.next() ? connection_.parse_stored(parse, row.text(0)) : Json();
}

std::vector<std::string> Reader::space_names() const {
  return first_column(connection_.query("SELECT DISTINCT name FROM spaces ORDER BY name"));
}

std::vector<std::string> Reader::parameter_names(Id space, bool only_varied) const {
  std::map<std::string, std::set<Value>> values;  // At most two of each.
  for (Rows rows = connection_.query("SELECT parameters FROM configurations WHERE space_id = ?", space); rows.next();) {
    for (const auto& [name, value] : connection_.parse_stored(parse_parameters, rows.text(0))) {
      if (auto& seen = values[name]; seen.size() < 2) seen.insert(normal_form(value));
    }
  }
  std::vector<std::string> names;
  for (const auto& [name, seen] : values) {
    if (!only_varied || seen.size() > 1) names.push_back(name);
  }
  return names;
}

}  // namespace cltune::db
