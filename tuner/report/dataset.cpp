#include "report/dataset.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include <cltune/error.hpp>

#include "base/files.hpp"
#include "db/filter.hpp"
#include "model/values.hpp"
#include "report/columns.hpp"
#include "report/failures.hpp"
#include "space/planner.hpp"

namespace cltune::report {
namespace {

// One tuning's results in the order of measurement. The page names a result by its position here.
struct Rows {
  std::vector<db::ResultRow> results;
  std::unordered_map<db::Id, std::size_t> position;  // By configuration.
  Json runs;
  Json elapsed_s;  // Counted on through the runs. Null unless it is known for every row.
};

Rows read_rows(db::Connection& connection, db::Id tuning) {
  Rows rows;
  Json::Array runs;
  Json::Array elapsed;
  double before_s = 0;
  for (auto run = connection.query(
           "SELECT id, started_at, interrupted OR ended_at IS NULL, strategy, file || ' (' || format || ')', file "
           "FROM runs LEFT JOIN imports ON run_id = id WHERE tuning_id = ? ORDER BY started_at, uid",
           tuning);
       run.next();) {
    const std::size_t first = rows.position.size();
    double spent_s = 0;
    for (auto result =
             connection.query("SELECT configuration_id, elapsed_s FROM results WHERE run_id = ? AND superseded = 0 "
                              "ORDER BY elapsed_s, id",
                              run.integer(0));
         result.next();) {
      rows.position.emplace(result.integer(0), rows.position.size());
      if (result.is_null(1)) continue;
      spent_s = result.real(1);
      elapsed.push_back(rounded(before_s + spent_s));
    }
    before_s += spent_s;
    runs.emplace_back(Json::Object{{"started_at", run.text(1)},
                                   {"unfinished", run.integer(2) != 0},
                                   {"strategy", run.text(3)},
                                   {"origin", run.text(4)},
                                   {"file", run.text(5)},
                                   {"first", first},
                                   {"count", rows.position.size() - first}});
  }
  rows.runs = std::move(runs);
  if (elapsed.size() == rows.position.size()) rows.elapsed_s = std::move(elapsed);

  rows.results.resize(rows.position.size());
  for (auto& result : db::Reader(connection).results(tuning)) {
    const auto found = rows.position.find(result.configuration);
    if (found == rows.position.end())
      throw DatabaseError(connection.path() + ": the database is damaged: a result belongs to another tuning's run");
    rows.results[found->second] = std::move(result);
  }
  return rows;
}

// What cltune saw of a configuration that it holds to be wrong.
Failure refutation(db::Connection& connection, db::Id configuration) {
  // Failures that say nothing against the configuration's results come last.
  auto seen = connection.query(
      "SELECT t.id, d.name, t.problem FROM results r JOIN tunings t ON t.id = r.tuning_id "
      "JOIN devices d ON d.id = t.device_id WHERE r.configuration_id = ? AND r.superseded = 0 AND r.status != 'ok' "
      "ORDER BY r.status IN ('unfit', 'build_failed', 'launch_failed', 'timed_out'), r.id",
      configuration);
  const auto result = seen.next() ? db::Reader(connection).result(seen.integer(0), configuration) : std::nullopt;
  if (!result || !result->failure)
    throw DatabaseError(connection.path() + ": the database is damaged: a wrong result belongs to no tuning");
  std::string sizes;
  for (const auto& [name, size] : parse_problem(seen.text(2))) sizes += fmt::format(" {}={}", name, size);
  Failure failure = *result->failure;
  failure.detail =
      fmt::format("when cltune ran it on {}{}{}: {}", seen.text(1), sizes.empty() ? "" : " at", sizes, failure.detail);
  return failure;
}

// Turns the imported rows that look-ups pass over into failures, so that no part of the page ranks them.
// Returns each one's position and imported time.
Json::Array refute(db::Connection& connection, const StoredSpace& stored, Rows& rows) {
  const db::Reader reader(connection);
  Json::Array refuted;
  const auto measured = stored.imported ? reader.serving_space(stored.space.name) : std::nullopt;
  if (!measured || measured->imported) return refuted;
  for (std::size_t k = 0; k < rows.results.size(); ++k) {
    db::ResultRow& row = rows.results[k];
    const auto same = row.failure ? std::nullopt : reader.configuration(measured->id, row.parameters);
    if (!same || !reader.ever_wrong(*same)) continue;
    refuted.emplace_back(Json::Object{{"row", k}, {"time", rounded(row.time_ms)}});
    row.failure = refutation(connection, *same);
    row.time_ms.reset();
  }
  return refuted;
}

Json timeline_of(db::Connection& connection, db::Id tuning, db::Id configuration) {
  auto row = connection.query(
      "SELECT timeline FROM tunings t JOIN finalists f ON f.run_id = t.finals_id "
      "WHERE t.id = ? AND configuration_id = ? AND timeline IS NOT NULL",
      tuning, configuration);
  try {
    return row.next() ? Json::parse(row.text(0), "a timeline") : Json();
  } catch (const InputError& error) {
    throw DatabaseError(connection.path() + ": the database is damaged: " + error.what());
  }
}

Json finalists_of(db::Connection& connection, db::Id tuning, const Rows& rows) {
  const auto finalists = db::Reader(connection).finalists(tuning);
  Json::Array listed;
  for (const auto& finalist : finalists) {
    listed.emplace_back(Json::Object{{"row", rows.position.at(finalist.configuration)},
                                     {"time", finalist.time.median},
                                     {"low", finalist.time.low},
                                     {"high", finalist.time.high},
                                     {"samples", finalist.time.count},
                                     {"tied", !listed.empty() && tied(finalist.time, finalists.front().time)},
                                     {"timeline", timeline_of(connection, tuning, finalist.configuration)}});
  }
  return listed;
}

// The bytes or the flops of a launch: one number, or one for each row where the parameters change it.
Json work_of(Scope scope, const std::optional<Formula>& formula, const Rows& rows) {
  if (!formula) return {};
  const auto amount = [&](const db::ResultRow& row) -> Json {
    try {
      scope.bind(row.parameters);
      return scope.amount(*formula);
    } catch (const InputError&) {
      return {};  // The space has changed since, and no longer holds this configuration.
    }
  };
  const bool varies = std::any_of(formula->reads.begin(), formula->reads.end(),
                                  [&](std::size_t slot) { return scope.space().slots.is_parameter(slot); });
  Json::Array amounts;
  for (const auto& row : rows.results) {
    amounts.push_back(row.failure ? Json() : amount(row));
    if (!varies && amounts.back().get_if<double>() != nullptr) return amounts.back();
  }
  return {std::move(amounts)};
}

Json tuning_json(db::Connection& connection, const StoredSpace& stored, const db::ChosenTuning& tuning, Rows rows,
                 Texts& texts) {
  const db::Reader reader(connection);
  const auto position_of = [&](std::optional<db::Id> configuration) {
    return configuration && rows.position.contains(*configuration) ? Json(rows.position.at(*configuration)) : Json();
  };
  const auto origin = reader.origin(tuning.row.id);
  Json::Array refuted = refute(connection, stored, rows);
  auto leaders = reader.ranking(tuning.row.id, refuted.size() + 1);
  std::erase_if(leaders, [&](const db::RankedRow& leader) {
    const auto found = rows.position.find(leader.configuration);
    return found != rows.position.end() && rows.results[found->second].failure;
  });
  const auto& default_parameters = stored.space.default_parameters;
  Json::Array sizes;
  for (const auto& [name, size] : tuning.row.problem) sizes.emplace_back(Json::Array{name, std::to_string(size)});
  Json::Array times;
  for (const auto& row : rows.results) times.push_back(rounded(row.time_ms));
  Problem problem = tuning.row.problem;
  problem.insert(stored.space.problem.begin(), stored.space.problem.end());
  const Scope scope(stored.space, problem, tuning.device);

  Json json = Json::Object{
      {"device", tuning.device.name},
      {"platform", tuning.device.platform},
      {"driver", tuning.device.driver},
      {"problem", sizes},
      {"verified", origin ? origin->verified : stored.verified},
      {"cache", keyword(tuning.row.cache)},
      {"winner", leaders.empty() ? Json() : position_of(leaders.front().configuration)},
      {"default", default_parameters ? position_of(reader.configuration(stored.id, *default_parameters)) : Json()}};
  json.add("finalists", finalists_of(connection, tuning.row.id, rows))
      .add("refuted", std::move(refuted))
      .add("runs", std::move(rows.runs))
      .add("elapsed_s", std::move(rows.elapsed_s))
      .add("parameters", parameter_columns(stored.space, rows.results))
      .add("times", std::move(times))
      .add("bytes", work_of(scope, stored.space.bytes, rows))
      .add("flops", work_of(scope, stored.space.flops, rows))
      .add("causes", failure_causes(rows.results, texts));
  return json;
}

Json space_json(db::Connection& connection, const StoredSpace& stored) {
  const Json definition = Json::parse(stored.space.definition, stored.space.name);
  const Json* description = definition.find("description");
  auto path = connection.query("SELECT path FROM spaces WHERE id = ?", stored.id);
  const auto serving = db::Reader(connection).serving_space(stored.space.name);
  return Json::Object{{"description", description && description->get_if<std::string>() ? *description : Json("")},
                      {"path", path.next() ? path.text(0) : ""},
                      {"serving", serving && serving->id == stored.id}};
}

}  // namespace

Dataset collect(db::Connection& connection, const Request& request) {
  Dataset dataset;
  Texts texts;
  Json::Array spaces;
  Json::Array tunings;
  std::size_t opening = 0;
  for (const auto& stored : request.revisions) {
    for (const auto& tuning : db::choose_tunings(db::Reader(connection), stored->id, {})) {
      if (tuning.row.id == request.opening) opening = tunings.size();
      Rows rows = read_rows(connection, tuning.row.id);
      dataset.results += rows.results.size();
      tunings.push_back(tuning_json(connection, *stored, tuning, std::move(rows), texts));
      tunings.back().add("space", spaces.size());
    }
    spaces.push_back(space_json(connection, *stored));
  }
  dataset.tunings = tunings.size();
  dataset.json.add("name", request.revisions.front()->space.name)
      .add("version", request.version)
      .add("database", absolute_path(connection.path()))
      .add("opening", opening)
      .add("spaces", std::move(spaces))
      .add("tunings", std::move(tunings))
      .add("texts", texts.all());
  return dataset;
}

}  // namespace cltune::report
