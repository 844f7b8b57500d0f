#include "db/deletion.hpp"

#include <algorithm>
#include <set>

#include "core/values.hpp"
#include "db/evidence.hpp"
#include "db/settle.hpp"

namespace cltune::db {
namespace {

// The tunings that hold a failure which counts beyond its own test. That matters only for those that are not current.
std::set<Id> tunings_that_refute(Connection& connection, const SpaceRow& revision) try {
  if (!connection.run("SELECT 1 FROM tunings WHERE space_id = ? AND NOT current LIMIT 1", revision.id)) return {};
  const Program program = restore(revision);
  EvidenceReader evidence(program, connection, revision.id);
  std::set<Id> tunings;
  for (const Parameters& configuration : evidence.failed_configurations()) {
    for (const Verdict& failure : evidence.of(configuration).failures) {
      if (failure.status != Status::unfit && failure.status != Status::build_failed) tunings.insert(failure.tuning);
    }
  }
  return tunings;
} catch (const DatabaseError&) {
  return {};  // A revision that cannot be read serves nothing, and must still be deletable.
}

}  // namespace

std::vector<TuningToDelete> deletable_tunings(Connection& connection, const std::string& space) {
  const Reader reader(connection);
  const auto current = reader.space(space);
  if (!current) return {};
  const SpaceRow serving = reader.serving_space(space).value_or(*current);
  std::set<Id> with_evidence = tunings_that_refute(connection, *current);
  if (serving.id != current->id) with_evidence.merge(tunings_that_refute(connection, serving));
  const auto devices = reader.devices();
  const auto count = [&](std::string_view sql, Id id) {
    return static_cast<std::size_t>(connection.run(sql, id).value());
  };
  std::vector<TuningToDelete> all;
  Rows rows = connection.query(R"(
    SELECT t.id, s.fingerprint, t.device_id, t.problem, t.cache = 'warm',
           t.id IN (SELECT id FROM current_tunings WHERE space = ?1), t.current
    FROM spaces s JOIN tunings t ON t.space_id = s.id WHERE s.name = ?1 ORDER BY s.used_at DESC, t.device_id, t.id)",
                               space);
  while (rows.next()) {
    TuningToDelete tuning{.id = rows.integer(0),
                          .fingerprint = rows.text(1),
                          .current = rows.integer(5) != 0 ||
                                     ((rows.integer(6) != 0 || with_evidence.contains(rows.integer(0))) &&
                                      (rows.text(1) == current->fingerprint || rows.text(1) == serving.fingerprint)),
                          .device = devices.at(rows.integer(2)),
                          .problem = connection.parse_numbers(rows.text(3)),
                          .cache = rows.integer(4) != 0 ? CacheMode::warm : CacheMode::cold};
    tuning.runs = count("SELECT count(*) FROM runs WHERE tuning_id = ?", tuning.id);
    tuning.results =
        count("SELECT count(*) FROM runs u CROSS JOIN results r ON r.run_id = u.id WHERE u.tuning_id = ?", tuning.id);
    all.push_back(std::move(tuning));
  }
  return all;
}

void delete_tunings(Connection& connection, const std::string& space, const std::vector<TuningToDelete>& tunings) {
  const auto current = Reader(connection).space(space);
  if (!current) return;
  connection.expect_large_write();
  std::set<Id> devices;
  for (const auto& tuning : tunings) {
    devices.insert(connection.run("DELETE FROM tunings WHERE id = ? RETURNING device_id", tuning.id).value());
  }
  connection.run(R"(
    DELETE FROM configurations WHERE space_id IN (SELECT id FROM spaces WHERE name = ?)
      AND NOT EXISTS (SELECT 1 FROM results WHERE configuration_id = configurations.id))",
                 space);
  // Keep the current revision, even if empty, while an older revision has results and would otherwise become current.
  const bool keeps_current = std::ranges::any_of(Reader(connection).spaces(space), [&](const SpaceRow& revision) {
    return connection.run("SELECT 1 FROM tunings WHERE space_id = ? LIMIT 1", revision.id).has_value();
  });
  connection.run(
      "DELETE FROM spaces WHERE name = ? AND id != ? AND NOT EXISTS (SELECT 1 FROM tunings WHERE space_id = spaces.id)",
      space, keeps_current ? current->id : 0);
  for (const Id device : devices) {
    connection.run("DELETE FROM devices WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM tunings WHERE device_id = ?1)",
                   device);
  }
  settle_all(connection, space);
}

}  // namespace cltune::db
