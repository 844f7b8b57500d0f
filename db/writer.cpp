#include "db/writer.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "model/values.hpp"

namespace cltune::db {
namespace {

constexpr auto write = Connection::Mode::write;

// The variables that change what drivers do. No other is stored, since any might hold a secret.
Json driver_environment() {
  constexpr std::array prefixes{"POCL_", "OCLGRIND_", "CUDA_CACHE_", "CUDA_VISIBLE_", "AMD_OCL_", "CL_CONFIG_"};
  Json::Object variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    const std::size_t equals = text.find('=');
    if (std::any_of(prefixes.begin(), prefixes.end(), [&](const char* prefix) { return text.starts_with(prefix); })) {
      variables.emplace_back(text.substr(0, equals), text.substr(equals + 1));
    }
  }
  return variables;
}

}  // namespace

RunWriter::RunWriter(Connection& connection, const RunDescription& run) : connection_(connection), cache_(run.cache) {
  Transaction transaction(connection, write);
  // Each date is later than those that it is compared with, even if a clock was wrong.
  device_ = connection
                .run(R"(
    INSERT INTO devices (name, platform, driver, vendor, type, limits, used_at)
    VALUES (?, ?, ?, ?, ?, ?, max(strftime('%Y-%m-%dT%H:%M:%fZ'), coalesce(
      (SELECT strftime('%Y-%m-%dT%H:%M:%fZ', max(used_at), '+0.001 seconds') FROM devices), '')))
    ON CONFLICT DO UPDATE SET limits = excluded.limits, used_at = excluded.used_at RETURNING id)",
                     run.device.name, run.device.platform, run.device.driver, run.device.vendor,
                     keyword(run.device.type), to_json(run.device.limits).dump())
                .value();
  const SpaceRow& space = run.space;
  space_ = connection
               .run(R"(
    INSERT INTO spaces (name, fingerprint, verified, path, source_digest, definition, source, used_at)
    VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, max(strftime('%Y-%m-%dT%H:%M:%fZ'), coalesce(
      (SELECT strftime('%Y-%m-%dT%H:%M:%fZ', max(used_at), '+0.001 seconds') FROM spaces WHERE name = ?1), '')))
    ON CONFLICT DO UPDATE SET used_at = excluded.used_at, path = ?4, definition = ?6, source = ?7 RETURNING id)",
                    space.name, space.fingerprint, space.verified, space.path, space.source_digest, space.definition,
                    space.source)
               .value();
  tuning_ = connection
                .run(R"(
    INSERT INTO tunings (space_id, device_id, problem, cache) VALUES (?, ?, ?, ?)
    ON CONFLICT DO UPDATE SET cache = cache RETURNING id)",
                     space_, device_, to_json(run.problem).dump(), keyword(run.cache))
                .value();
  run_ = connection
             .run(R"(
    INSERT INTO runs (uid, tuning_id, version, strategy, seed, timeout_s, environment, started_at)
    VALUES (lower(hex(randomblob(16))), ?1, ?2, ?3, ?4, ?5, ?6, max(strftime('%Y-%m-%dT%H:%M:%fZ'), coalesce(
      (SELECT strftime('%Y-%m-%dT%H:%M:%fZ', max(started_at), '+0.001 seconds') FROM runs WHERE tuning_id = ?1), '')))
    RETURNING id)",
                  tuning_, std::string_view(CLTUNE_VERSION), run.strategy, run.seed, run.timeout_s,
                  driver_environment().dump())
             .value();
  transaction.commit();
}

Id RunWriter::configuration(const Parameters& parameters) {
  if (const auto known = reader().configuration(space_, parameters)) return *known;
  return connection_
      .run("INSERT INTO configurations (space_id, parameters) VALUES (?, ?) RETURNING id", space_,
           to_json(parameters).dump())
      .value();
}

void RunWriter::store_samples(Id configuration, std::string_view stage, const std::vector<double>& samples_ms) {
  for (std::size_t k = 0; k < samples_ms.size(); ++k) {
    connection_.run("INSERT OR REPLACE INTO samples VALUES (?, ?, ?, ?, ?)", run_, configuration, stage, k,
                    samples_ms[k]);
  }
}

void RunWriter::record(const Parameters& parameters, const Outcome& outcome, bool vetted) {
  record({{parameters, outcome, vetted}});
}

void RunWriter::record(const std::vector<NewResult>& results) {
  Transaction transaction(connection_, write);
  for (const auto& result : results) store(result);
  transaction.commit();
}

void RunWriter::store(const NewResult& added) {
  const auto& [parameters, outcome, vetted, elapsed_s] = added;
  const Id id = configuration(parameters);
  connection_.run("UPDATE results SET superseded = 1 WHERE tuning_id = ? AND configuration_id = ? AND superseded = 0",
                  tuning_, id);
  // A finalist that fails replaces its own run's result.
  connection_.run("DELETE FROM results WHERE run_id = ? AND configuration_id = ?", run_, id);
  const double time_ms = outcome.failure ? 0 : summarise(outcome.samples_ms).median;
  const Id result = connection_
                        .run(R"(
    INSERT INTO results (tuning_id, configuration_id, run_id, status, time_ms, build_ms, vetted, elapsed_s)
    VALUES (?, ?, ?, ?, nullif(?, 0), ?, ?, ?) RETURNING id)",
                             tuning_, id, run_, keyword(outcome.status()), time_ms, outcome.build_ms,
                             vetted && !outcome.failure, elapsed_s)
                        .value();
  if (const auto& failure = outcome.failure) {
    connection_.run("INSERT INTO failures VALUES (?, ?, ?, ?, ?)", result, keyword(failure->phase), failure->code,
                    failure->detail, failure->log);
  }
  store_samples(id, "screening", outcome.samples_ms);
}

void RunWriter::record_finals(const std::vector<FinalistSamples>& ranking) {
  Transaction transaction(connection_, write);
  int place = 0;
  for (const auto& finalist : ranking) {
    const Id id = configuration(finalist.parameters);
    const Summary time = summarise(finalist.samples_ms);
    std::optional<std::string> timeline;
    if (finalist.timeline.size() > 1) timeline = to_json(finalist.timeline).dump();
    connection_.run("INSERT INTO finalists VALUES (?, ?, ?, ?, ?, ?, ?, ?)", run_, ++place, id, time.median, time.low,
                    time.high, time.count, timeline);
    connection_.run(
        "UPDATE results SET vetted = 1 WHERE tuning_id = ? AND configuration_id = ? AND superseded = 0 AND status = "
        "'ok'",
        tuning_, id);
    store_samples(id, "finals", finalist.samples_ms);
  }
  connection_.run(
      "UPDATE runs SET considered = (SELECT count(*) FROM results WHERE tuning_id = ? AND superseded = 0) WHERE id = ?",
      tuning_, run_);
  connection_.run("UPDATE tunings SET finals_id = ? WHERE id = ?", run_, tuning_);
  transaction.commit();
}

void RunWriter::end(bool interrupted) {
  Transaction transaction(connection_, write);
  connection_.run("UPDATE runs SET ended_at = strftime('%Y-%m-%dT%H:%M:%fZ'), interrupted = ? WHERE id = ?",
                  interrupted, run_);
  transaction.commit();
}

}  // namespace cltune::db
