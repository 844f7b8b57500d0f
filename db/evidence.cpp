// The Reader's queries about wrong results.

#include "db/evidence.hpp"

#include "core/values.hpp"
#include "db/reader.hpp"
#include "db/rows.hpp"

namespace cltune::db {
namespace {

// Follows a query's own tables, which must name a result `e`, and makes the rows that failure_rows reads.
const std::string failure_columns =
    "SELECT e.id, c.parameters, d.name, t.problem, e.status, f.phase, f.detail, f.code, f.log FROM ";
const std::string failure_tables = R"(
  CROSS JOIN tunings t ON t.id = e.tuning_id
  CROSS JOIN devices d ON d.id = t.device_id
  LEFT JOIN failures f ON f.result_id = e.id )";

// A crash, or a status that only a newer release knows, counts against a configuration until it is measured again.
const std::string counts_as_wrong = "(" + evidence::is_evidence + R"( OR (s1.id = s0.id AND +e.superseded = 0
  AND e.status NOT IN ('ok', 'unfit', 'build_failed', 'launch_failed', 'timed_out'))) )";

std::vector<FailureRow> failure_rows(const Connection& connection, Rows rows) {
  return rows.collect([&](const Rows& row) {
    return FailureRow{row.integer(0), connection.parse_stored(parse_parameters, row.text(1)), row.text(2),
                      connection.parse_stored(parse_problem, row.text(3)), stored_failure(row, 4, 5)};
  });
}

std::vector<SizeTrial> size_trial_rows(Connection& connection, const std::string& condition, Id id) {
  if (!connection.has_table("size_trials")) return {};
  const std::string query = R"(
    SELECT c.parameters, z.problem, z.failure, c.id, z.run_id, t.device_id
    FROM size_trials z
    CROSS JOIN configurations c ON c.id = z.configuration_id
    CROSS JOIN runs u ON u.id = z.run_id
    CROSS JOIN tunings t ON t.id = u.tuning_id WHERE )";
  return connection.query(query + condition, id).collect([&](const Rows& row) {
    return SizeTrial{connection.parse_stored(parse_parameters, row.text(0)),
                     connection.parse_stored(parse_problem, row.text(1)),
                     row.optional_text(2),
                     row.integer(3),
                     row.integer(4),
                     row.integer(5)};
  });
}

}  // namespace

std::vector<FailureRow> Reader::wrong_results(Id configuration) const {
  return failure_rows(connection_,
                      connection_.query(failure_columns + R"(
    configurations c0
    CROSS JOIN spaces s0 ON s0.id = c0.space_id )" +
                                            evidence::join_revisions + R"(
    CROSS JOIN configurations c ON c.space_id = s1.id AND c.parameters = c0.parameters
    CROSS JOIN results e ON e.configuration_id = c.id AND e.status != 'ok' AND )" +
                                            counts_as_wrong + failure_tables + "WHERE c0.id = ? ORDER BY e.id",
                                        configuration));
}

std::vector<FailureRow> Reader::wrong_results_of_revision(Id space) const {
  return failure_rows(connection_,
                      connection_.query(failure_columns + "spaces s0" + evidence::join_revisions + R"(
    CROSS JOIN configurations c ON c.space_id = s1.id
    CROSS JOIN results e ON e.configuration_id = c.id AND e.status != 'ok' AND )" +
                                            counts_as_wrong + failure_tables + "WHERE s0.id = ? ORDER BY e.id",
                                        space));
}

std::vector<FailureRow> Reader::refutations(Id tuning) const {
  return failure_rows(connection_, connection_.query(evidence::with_peers + failure_columns + R"(
    peers
    CROSS JOIN runs u ON u.tuning_id = peers.id
    CROSS JOIN results e ON e.run_id = u.id AND )" + evidence::is_evidence +
                                                         R"(
    CROSS JOIN configurations c ON c.id = e.configuration_id )" +
                                                         failure_tables + "ORDER BY e.id",
                                                     tuning));
}

std::vector<SizeTrial> Reader::size_trials(Id configuration) const {
  return size_trial_rows(connection_, "z.configuration_id = ?", configuration);
}

std::vector<SizeTrial> Reader::failed_size_trials(Id space) const {
  return size_trial_rows(connection_, "z.failure IS NOT NULL AND +c.space_id = ?", space);
}

}  // namespace cltune::db
