#include "db/reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <tuple>

#include "core/values.hpp"
#include "db/imports.hpp"

namespace cltune::db {
namespace {

// The default configuration is a finalist however slow it is, so only finalists this near the winner keep their places.
constexpr double near_factor = 1.5;

const std::string select_spaces = "SELECT id, name, fingerprint, path, definition, source, imported FROM spaces s ";
const std::string latest_first = " ORDER BY imported, used_at DESC, fingerprint ";
const std::string select_tunings =
    "SELECT id, device_id, problem, cache, space_id, verified, finals_id IS NOT NULL FROM tunings t WHERE ";
const std::string is_ranked =
    " r.superseded = 0 AND r.status = 'ok' AND r.passed_check_at = 1 AND r.refuted_by IS NULL ";

SpaceRow space_row(const Rows& row) {
  return {row.integer(0), row.text(1), row.text(2), row.text(3), row.text(4), row.text(5), row.integer(6) != 0};
}

std::vector<TuningRow> tuning_rows(const Connection& connection, Rows rows) {
  return rows.collect([&](const Rows& row) {
    return TuningRow{row.integer(0),
                     row.integer(1),
                     connection.parse_numbers(row.text(2)),
                     connection.parse_word<CacheMode>(row.text(3)),
                     row.integer(4),
                     row.integer(5) != 0,
                     row.integer(6) != 0};
  });
}

// Reads the columns error, energy_mj and objective, which start at `error`.
OtherMetrics metrics_in(const Rows& row, int error) {
  return {row.optional_real(error), row.optional_real(error + 1), row.optional_real(error + 2)};
}

std::vector<RankedRow> ranked_rows(const Connection& connection, Rows rows, bool finalists) {
  return rows.collect([&](const Rows& row) {
    const Estimate time{row.real(2), row.real(3), row.real(4), static_cast<std::size_t>(row.integer(5))};
    return RankedRow{
        row.integer(0),     connection.parse_stored(parse_parameters, row.text(1)), time, finalists, metrics_in(row, 6),
        row.integer(9) != 0};
  });
}

// Reads the first five columns: status, phase, detail, code and log.
Failure failure_in(const Connection& connection, const Rows& row) {
  return {connection.parse_word<Status>(row.text(0)), connection.parse_word<Phase>(row.text(1)), row.text(2),
          row.is_null(3) ? std::nullopt : std::optional(static_cast<int>(row.integer(3))), row.text(4)};
}

}  // namespace

Program restore(const SpaceRow& revision) {
  try {
    Program program = revision.imported ? imported_program(revision.name, revision.definition)
                                        : restore_program(revision.name, revision.definition, revision.source);
    program.name = revision.name;
    program.fingerprint = revision.fingerprint;
    return program;
  } catch (const InputError& error) {
    throw DatabaseError(std::string("the database holds a space that cannot be read: ") + error.what());
  }
}

std::optional<SpaceRow> Reader::space(const std::string& name, const std::optional<std::string>& fingerprint) const {
  Rows rows = connection_.query(select_spaces + R"(
    WHERE id = (SELECT id FROM spaces WHERE name = ?1 AND fingerprint = coalesce(?2, fingerprint))" +
                                    latest_first + "LIMIT 1)",
                                name, fingerprint);
  return rows.next() ? std::optional(space_row(rows)) : std::nullopt;
}

std::optional<SpaceRow> Reader::serving_space(const std::string& name) const {
  Rows rows = connection_.query(select_spaces + R"(
    WHERE id = (SELECT id FROM spaces s WHERE name = ? AND NOT imported ORDER BY
      NOT EXISTS (SELECT 1 FROM tunings WHERE space_id = s.id) OR
      EXISTS (SELECT 1 FROM tunings t CROSS JOIN results r ON r.tuning_id = t.id
              WHERE t.space_id = s.id AND r.superseded = 0 AND r.status = 'ok' AND r.passed_check_at = 1) DESC,
      used_at DESC, fingerprint LIMIT 1))",
                                name);
  return rows.next() ? std::optional(space_row(rows)) : std::nullopt;
}

std::vector<SpaceRow> Reader::spaces(const std::string& name, Made made) const {
  const char* kind = made == Made::by_runs ? " AND NOT imported" : made == Made::by_imports ? " AND imported" : "";
  return connection_.query(select_spaces + "WHERE name = ?" + kind + latest_first, name).collect(space_row);
}

std::optional<RaceCheck> Reader::race_check(Id space, const Parameters& parameters, const Problem& problem) const {
  Rows row = connection_.query("SELECT ending, detail FROM race_checks WHERE configuration_id = ? AND problem = ?",
                               configuration(space, parameters), to_json(problem).dump());
  if (!row.next()) return std::nullopt;
  return RaceCheck{connection_.parse_word<RaceCheck::Ending>(row.text(0)), row.text(1)};
}

bool Reader::has_too_slow_race_check(Id space) const {
  return connection_
      .run(R"(
    SELECT 1 FROM race_checks CROSS JOIN configurations c ON c.id = configuration_id
    WHERE ending = 'too_slow' AND space_id = ? LIMIT 1)",
           space)
      .has_value();
}

std::map<Id, DeviceInfo> Reader::devices() const {
  std::map<Id, DeviceInfo> devices;
  for (Rows rows = connection_.query("SELECT id, name, vendor, platform, driver, type, limits FROM devices");
       rows.next();) {
    DeviceInfo& device = devices[rows.integer(0)];
    device = {rows.text(1), rows.text(2), rows.text(3), rows.text(4),
              parse_keyword<DeviceType>(rows.text(5)).value_or(DeviceType::accelerator)};
    auto limits = connection_.parse_numbers(rows.text(6));
    for (const auto& field : limit_fields())
      device.limits.*field.member = static_cast<std::uint64_t>(limits[field.name]);
  }
  return devices;
}

Ceilings Reader::ceilings(Id device) const {
  Ceilings ceilings;
  for (Rows rows = connection_.query("SELECT name, value, steady FROM device_ceilings WHERE device_id = ?", device);
       rows.next();)
    ceilings[connection_.parse_word<Limit>(rows.text(0))] = {rows.real(1), rows.integer(2) != 0};
  return ceilings;
}

std::vector<Id> Reader::latest_devices() const {
  return connection_.query("SELECT id FROM devices ORDER BY used_at DESC, name, platform, driver")
      .collect([](const Rows& row) { return row.integer(0); });
}

std::vector<TuningRow> Reader::tunings(Id space, std::optional<Id> device) const {
  return tuning_rows(connection_, connection_.query(select_tunings + R"(
    space_id = ?1 AND device_id BETWEEN coalesce(?2, 0) AND coalesce(?2, 1 << 62) AND current ORDER BY id DESC)",
                                                    space, device));
}

std::vector<TuningRow> Reader::tunings(const std::set<Id>& ids) const {
  return tuning_rows(connection_,
                     connection_.query(select_tunings + "id IN (SELECT value FROM json_each(?)) AND current",
                                       Json(std::vector(ids.begin(), ids.end())).dump()));
}

std::vector<TuningRow> Reader::tunings_of_all_tests(Id space) const {
  return tuning_rows(connection_, connection_.query(select_tunings + R"(
    space_id = ? AND EXISTS (SELECT 1 FROM results WHERE tuning_id = t.id AND superseded = 0) ORDER BY id DESC)",
                                                    space));
}

bool Reader::is_tuned(Id space, Id device) const {
  return connection_.run("SELECT 1 FROM tunings WHERE space_id = ? AND device_id = ? LIMIT 1", space, device)
      .has_value();
}

std::optional<TuningRow> Reader::tuning(Id space, Id device, const Problem& problem, CacheMode cache) const {
  const auto rows = tuning_rows(
      connection_,
      connection_.query(select_tunings + "space_id = ? AND device_id = ? AND problem = ? AND cache = ? AND current",
                        space, device, to_json(problem).dump(), keyword(cache)));
  return rows.empty() ? std::nullopt : std::optional(rows.front());
}

TestFingerprint Reader::test(Id tuning) const {
  Rows row = connection_.query("SELECT test FROM tunings WHERE id = ?", tuning);
  return row.next() ? connection_.parse_stored(TestFingerprint::parse, row.text(0)) : TestFingerprint();
}

std::vector<std::pair<Problem, Problem>> Reader::ranges(Id space, Id device, CacheMode cache) const {
  Rows rows = connection_.query(
      "SELECT problem, range_end FROM tunings WHERE space_id = ? AND device_id = ? AND cache = ? AND range_end NOT "
      "NULL",
      space, device, keyword(cache));
  return rows.collect([&](const Rows& row) {
    return std::pair(connection_.parse_numbers(row.text(0)), connection_.parse_numbers(row.text(1)));
  });
}

std::vector<RankedRow> Reader::finalists(Id tuning) const {
  auto ranked = ranked_rows(connection_,
                            connection_.query(R"(
    SELECT c.id, c.parameters, f.time_ms, f.low_ms, f.high_ms, f.samples, r.error, f.energy_mj, f.objective, r.suspect
    FROM tunings t
    CROSS JOIN finalists f ON f.run_id = t.finals_id
    CROSS JOIN results r INDEXED BY results_current ON r.tuning_id = t.id AND r.configuration_id = f.configuration_id
    CROSS JOIN configurations c ON c.id = f.configuration_id
    WHERE t.id = ? AND)" + is_ranked + "ORDER BY r.suspect, f.place",
                                              tuning),
                            /*finalists=*/true);
  Rows first = connection_.query(
      "SELECT score FROM tunings t CROSS JOIN finalists ON run_id = finals_id AND place = 1 WHERE t.id = ?", tuning);
  if (!ranked.empty() && first.next() && times_worse(ranked.front().score(), first.real(0)) > near_factor) return {};
  return ranked;
}

std::vector<RankedRow> Reader::ranking(Id tuning, std::size_t limit) const {
  std::vector<RankedRow> ranked = finalists(tuning);
  const std::size_t finalist_count = ranked.size();
  const auto is_far = [&](const RankedRow& row) {
    return row.suspect != ranked.front().suspect || times_worse(row.score(), ranked.front().score()) > near_factor;
  };
  const auto near_count = static_cast<std::size_t>(std::find_if(ranked.begin(), ranked.end(), is_far) - ranked.begin());
  if (near_count < limit || ranked.front().suspect) {
    Rows rows = connection_.query(R"(
      SELECT c.id, c.parameters, r.time_ms, r.time_ms, r.time_ms, 0, r.error, r.energy_mj, r.objective, r.suspect
      FROM results r CROSS JOIN configurations c ON c.id = r.configuration_id WHERE r.tuning_id = ? AND)" +
                                      is_ranked + "ORDER BY r.suspect, r.score, r.time_ms, c.parameters LIMIT ?",
                                  tuning, limit + finalist_count);
    for (auto& row : ranked_rows(connection_, std::move(rows), /*finalists=*/false)) {
      const auto same = [&](const RankedRow& finalist) { return finalist.configuration == row.configuration; };
      if (std::none_of(ranked.begin(), ranked.begin() + finalist_count, same)) ranked.push_back(std::move(row));
    }
    std::stable_sort(ranked.begin() + near_count, ranked.end(),
                     [](const auto& a, const auto& b) { return a.score() < b.score(); });
    std::stable_partition(ranked.begin(), ranked.end(), [](const RankedRow& row) { return !row.suspect; });
  }
  ranked.resize(std::min(ranked.size(), limit));
  return ranked;
}

// The winner is nearly always accepted, so the runners-up are read only when it is not.
bool Reader::find_in_ranking(Id tuning, const std::function<bool(const RankedRow&)>& accepts) const {
  std::size_t tried = 0;
  for (const std::size_t limit : {std::size_t{1}, most_runners_up}) {
    for (const auto rows = ranking(tuning, limit); tried < rows.size(); ++tried) {
      if (accepts(rows[tried])) return true;
    }
  }
  return false;
}

std::vector<ResultRow> Reader::results(Id tuning, Reading reading) const {
  // The list of ids comes in order, so no rows need sorting.
  Rows rows = connection_.query(R"(
    SELECT w.status, f.phase, f.detail, f.code, f.log, nullif(f.problem, t.problem), r.configuration_id,
           iif(?2, (SELECT parameters FROM configurations WHERE id = r.configuration_id), NULL), w.time_ms,
           w.passed_check_at, u.timeout_s, w.build_ms, r.run_id, w.error, w.energy_mj, w.objective, r.suspect,
           r.registers, r.spill_bytes, r.local_bytes, r.private_bytes, r.occupancy, r.occupancy_limit, r.rounds,
           w.estimated_ms, w.least_ms
    FROM tunings t
    CROSS JOIN results r ON r.id IN (SELECT id FROM results WHERE tuning_id = ?1 AND superseded = 0)
    CROSS JOIN results w ON w.id = coalesce(r.refuted_by, r.id)
    CROSS JOIN runs u ON u.id = w.run_id
    LEFT JOIN failures f ON f.result_id = w.id WHERE t.id = ?1 ORDER BY r.id)",
                                tuning, reading == Reading::everything);
  return rows.collect([&](const Rows& row) {
    auto failure = row.text(0) == keyword(Status::ok) ? std::nullopt : std::optional(failure_in(connection_, row));
    if (failure && !row.is_null(5)) failure->problem = connection_.parse_numbers(row.text(5));
    return ResultRow{
        .configuration = row.integer(6),
        .parameters =
            reading == Reading::everything ? connection_.parse_stored(parse_parameters, row.text(7)) : Parameters(),
        .failure = std::move(failure),
        .time_ms = row.optional_real(8),
        .passed_check_at = row.integer(9) != 0,
        .timeout_s = row.real(10),
        .build_ms = row.real(11),
        .run = row.integer(12),
        .metrics = metrics_in(row, 13),
        .suspect = row.integer(16) != 0,
        .resources = {row.optional_integer(17), row.optional_integer(18), row.optional_integer(19),
                      row.optional_integer(20), row.optional_real(21), row.optional_text(22), row.optional_real(23)},
        .dismissal = {row.optional_real(24).value_or(0), row.optional_real(25).value_or(0)}};
  });
}

std::vector<ResultRow> Reader::results_with_finals(Id tuning, Reading reading) const {
  std::vector<ResultRow> rows = results(tuning, reading);
  const std::vector<RankedRow> ranked = finalists(tuning);
  for (auto& row : rows) {
    for (std::size_t k = 0; k < ranked.size(); ++k) {
      if (ranked[k].configuration != row.configuration) continue;
      row.place = k + 1;
      row.time_ms = ranked[k].time.median;
      row.metrics = ranked[k].metrics;
    }
  }
  return rows;
}

std::vector<ResultRow> Reader::ranked_results(Id tuning, Reading reading) const {
  std::vector<ResultRow> rows = results_with_finals(tuning, reading);
  // A far slower finalist, which the default often is, sorts by its objective like any other result.
  const auto key_of = [](ResultRow& row) {
    return std::tuple(row.failure.has_value(), row.suspect, row.place != 1, row.score(), row.time_ms, &row);
  };
  std::vector<decltype(key_of(rows.front()))> keys(rows.size());
  std::ranges::transform(rows, keys.begin(), key_of);
  std::sort(keys.begin(), keys.end());
  std::vector<ResultRow> ranked;
  ranked.reserve(rows.size());
  for (const auto& key : keys) ranked.push_back(std::move(*std::get<ResultRow*>(key)));
  return ranked;
}

Failure Reader::failure(Id result) const {
  Rows row = connection_.query(
      "SELECT status, phase, detail, code, log FROM results JOIN failures ON result_id = id WHERE id = ?", result);
  if (!row.next()) connection_.damaged("a failure has no cause");
  return failure_in(connection_, row);
}

std::optional<std::string> Reader::generated_source(Id tuning, Id configuration) const {
  Rows row =
      connection_.query("SELECT source FROM results WHERE tuning_id = ? AND configuration_id = ? AND superseded = 0",
                        tuning, configuration);
  return row.next() ? row.optional_text(0) : std::nullopt;
}

std::optional<double> Reader::screening_score(Id tuning, Id configuration) const {
  Rows rows = connection_.query(R"(
    SELECT iif(status = 'ok' AND refuted_by IS NULL, score, NULL) FROM results
    WHERE tuning_id = ? AND configuration_id = ? AND superseded = 0 AND status != 'too_slow')",
                                tuning, configuration);
  if (!rows.next()) return std::nullopt;
  return rows.optional_real(0).value_or(std::numeric_limits<double>::infinity());
}

std::map<Status, std::size_t> Reader::counts(Id tuning) const {
  std::map<Status, std::size_t> counts;
  Rows rows = connection_.query(R"(
    SELECT w.status, count(*) FROM results r CROSS JOIN results w ON w.id = coalesce(r.refuted_by, r.id)
    WHERE r.tuning_id = ? AND r.superseded = 0 GROUP BY 1)",
                                tuning);
  while (rows.next()) counts[connection_.parse_word<Status>(rows.text(0))] = static_cast<std::size_t>(rows.integer(1));
  return counts;
}

std::string Reader::last_run(Id tuning) const {
  Rows rows = connection_.query("SELECT max(started_at) FROM runs WHERE tuning_id = ?", tuning);
  return rows.next() ? rows.text(0) : "";
}

std::optional<Id> Reader::configuration(Id space, const Parameters& parameters) const {
  return connection_.run("SELECT id FROM configurations WHERE space_id = ? AND parameters = ?", space,
                         to_json(parameters).dump());
}

}  // namespace cltune::db
