#include "db/imports.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "core/values.hpp"
#include "db/rows.hpp"
#include "db/settle.hpp"
#include "support/hash.hpp"
#include "support/json_node.hpp"
#include "support/text.hpp"

namespace cltune::db {
namespace {

using Chosen = std::vector<const ImportedResult*>;

Status status_of(const ImportedResult& result) { return result.failure ? result.failure->status : Status::ok; }

// Imports with the same parameter and size names share a revision, so that one look-up can compare them all.
std::string fingerprint_of(const Import& import) {
  Fingerprint fingerprint;
  for (const auto* names : {&import.parameters, &import.sizes}) {
    fingerprint.add("imported").add(std::to_string(names->size()));
    for (const auto& name : std::set(names->begin(), names->end())) fingerprint.add(name);
  }
  return fingerprint.digest();
}

Chosen all_results(const Import& import) {
  Chosen all;
  for (const auto& result : import.results) all.push_back(&result);
  return all;
}

std::string digest_of(const Chosen& results) {
  Fingerprint rows;
  for (const auto* result : results) {
    rows.add(to_json(result->parameters).dump()).add(keyword(status_of(*result))).add(format_float(result->time_ms));
  }
  return rows.digest();
}

// The imported revision's definition: JSON like a space's file, listing every value imported so far.
std::string definition_of(const Import& import, const std::optional<SpaceRow>& before) {
  std::vector<std::string> names = import.parameters;
  std::map<std::string, std::set<Value>> values;
  if (before) {
    names.clear();
    const Json old = Json::parse(before->definition, import.space);
    for (const auto& parameter : JsonNode(old, import.space).at("parameters", "the database is damaged").members()) {
      names.push_back(parameter.key());
      for (const auto& item : parameter.items()) {
        if (const auto value = value_from_json(item.json())) values[parameter.key()].insert(*value);
      }
    }
  }
  for (const auto& result : import.results) {
    for (const auto& [name, value] : result.parameters) values[name].insert(value);
  }
  Json problem = Json::Object{};
  for (const auto& name : import.sizes) problem.add(name, import.problem.at(name));
  Json parameters = Json::Object{};
  for (const auto& name : names) {
    Json::Array list;
    for (const auto& value : values[name]) list.push_back(to_json(value));
    parameters.add(name, std::move(list));
  }
  return Json(Json::Object{{"problem", problem}, {"parameters", parameters}}).dump();
}

// The results not stored yet. Superseded results count as stored, or else two files that disagree would replace each
// other at every import.
Chosen new_results(Connection& connection, const Import& import, const std::optional<SpaceRow>& space) {
  const Reader reader(connection);
  const auto tuning = tuning_of(connection, import);
  Chosen chosen = all_results(import);
  if (!space || !tuning) return chosen;
  std::erase_if(chosen, [&](const ImportedResult* result) {
    // The tolerance allows for rounding when a time is converted from another unit.
    return connection
        .run(R"(
      SELECT 1 FROM results WHERE configuration_id = ? AND status = ? AND +tuning_id = ?
        AND abs(coalesce(time_ms, 0) - ?4) <= 1e-12 * ?4 LIMIT 1)",
             reader.configuration(space->id, result->parameters), keyword(status_of(*result)), tuning->id,
             result->time_ms)
        .has_value();
  });
  return chosen;
}

struct RunIds {
  TuningKey key;
  Id tuning = 0;
  Id run = 0;
};

RunIds begin_run(Connection& connection, const Import& import, const std::string& definition, const Chosen& results) {
  const std::string fingerprint = fingerprint_of(import);
  const std::string problem = to_json(import.problem).dump();
  // The device gets no used_at date, so it sorts after every device that cltune ran on.
  const auto device = connection.run(R"(
    INSERT INTO devices (name, platform, driver, vendor, type, limits) VALUES (?, ?, ?, ?, ?, '{}')
    ON CONFLICT DO UPDATE SET name = name RETURNING id)",
                                     import.device.name, import.device.platform, import.device.driver,
                                     import.device.vendor, keyword(import.device.type));
  const auto space =
      connection.run("INSERT INTO spaces (name, fingerprint, definition, imported, used_at) VALUES (?1, ?2, ?3, 1, " +
                         date_after("used_at", "spaces WHERE name = ?1") +
                         ") ON CONFLICT DO UPDATE SET used_at = excluded.used_at, definition = ?3 RETURNING id",
                     import.space, fingerprint, definition);
  const bool verified = shows_checks(results);
  const TuningKey key{space.value(), device.value(), import.problem, import.cache, {}, verified};
  const Id tuning = tuning_id(connection, key);

  // The run's uid is a hash of its contents, so a merge treats a file imported on two machines as one run. The run may
  // already exist with only some of its rows, copied from an export of winners.
  Fingerprint uid;
  uid.add(import.space).add(fingerprint).add(import.device.name).add(problem).add(keyword(import.cache));
  const std::string digest = digest_of(results);
  uid.add(digest).add(verified ? "verified" : "");
  const auto run = connection.run(
      "INSERT INTO runs (uid, tuning_id, interrupted, version, strategy, seed, timeout_s, environment, started_at) "
      "VALUES (?1, ?2, ?3, ?4, 'import', 0, 0, '{}', " +
          date_after("started_at", "runs WHERE tuning_id = ?2") +
          ") ON CONFLICT DO UPDATE SET started_at = excluded.started_at RETURNING id",
      uid.digest(), tuning, import.interrupted, std::string_view(CLTUNE_VERSION));
  connection.run("UPDATE runs SET ended_at = started_at WHERE id = ?", run);
  connection.run("INSERT OR IGNORE INTO imports VALUES (?, ?, ?, ?, ?)", run, import.format, import.file,
                 results.size() == import.results.size() ? digest : digest_of(all_results(import)), verified);
  return {key, tuning, run.value()};
}

}  // namespace

bool shows_checks(const std::vector<const ImportedResult*>& results) {
  return std::all_of(results.begin(), results.end(), [](const auto* row) { return row->failure || row->checked; }) &&
         std::any_of(results.begin(), results.end(), [](const auto* row) { return !row->failure; });
}

std::optional<std::string> imported_before_as(Connection& connection, const Import& import) {
  Rows rows = connection.query(R"(
    SELECT s.name FROM imports i CROSS JOIN runs u ON u.id = i.run_id CROSS JOIN tunings t ON t.id = u.tuning_id
    CROSS JOIN spaces s ON s.id = t.space_id CROSS JOIN devices d ON d.id = t.device_id
    WHERE i.digest = ? AND d.name = ? AND t.problem = ? ORDER BY s.name LIMIT 1)",
                               digest_of(all_results(import)), import.device.name, to_json(import.problem).dump());
  return rows.next() ? std::optional(rows.text(0)) : std::nullopt;
}

std::optional<TuningRow> tuning_of(Connection& connection, const Import& import) {
  const Reader reader(connection);
  const auto space = reader.space(import.space, fingerprint_of(import));
  const auto device = connection.run("SELECT id FROM devices WHERE name = ? AND platform = ? AND driver = ?",
                                     import.device.name, import.device.platform, import.device.driver);
  return space && device ? reader.tuning(space->id, *device, import.problem, import.cache) : std::nullopt;
}

std::size_t store_import(Connection& connection, const Import& import) {
  const auto before = Reader(connection).space(import.space, fingerprint_of(import));
  const Chosen results = new_results(connection, import, before);
  if (results.empty()) return 0;
  const std::string definition = definition_of(import, before);
  const RunIds ids = begin_run(connection, import, definition, results);
  for (const auto* result : results) {
    add_result(connection, ids.key, ids.tuning, ids.run,
               {result->parameters, result->failure, result->samples_ms, result->time_ms, result->build_ms,
                /*passed_check_at=*/true});
  }
  settle(connection, ids.key.space, imported_program(import.space, definition));
  return results.size();
}

}  // namespace cltune::db
