#include "db/rows.hpp"

#include "db/evidence.hpp"

namespace cltune::db {
namespace {

const std::string steadiness_columns =
    "steady, swing, stalled, delayed, measured_again, least_clock_mhz, most_clock_mhz, throttling, host_clock";
const std::string no_metrics = "(SELECT NULL AS error, NULL AS energy_mj, NULL AS objective)";

}  // namespace

Id tuning_id(Connection& connection, Id space, Id device, const std::string& problem, const std::string& cache) {
  const auto known =
      connection.run("SELECT id FROM tunings WHERE space_id = ? AND device_id = ? AND problem = ? AND cache = ?", space,
                     device, problem, cache);
  if (known) return *known;
  return connection
      .run("INSERT INTO tunings (space_id, device_id, problem, cache) VALUES (?, ?, ?, ?) RETURNING id", space, device,
           problem, cache)
      .value();
}

Id configuration_id(Connection& connection, Id space, const std::string& parameters) {
  const auto known =
      connection.run("SELECT id FROM configurations WHERE space_id = ? AND parameters = ?", space, parameters);
  if (known) return *known;
  return connection
      .run("INSERT INTO configurations (space_id, parameters) VALUES (?, ?) RETURNING id", space, parameters)
      .value();
}

Id add_result(Connection& connection, const ResultColumns& result) {
  const auto& [tuning, configuration, run, status, time_ms, build_ms, right_at_other_sizes, elapsed_s, superseded] =
      result;
  if (!superseded) {
    connection.run("UPDATE results SET superseded = 1 WHERE tuning_id = ? AND configuration_id = ? AND superseded = 0",
                   tuning, configuration);
  }
  constexpr std::string_view sql = R"(
    INSERT INTO results (tuning_id, configuration_id, run_id, status, time_ms, build_ms, vetted, elapsed_s, superseded)
    VALUES (?, ?, ?, ?, nullif(?, 0), ?, ?, ?, ?) RETURNING id)";
  return connection
      .run(sql, tuning, configuration, run, status, time_ms, build_ms, right_at_other_sizes, elapsed_s, superseded)
      .value();
}

void add_failure(Connection& connection, Id result, const std::string& phase, std::optional<std::int64_t> code,
                 const std::string& detail, const std::string& log) {
  connection.run("INSERT INTO failures VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE SET log = ?5 WHERE log = ''",
                 result, phase, code, detail, log);
}

void add_sample(Connection& connection, Id run, Id configuration, std::string_view stage, std::int64_t ordinal,
                double time_ms) {
  connection.run("INSERT INTO samples VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING", run, configuration, stage,
                 ordinal, time_ms);
}

bool add_size_trial(Connection& connection, Id run, Id configuration, const std::string& problem,
                    const std::optional<std::string>& failure) {
  return connection
      .run(R"(
    INSERT INTO size_trials (run_id, configuration_id, problem, failure) VALUES (?, ?, ?, ?)
    ON CONFLICT DO NOTHING RETURNING 1)",
           run, configuration, problem, failure)
      .has_value();
}

void add_source(Connection& connection, Id result, const std::string& source) {
  connection.run("INSERT INTO generated_sources (result_id, source) VALUES (?, ?) ON CONFLICT DO NOTHING", result,
                 source);
}

void add_named_file(Connection& connection, Id run, const std::string& name, const std::string& digest) {
  connection.run("INSERT INTO named_files (run_id, name, digest) VALUES (?, ?, ?) ON CONFLICT DO NOTHING", run, name,
                 digest);
}

void add_ratio(Connection& connection, Id run, std::int64_t place, double low, double high) {
  connection.run("INSERT INTO finalist_ratios (run_id, place, low, high) VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING",
                 run, place, low, high);
}

void set_metrics(Connection& connection, Id result, const OtherMetrics& metrics) {
  if (!metrics.error && !metrics.objective) return;
  connection.run("INSERT OR REPLACE INTO result_metrics (result_id, error, energy_mj, objective) VALUES (?, ?, ?, ?)",
                 result, metrics.error, metrics.energy_mj, metrics.objective);
}

void add_finalist_metrics(Connection& connection, Id run, std::int64_t place, const OtherMetrics& metrics) {
  if (!metrics.objective) return;
  connection.run(
      "INSERT INTO finalist_metrics (run_id, place, energy_mj, objective) VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING",
      run, place, metrics.energy_mj, metrics.objective);
}

void add_coverage(Connection& connection, Id run, std::optional<std::int64_t> measured,
                  std::optional<std::int64_t> valid) {
  connection.run("INSERT INTO coverage VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET measured = coalesce(measured, ?2)",
                 run, measured, valid);
}

void add_energy_sensor(Connection& connection, Id run, const std::string& sensor) {
  connection.run("INSERT INTO energy_sensors (run_id, sensor) VALUES (?, ?) ON CONFLICT DO NOTHING", run, sensor);
}

std::string join_metrics(Connection& connection) {
  return connection.has_table("result_metrics") ? " LEFT JOIN result_metrics m ON m.result_id = r.id "
                                                : " CROSS JOIN " + no_metrics + " m ";
}

std::string join_finalist_metrics(Connection& connection) {
  return connection.has_table("finalist_metrics")
             ? " LEFT JOIN finalist_metrics g ON g.run_id = f.run_id AND g.place = f.place "
             : " CROSS JOIN " + no_metrics + " g ";
}

OtherMetrics stored_metrics(const Rows& row, int error) {
  return {row.optional_real(error), row.optional_real(error + 1), row.optional_real(error + 2)};
}

void add_steadiness(Connection& connection, Id run, const Steadiness& steadiness) {
  const auto& [steady, swing, stalled, delayed, measured_again, least_mhz, most_mhz, throttling, host_clock] =
      steadiness;
  connection.run("INSERT INTO steadiness (run_id, " + steadiness_columns +
                     ") VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
                 run, steady, swing, stalled, delayed, measured_again, least_mhz, most_mhz, throttling, host_clock);
}

std::optional<Steadiness> stored_steadiness(Connection& connection, Id run) {
  if (!connection.has_table("steadiness")) return std::nullopt;
  Rows row = connection.query("SELECT " + steadiness_columns + " FROM steadiness WHERE run_id = ?", run);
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

Id add_screening(Connection& connection, const ResultColumns& result, const Failure* failure,
                 const std::vector<double>& samples_ms) {
  const Id id = add_result(connection, result);
  if (failure != nullptr)
    add_failure(connection, id, keyword(failure->phase), failure->code, failure->detail, failure->log);
  std::int64_t ordinal = 0;
  for (const double sample : samples_ms)
    add_sample(connection, result.run, result.configuration, "screening", ordinal++, sample);
  return id;
}

std::string date_after(const std::string& column, const std::string& rows) {
  return "max(strftime('%Y-%m-%dT%H:%M:%fZ'), coalesce((SELECT strftime('%Y-%m-%dT%H:%M:%fZ', max(" + column +
         "), '+0.001 seconds') FROM " + rows + "), ''))";
}

Status stored_status(const std::string& word) { return parse_keyword<Status>(word).value_or(Status::launch_failed); }

Failure stored_failure(const Rows& row, int status, int phase) {
  const std::string word = row.text(status);
  const std::string unknown = keyword(stored_status(word)) == word ? "" : "(stored as '" + word + "') ";
  const auto code = row.is_null(phase + 2) ? std::nullopt : std::optional(static_cast<int>(row.integer(phase + 2)));
  return {stored_status(word), parse_keyword<Phase>(row.text(phase)).value_or(Phase::launch),
          unknown + row.text(phase + 1), code, row.text(phase + 3)};
}

bool withdraw_result(Connection& connection, Id result) {
  return connection
      .run("UPDATE results SET superseded = " + evidence::withdrawn +
               " WHERE id = ? AND superseded != " + evidence::withdrawn + " RETURNING id",
           result)
      .has_value();
}

}  // namespace cltune::db
