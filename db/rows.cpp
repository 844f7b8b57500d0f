#include "db/rows.hpp"

#include "core/values.hpp"

namespace cltune::db {

Id tuning_id(Connection& connection, TuningKey key) {
  const std::string problem = to_json(key.problem).dump();
  Rows row = connection.query(
      "SELECT id, test FROM tunings WHERE space_id = ? AND device_id = ? AND problem = ? AND cache = ? ORDER BY id "
      "DESC",
      key.space, key.device, problem, keyword(key.cache));
  while (row.next()) {
    TestFingerprint stored = connection.parse_stored(TestFingerprint::parse, row.text(1));
    if (stored.differs(key.test)) continue;
    key.test.parts.merge(stored.parts);
    connection.run("UPDATE tunings SET test = ?, verified = min(verified, ?) WHERE id = ?", key.test.text(),
                   key.verified, row.integer(0));
    return row.integer(0);
  }
  return connection.insert("tunings", "space_id, device_id, problem, cache, test, verified", key.space, key.device,
                           problem, keyword(key.cache), key.test.text(), key.verified);
}

Id configuration_id(Connection& connection, Id space, const Parameters& parameters) {
  const std::string text = to_json(parameters).dump();
  const auto known = connection.run("SELECT id FROM configurations WHERE space_id = ? AND parameters = ?", space, text);
  return known ? *known : connection.insert("configurations", "space_id, parameters", space, text);
}

void add_result(Connection& connection, const TuningKey& key, Id tuning, Id run, const NewResult& result) {
  const Id configuration = configuration_id(connection, key.space, result.parameters);
  // To look is much quicker than a statement that changes nothing.
  if (connection.run("SELECT 1 FROM results WHERE configuration_id = ? LIMIT 1", configuration)) {
    // A configuration that fails in the finals replaces its screening result from the same run.
    connection.run("DELETE FROM results WHERE run_id = ? AND configuration_id = ?", run, configuration);
    connection.run("UPDATE results SET superseded = 1 WHERE tuning_id = ? AND configuration_id = ? AND superseded = 0",
                   tuning, configuration);
  }
  const auto& failure = result.failure;
  const auto& [registers, spill_bytes, local_bytes, private_bytes, occupancy, occupancy_limit, rounds] =
      result.resources;
  static const std::string columns =
      "tuning_id, configuration_id, run_id, status, time_ms, build_ms, passed_check_at, elapsed_s, error, energy_mj, "
      "objective, estimated_ms, least_ms, source, " +
      resource_columns;
  const auto if_dismissed = [&](double time_ms) {
    return failure && failure->status == Status::too_slow ? std::optional(time_ms) : std::nullopt;
  };
  const Id id = connection.insert(
      "results", columns, tuning, configuration, run, keyword(failure ? failure->status : Status::ok),
      failure ? std::nullopt : std::optional(result.time_ms), result.build_ms, result.passed_check_at && !failure,
      result.elapsed_s, result.metrics.error, result.metrics.energy_mj, result.metrics.objective,
      if_dismissed(result.time_ms), if_dismissed(result.least_ms),
      failure || result.source.empty() ? std::nullopt : std::optional(result.source), registers, spill_bytes,
      local_bytes, private_bytes, occupancy, occupancy_limit, rounds);
  if (failure) {
    connection.insert("failures", "result_id, phase, detail, code, log, problem", id, keyword(failure->phase),
                      failure->detail, failure->code, failure->log,
                      to_json(failure->problem.empty() ? key.problem : failure->problem).dump());
  }
  add_samples(connection, run, configuration, "screening", result.samples_ms);
}

void add_samples(Connection& connection, Id run, Id configuration, std::string_view stage,
                 const std::vector<double>& samples_ms) {
  if (samples_ms.empty()) return;
  std::int64_t ordinal =
      connection
          .run("SELECT count(*) FROM samples WHERE run_id = ? AND configuration_id = ? AND stage = ?", run,
               configuration, stage)
          .value();
  for (const double sample : samples_ms)
    connection.run("INSERT INTO samples VALUES (?, ?, ?, ?, ?)", run, configuration, stage, ordinal++, sample);
}

void add_size_trial(Connection& connection, Id run, Id configuration, const SizeTrial& trial) {
  connection.run("INSERT OR REPLACE INTO size_trials VALUES (?, ?, ?, ?, ?, ?)", run, configuration,
                 to_json(trial.problem).dump(), keyword(trial.kind), keyword(trial.status), trial.detail);
}

void add_ceiling(Connection& connection, Id device, Limit limit, double value, bool is_steady) {
  connection.run(R"(
    INSERT INTO device_ceilings VALUES (?1, ?2, ?3, ?4)
    ON CONFLICT DO UPDATE SET value = iif(?5, min(value, ?3), max(value, ?3)), steady = max(steady, ?4))",
                 device, keyword(limit), value, is_steady, /*lower is better:*/ limit == Limit::launch);
}

std::string date_after(const std::string& column, const std::string& rows) {
  return "max(strftime('%Y-%m-%dT%H:%M:%fZ'), coalesce((SELECT strftime('%Y-%m-%dT%H:%M:%fZ', max(" + column +
         "), '+0.001 seconds') FROM " + rows + "), ''))";
}

}  // namespace cltune::db
