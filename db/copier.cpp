#include "db/copier.hpp"

#include <filesystem>

#include "core/values.hpp"
#include "db/evidence.hpp"
#include "db/reader.hpp"
#include "db/rows.hpp"

namespace cltune::db {
namespace {

static_assert(format_version == 1, "copy the new format's columns, and migrate a copy of an older source");

// Checks JSON before it is copied: text that Reader cannot parse would break every later query of the target.
template <class Parse>
std::string checked_json(const Connection& source, Parse parse, std::string text) {
  source.parse_stored(parse, text);
  return text;
}

Rows row_of(Connection& source, std::string_view sql, Id id) {
  Rows rows = source.query(sql, id);
  if (!rows.next()) source.damaged("a row refers to one that is missing");
  return rows;
}

}  // namespace

Id Copier::device(Id id) {
  if (const auto known = devices_.find(id); known != devices_.end()) return known->second;
  const Rows row =
      row_of(source_, "SELECT name, platform, driver, vendor, type, limits, used_at FROM devices WHERE id = ?", id);
  target_.run(R"(
    INSERT INTO devices (name, platform, driver, vendor, type, limits, used_at) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
    ON CONFLICT DO UPDATE SET vendor = ?4, type = ?5, limits = ?6, used_at = ?7 WHERE (?7, ?6) > (used_at, limits))",
              row.text(0), row.text(1), row.text(2), row.text(3), row.text(4),
              checked_json(source_, parse_problem, row.text(5)), row.text(6));
  const auto copy = target_.run("SELECT id FROM devices WHERE name = ? AND platform = ? AND driver = ?", row.text(0),
                                row.text(1), row.text(2));
  return devices_[id] = copy.value();
}

Id Copier::space(Id id) {
  if (const auto known = spaces_.find(id); known != spaces_.end()) return known->second;
  const Rows row = row_of(source_, R"(
    SELECT name, fingerprint, used_at, verified, path, source_digest, definition, source, imported
    FROM spaces WHERE id = ?)",
                          id);
  const std::filesystem::path path = row.text(4);
  target_.run(R"(
    INSERT INTO spaces (name, fingerprint, used_at, verified, path, source_digest, definition, source, imported)
    VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)
    ON CONFLICT DO UPDATE SET used_at = ?3, path = ?5, definition = ?7, source = ?8
    WHERE (?3, ?7, ?8, length(?5), ?5) > (used_at, definition, source, length(path), path))",
              row.text(0), row.text(1), row.text(2), row.integer(3),
              (detail_ == Detail::everything ? path : path.filename()).string(), row.text(5), row.text(6), row.text(7),
              row.integer(8));
  const auto copy = target_.run("SELECT id FROM spaces WHERE name = ? AND fingerprint = ?", row.text(0), row.text(1));
  return spaces_[id] = copy.value();
}

Id Copier::configuration(Id id) {
  if (const auto known = configurations_.find(id); known != configurations_.end()) return known->second;
  const Rows row = row_of(source_, "SELECT space_id, parameters FROM configurations WHERE id = ?", id);
  const Id owner = space(row.integer(0));
  const std::string parameters = checked_json(source_, parse_parameters, row.text(1));
  return configurations_[id] = configuration_id(target_, owner, parameters);
}

Id Copier::tuning(Id id) {
  if (const auto known = tunings_.find(id); known != tunings_.end()) return known->second;
  const Rows row = row_of(source_, "SELECT space_id, device_id, problem, cache FROM tunings WHERE id = ?", id);
  const Id owner = space(row.integer(0));
  const Id where = device(row.integer(1));
  const std::string problem = checked_json(source_, parse_problem, row.text(2));
  return tunings_[id] = tuning_id(target_, owner, where, problem, row.text(3));
}

const Copier::Run& Copier::copied_run(Id id) {
  if (const auto known = runs_.find(id); known != runs_.end()) return known->second;
  const Rows row = row_of(source_, R"(
    SELECT uid, tuning_id, started_at, ended_at, interrupted, version, strategy, seed, timeout_s, environment
    FROM runs WHERE id = ?)",
                          id);
  const Id owner = tuning(row.integer(1));
  const auto ended_at = row.optional_text(3);
  const std::string variables = detail_ == Detail::everything ? row.text(9) : "{}";
  if (const auto present = target_.run("SELECT id FROM runs WHERE uid = ?", row.text(0))) {
    if (target_.run("SELECT tuning_id FROM runs WHERE id = ?", *present) != owner) {
      source_.damaged("one of its runs belongs to another tuning in the database that it is merged into");
    }
    target_.run("UPDATE runs SET environment = ?2 WHERE id = ?1 AND length(environment) < length(?2)", *present,
                variables);
    coverage(id, *present);
    Run& known = runs_[id] = {*present, owner};
    // Two databases that imported the same rows share the run, but not its date.
    if (origin(id, *present) &&
        target_.run("UPDATE runs SET started_at = ?2, ended_at = ?3 WHERE id = ?1 AND started_at < ?2 RETURNING id",
                    *present, row.text(2), ended_at)) {
      changed_tunings_.insert(owner);
    }
    if (ended_at &&
        target_.run("UPDATE runs SET ended_at = ?, interrupted = ? WHERE id = ? AND ended_at IS NULL RETURNING id",
                    ended_at, row.integer(4), *present)) {
      known.has_just_ended = true;
      note_change(known);
    }
    return known;
  }
  const auto copy = target_.run(R"(
    INSERT INTO runs (uid, tuning_id, started_at, ended_at, interrupted, version, strategy, seed, timeout_s, environment)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id)",
                                row.text(0), owner, row.text(2), ended_at, row.integer(4), row.text(5), row.text(6),
                                row.integer(7), row.real(8), variables);
  origin(id, copy.value());
  coverage(id, copy.value());
  new_runs_.insert(copy.value());
  return runs_[id] = {copy.value(), owner};
}

bool Copier::origin(Id source_run, Id target_run) {
  Rows row = source_.query("SELECT format, file, digest, verified FROM imports WHERE run_id = ?", source_run);
  if (!row.next()) return false;
  target_.run(R"(
    INSERT INTO imports VALUES (?1, ?2, ?3, ?4, ?5)
    ON CONFLICT DO UPDATE SET format = ?2, file = ?3, digest = ?4 WHERE (?2, ?3, ?4) < (format, file, digest))",
              target_run, row.text(0), row.text(1), row.text(2), row.integer(3));
  return true;
}

void Copier::coverage(Id source_run, Id target_run) {
  if (!source_.has_table("coverage")) return;
  Rows row = source_.query("SELECT measured, valid FROM coverage WHERE run_id = ?", source_run);
  if (row.next()) add_coverage(target_, target_run, row.optional_integer(0), row.optional_integer(1));
}

void Copier::note_change(const Run& run) {
  changed_tunings_.insert(run.tuning);
  if (!new_runs_.contains(run.id)) completed_runs_.insert(run.id);
}

void Copier::contents(Id run) {
  const Id copy = copied_run(run).id;
  for (Rows rows = source_.query("SELECT id FROM results WHERE run_id = ? ORDER BY id", run); rows.next();) {
    result(rows.integer(0));
  }
  Rows rows = source_.query("SELECT configuration_id, stage, ordinal, time_ms FROM samples WHERE run_id = ?", run);
  while (rows.next()) {
    add_sample(target_, copy, configuration(rows.integer(0)), rows.text(1), rows.integer(2), rows.real(3));
  }
  finals(run);
  if (source_.has_table("named_files")) {
    for (Rows files = source_.query("SELECT name, digest FROM named_files WHERE run_id = ?", run); files.next();)
      add_named_file(target_, copy, files.text(0), files.text(1));
  }
  if (source_.has_table("energy_sensors")) {
    for (Rows row = source_.query("SELECT sensor FROM energy_sensors WHERE run_id = ?", run); row.next();)
      add_energy_sensor(target_, copy, row.text(0));
  }
  if (!source_.has_table("size_trials")) return;
  for (Rows trials = source_.query("SELECT configuration_id FROM size_trials WHERE run_id = ?", run); trials.next();)
    size_trial(run, trials.integer(0));
}

void Copier::size_trial(Id run, Id configuration) {
  const Run& copy = copied_run(run);
  Rows row = source_.query("SELECT problem, failure FROM size_trials WHERE run_id = ? AND configuration_id = ?", run,
                           configuration);
  if (row.next() && add_size_trial(target_, copy.id, this->configuration(configuration),
                                   checked_json(source_, parse_problem, row.text(0)), row.optional_text(1))) {
    note_change(copy);
  }
}

void Copier::finals(Id run) {
  const Run& copy = copied_run(run);
  if (const auto steadiness = stored_steadiness(source_, run)) add_steadiness(target_, copy.id, *steadiness);
  if (source_.has_table("finalist_ratios")) {
    for (Rows rows = source_.query("SELECT place, low, high FROM finalist_ratios WHERE run_id = ?", run); rows.next();)
      add_ratio(target_, copy.id, rows.integer(0), rows.real(1), rows.real(2));
  }
  if (source_.has_table("finalist_metrics")) {
    Rows rows = source_.query("SELECT place, NULL, energy_mj, objective FROM finalist_metrics WHERE run_id = ?", run);
    while (rows.next()) add_finalist_metrics(target_, copy.id, rows.integer(0), stored_metrics(rows, 1));
  }
  if (target_.run("SELECT 1 FROM finalists WHERE run_id = ? LIMIT 1", copy.id)) return;
  Rows rows = source_.query(
      "SELECT place, configuration_id, time_ms, low_ms, high_ms, samples, timeline FROM finalists WHERE run_id = ?",
      run);
  while (rows.next()) {
    const auto timeline = detail_ == Detail::everything ? rows.optional_text(6) : std::nullopt;
    target_.run("INSERT INTO finalists VALUES (?, ?, ?, ?, ?, ?, ?, ?)", copy.id, rows.integer(0),
                configuration(rows.integer(1)), rows.real(2), rows.real(3), rows.real(4), rows.integer(5), timeline);
    note_change(copy);
  }
  target_.run("UPDATE runs SET considered = max(considered, ?) WHERE id = ?",
              source_.run("SELECT considered FROM runs WHERE id = ?", run), copy.id);
}

void Copier::result(Id id) {
  const Rows row = row_of(source_, result_query_, id);
  const Run& owner = copied_run(row.integer(0));
  const Id measured = configuration(row.integer(1));
  const std::string status = row.text(2);
  const double time_ms = row.real(3);  // 0 for a failure.
  const auto find = [&] {
    return target_.run("SELECT id FROM results WHERE run_id = ? AND configuration_id = ?", owner.id, measured);
  };
  const auto present = find();
  if (present) {
    // A stored result changes only when it is verified at the check_at problems, fails as a finalist, or has its time
    // corrected for the device's speed before its run ends.
    if (status == "ok" && owner.has_just_ended)
      target_.run("UPDATE results SET time_ms = ? WHERE id = ? AND status = 'ok'", time_ms, *present);
    if (target_.run(R"(
      UPDATE results SET status = ?2, time_ms = nullif(?3, 0), build_ms = ?4, vetted = ?5
      WHERE id = ?1 AND status = 'ok' AND (?2 != 'ok' OR ?5 > vetted) RETURNING id)",
                    *present, status, time_ms, row.real(4), row.integer(5))) {
      note_change(owner);
    }
  } else {
    add_result(target_, {owner.tuning, measured, owner.id, status, time_ms, row.real(4), row.integer(5) != 0,
                         row.optional_real(6), /*superseded=*/true});
    ++new_results_;
    note_change(owner);
  }
  const Id copy = find().value();
  if (row.text(7) == evidence::withdrawn && withdraw_result(target_, copy)) note_change(owner);
  if (status != "ok") return failure(id, copy);
  // An older release's merge leaves the metrics out.
  if (!present || owner.has_just_ended || !target_.run("SELECT 1 FROM result_metrics WHERE result_id = ?", copy))
    set_metrics(target_, copy, stored_metrics(row, 8));
  if (!has_sources_) return;
  Rows source = source_.query("SELECT source FROM generated_sources WHERE result_id = ?", id);
  if (source.next()) add_source(target_, copy, source.text(0));
}

void Copier::failure(Id source_result, Id target_result) {
  const Rows row = row_of(source_, "SELECT phase, code, detail, log FROM failures WHERE result_id = ?", source_result);
  add_failure(target_, target_result, row.text(0), row.optional_integer(1), row.text(2),
              detail_ == Detail::everything ? row.text(3) : "");
}

}  // namespace cltune::db
