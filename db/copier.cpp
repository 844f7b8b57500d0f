#include "db/copier.hpp"

#include <filesystem>

#include "core/values.hpp"
#include "db/recompute_winner.hpp"
#include "db/rows.hpp"
#include "db/settle.hpp"

namespace cltune::db {
namespace {

// A run's columns that its end fills in, and those that it has from the start.
const std::string ending_columns = "ended_at, interrupted, measured, energy_sensor, " + steadiness_columns;
const std::string starting_columns = "started_at, version, strategy, seed, timeout_s, valid";
const std::string result_columns =
    "status, passed_check_at, time_ms, estimated_ms, least_ms, build_ms, elapsed_s, error, energy_mj, objective, "
    "source, " +
    resource_columns;
const std::string finalist_columns =
    "place, time_ms, low_ms, high_ms, samples, low_ratio, high_ratio, energy_mj, objective";

Rows row_of(Connection& source, std::string_view sql, Id id) {
  Rows rows = source.query(sql, id);
  if (!rows.next()) source.damaged("a row refers to one that is missing");
  return rows;
}

// "(?, ?, ?)", with a ? for each of the columns.
std::string slots_for(const std::string& columns) {
  const std::string insertion = Connection::insertion("", columns);
  return insertion.substr(insertion.rfind('('));
}

}  // namespace

// JSON and words are parsed before they are copied: text that Reader cannot parse would break later queries of the
// target.
Id Copier::device(Id id) {
  if (const auto known = devices_.find(id); known != devices_.end()) return known->second;
  const Rows row =
      row_of(source_, "SELECT name, platform, driver, vendor, type, limits, used_at FROM devices WHERE id = ?", id);
  source_.parse_numbers(row.text(5));
  target_.run(R"(
    INSERT INTO devices (id, name, platform, driver, vendor, type, limits, used_at)
    VALUES ((SELECT id FROM devices WHERE (name, platform, driver) = (?1, ?2, ?3)), ?1, ?2, ?3, ?4, ?5, ?6, ?7)
    ON CONFLICT DO UPDATE SET vendor = ?4, type = ?5, limits = ?6, used_at = ?7 WHERE (?7, ?6) > (used_at, limits))",
              row.from(0));
  const auto copy = target_.run("SELECT id FROM devices WHERE name = ? AND platform = ? AND driver = ?", row.text(0),
                                row.text(1), row.text(2));
  for (Rows rows = source_.query("SELECT name, value, steady FROM device_ceilings WHERE device_id = ?", id);
       rows.next();)
    add_ceiling(target_, copy.value(), source_.parse_word<Limit>(rows.text(0)), rows.real(1), rows.integer(2) != 0);
  return devices_[id] = copy.value();
}

Id Copier::space(Id id) {
  if (const auto known = spaces_.find(id); known != spaces_.end()) return known->second;
  const Rows row = row_of(
      source_, "SELECT path, name, fingerprint, used_at, definition, source, test, imported FROM spaces WHERE id = ?",
      id);
  source_.parse_stored(TestFingerprint::parse, row.text(6));
  const std::filesystem::path path = row.text(0);
  target_.run(R"(
    INSERT INTO spaces (id, path, name, fingerprint, used_at, definition, source, test, imported)
    VALUES ((SELECT id FROM spaces WHERE (name, fingerprint) = (?2, ?3)), ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)
    ON CONFLICT DO UPDATE SET path = ?1, used_at = ?4, definition = ?5, source = ?6, test = ?7
    WHERE (?4, ?5, ?6, length(?1), ?1) > (used_at, definition, source, length(path), path))",
              (detail_ == Detail::everything ? path : path.filename()).string(), row.from(1));
  names_.insert(row.text(1));
  const auto copy = target_.run("SELECT id FROM spaces WHERE name = ? AND fingerprint = ?", row.text(1), row.text(2));
  return spaces_[id] = copy.value();
}

Id Copier::configuration(Id id) {
  if (const auto known = configurations_.find(id); known != configurations_.end()) return known->second;
  const Rows row = row_of(source_, "SELECT space_id, parameters FROM configurations WHERE id = ?", id);
  return configurations_[id] =
             configuration_id(target_, space(row.integer(0)), source_.parse_stored(parse_parameters, row.text(1)));
}

// `known` is the target's tuning of a run that both databases have. Its test may be spelt otherwise, if only one of
// them has been run since it was migrated.
Id Copier::tuning(Id id, std::optional<Id> known) {
  if (const auto copied = tunings_.find(id); !known && copied != tunings_.end()) return copied->second;
  const Rows row = row_of(
      source_, "SELECT space_id, device_id, problem, cache, test, verified, range_end FROM tunings WHERE id = ?", id);
  const TuningKey key{space(row.integer(0)),
                      device(row.integer(1)),
                      source_.parse_numbers(row.text(2)),
                      source_.parse_word<CacheMode>(row.text(3)),
                      source_.parse_stored(TestFingerprint::parse, row.text(4)),
                      row.integer(5) != 0};
  if (known && !target_.run("SELECT 1 FROM tunings WHERE (id, space_id, device_id, problem, cache) = (?, ?, ?, ?, ?)",
                            known, key.space, key.device, row.text(2), row.text(3)))
    source_.damaged("one of its runs belongs to another tuning in the database that it is merged into");
  const Id copy = known ? *known : tuning_id(target_, key);
  if (!row.is_null(6)) {
    source_.parse_numbers(row.text(6));
    target_.run("UPDATE tunings SET range_end = max(coalesce(range_end, ''), ?) WHERE id = ?", row.text(6), copy);
  }
  return tunings_[id] = copy;
}

const Copier::Run& Copier::copied_run(Id id) {
  if (const auto known = runs_.find(id); known != runs_.end()) return known->second;
  const Rows row =
      row_of(source_, "SELECT tuning_id, environment, uid, " + starting_columns + " FROM runs WHERE id = ?", id);
  const Id owner = tuning(row.integer(0), target_.run("SELECT tuning_id FROM runs WHERE uid = ?", row.text(2)));
  const std::string variables = detail_ == Detail::everything ? row.text(1) : "{}";
  auto copy = target_.run("SELECT id FROM runs WHERE uid = ?", row.text(2));
  if (!copy) {
    copy = target_.insert("runs", "tuning_id, environment, uid, " + starting_columns, owner, variables, row.from(2));
    new_runs_.insert(*copy);
  }
  Run& run = runs_[id] = {*copy, owner};
  target_.run("UPDATE runs SET environment = ?2 WHERE id = ?1 AND length(environment) < length(?2)", copy, variables);
  const Rows ending = row_of(source_, "SELECT " + ending_columns + " FROM runs WHERE id = ?", id);
  if (!ending.is_null(0) && target_.run("SELECT ended_at IS NULL FROM runs WHERE id = ?", copy) == 1) {
    target_.run("WITH copy AS (SELECT ? AS id) UPDATE runs SET (" + ending_columns +
                    ") = " + slots_for(ending_columns) + "WHERE id = (SELECT id FROM copy)",
                copy, ending.from(0));
    run.has_just_ended = true;
    note_change(run);
  }
  Rows origin = source_.query("SELECT format, file, digest, verified FROM imports WHERE run_id = ?", id);
  if (!origin.next()) return run;
  target_.run(R"(
    INSERT INTO imports VALUES (?1, ?2, ?3, ?4, ?5)
    ON CONFLICT DO UPDATE SET format = ?2, file = ?3, digest = ?4 WHERE (?2, ?3, ?4) < (format, file, digest))",
              copy, origin.from(0));
  // Two databases that imported the same rows share the run, but not its date.
  if (target_.run("UPDATE runs SET started_at = ?2, ended_at = ?2 WHERE id = ?1 AND started_at < ?2 RETURNING id", copy,
                  row.text(3)))
    changed_tunings_.insert(owner);
  return run;
}

void Copier::note_change(const Run& run) {
  changed_tunings_.insert(run.tuning);
  if (!new_runs_.contains(run.id)) completed_runs_.insert(run.id);
}

void Copier::contents(Id run) {
  const Id copy = copied_run(run).id;
  for (Rows rows = source_.query("SELECT id FROM results WHERE run_id = ? ORDER BY id", run); rows.next();)
    result(rows.integer(0));
  samples(run, copy);
  finals(run);
  size_trials(run);
}

// Samples are only ever added to a run, so a copy that has as many has them all.
void Copier::samples(Id run, Id copy) {
  constexpr std::string_view count = "SELECT count(*) FROM samples WHERE run_id = ?";
  if (!new_runs_.contains(copy) && target_.run(count, copy) == source_.run(count, run)) return;
  for (Rows rows = source_.query("SELECT configuration_id, stage, ordinal, time_ms FROM samples WHERE run_id = ?", run);
       rows.next();) {
    target_.run("INSERT INTO samples VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING", copy,
                configuration(rows.integer(0)), rows.from(1));
  }
}

void Copier::size_trials(Id run) {
  Rows row =
      source_.query("SELECT configuration_id, problem, kind, status, detail FROM size_trials WHERE run_id = ?", run);
  while (row.next()) {
    source_.parse_numbers(row.text(1));
    source_.parse_word<Status>(row.text(3));
    const Run& copy = copied_run(run);
    if (target_.run("INSERT INTO size_trials VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING RETURNING 1", copy.id,
                    configuration(row.integer(0)), row.from(1)))
      note_change(copy);
  }
}

void Copier::finals(Id run) {
  const Run& copy = copied_run(run);
  if (target_.run("SELECT 1 FROM finalists WHERE run_id = ? LIMIT 1", copy.id)) return;
  Rows row = source_.query(
      "SELECT configuration_id, iif(?, timeline, NULL), " + finalist_columns + " FROM finalists WHERE run_id = ?",
      detail_ == Detail::everything, run);
  while (row.next()) {
    target_.insert("finalists", "run_id, configuration_id, timeline, " + finalist_columns, copy.id,
                   configuration(row.integer(0)), row.from(1));
    note_change(copy);
  }
  target_.run("UPDATE runs SET considered = max(considered, ?) WHERE id = ?",
              source_.run("SELECT considered FROM runs WHERE id = ?", run), copy.id);
}

Id Copier::result(Id id) {
  static const std::string select = "SELECT run_id, configuration_id, " + result_columns + " FROM results WHERE id = ?";
  static const std::string columns = "tuning_id, run_id, configuration_id, superseded, " + result_columns;
  const Rows row = row_of(source_, select, id);
  const Run& owner = copied_run(row.integer(0));
  const Id measured = configuration(row.integer(1));
  const bool has_failed = source_.parse_word<Status>(row.text(2)) != Status::ok;
  auto copy = target_.run("SELECT id FROM results WHERE run_id = ? AND configuration_id = ?", owner.id, measured);
  if (!copy) {
    copy = target_.insert("results", columns, owner.tuning, owner.id, measured, /*superseded=*/true, row.from(2));
    ++new_results_;
    note_change(owner);
  } else if (target_.run("SELECT status = 'ok' AND (? OR ? > passed_check_at) FROM results WHERE id = ?",
                         has_failed || owner.has_just_ended, row.integer(3), copy) == 1) {
    // A stored result changes only when it is verified at the check_at problems, fails as a finalist, or has its time
    // corrected for the device's speed before its run ends.
    target_.run("WITH copy AS (SELECT ? AS id) UPDATE results SET (" + result_columns +
                    ") = " + slots_for(result_columns) + "WHERE id = (SELECT id FROM copy)",
                copy, row.from(2));
    note_change(owner);
  }
  if (!has_failed) return *copy;
  const Rows failure =
      row_of(source_, "SELECT log, phase, problem, detail, code FROM failures WHERE result_id = ?", id);
  source_.parse_word<Phase>(failure.text(1));
  source_.parse_numbers(failure.text(2));
  target_.run(R"(
    INSERT INTO failures (result_id, log, phase, problem, detail, code) VALUES (?, ?, ?, ?, ?, ?)
    ON CONFLICT DO UPDATE SET log = excluded.log WHERE log = '')",
              copy, detail_ == Detail::everything ? failure.text(0) : "", failure.from(1));
  return *copy;
}

void Copier::finish() {
  // A tuning's latest run says whether its test is the present one.
  for (const auto& copied : std::map(tunings_)) {
    const auto latest = source_.run("SELECT id FROM runs WHERE tuning_id = ? ORDER BY started_at DESC", copied.first);
    copied_run(latest.value());
  }
  for (const Id tuning : changed_tunings_) recompute_winner(target_, tuning);
  for (const std::string& name : names_) settle_all(target_, name);
}

}  // namespace cltune::db
