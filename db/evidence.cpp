#include "db/evidence.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/values.hpp"
#include "db/reader.hpp"
#include "db/rows.hpp"
#include "space/domain.hpp"
#include "support/text.hpp"

namespace cltune::db {
namespace {

// Both queries give these columns, for the configuration `c`.
enum Column : std::uint8_t {
  status_column,
  occasion_column,
  problem_column,
  detail_column,
  phase_column,
  result_column,
  device_column,
  tuned_column,
  date_column,
  outdated_column,
  current_column,
  tuning_column,
  timeout_column,
  parameters_column,
};
const std::string shared_columns = "t.device_id, t.problem, u.started_at, t.outdated, t.current, t.id, u.timeout_s";

const std::string select_results = R"(
  SELECT r.status, iif(i.run_id, 'import', 'tuning'), f.problem, f.detail, f.phase, r.id, )" +
                                   shared_columns + R"(, c.parameters
  FROM {}
  LEFT JOIN imports i ON i.run_id = u.id LEFT JOIN failures f ON r.status != 'ok' AND f.result_id = r.id WHERE {})";

const std::string select_trials = "SELECT z.status, z.kind, z.problem, z.detail, '', 0, " + shared_columns +
                                  R"(, c.parameters
  FROM {} CROSS JOIN runs u ON u.id = z.run_id CROSS JOIN tunings t ON t.id = u.tuning_id WHERE {})";

std::string completed(const std::string& query, std::string_view tables, std::string_view condition) {
  return fmt::format(fmt::runtime(query), tables, condition);
}

const std::string results_of_configuration =
    completed(select_results,
              "configurations c CROSS JOIN results r ON r.configuration_id = c.id CROSS JOIN runs u ON u.id = r.run_id "
              "CROSS JOIN tunings t ON t.id = u.tuning_id",
              "c.space_id = ? AND c.parameters = ? AND (r.status != 'ok' OR +r.superseded = 0)");

const std::string trials_of_configuration =
    completed(select_trials, "configurations c CROSS JOIN size_trials z ON z.configuration_id = c.id",
              "c.space_id = ? AND c.parameters = ?");

// The first wrong output of each tuning in which nothing has passed.
const std::string results_without_a_pass = completed(select_results, R"(
  tunings t CROSS JOIN results r ON r.id = (
    SELECT min(id) FROM results WHERE tuning_id = t.id AND superseded = 0
      AND status IN ('wrong_result', 'out_of_bounds', 'input_modified'))
  CROSS JOIN configurations c ON c.id = r.configuration_id CROSS JOIN runs u ON u.id = r.run_id)",
                                                     R"(t.space_id = ? AND t.current AND t.winner_id IS NULL
  AND NOT EXISTS (SELECT 1 FROM results WHERE tuning_id = t.id AND superseded = 0 AND +status = 'ok'))");

const std::string failed_trials =
    completed(select_trials,
              "size_trials z INDEXED BY size_trials_failed CROSS JOIN configurations c ON c.id = z.configuration_id",
              "z.status != 'ok' AND c.space_id = ?");

}  // namespace

std::optional<Verdict> EvidenceReader::fair_verdict(Source& source, const Rows& row, const Parameters& configuration) {
  const std::string outdated = row.text(outdated_column);
  if (outdated == "source") return std::nullopt;
  if (!source.devices.contains(row.integer(device_column))) source.devices = Reader(*source.connection).devices();
  const DeviceInfo& device = source.devices.at(row.integer(device_column));
  Verdict verdict{
      source.connection->parse_word<Status>(row.text(status_column)),
      source.connection->parse_word<Occasion>(row.text(occasion_column)),
      device.name,
      device.driver,
      source.connection->parse_numbers(row.text(row.is_null(problem_column) ? tuned_column : problem_column)),
      source.connection->parse_numbers(row.text(tuned_column)),
      row.text(date_column),
      /*has_old_check=*/!outdated.empty()};
  verdict.tuning = row.integer(tuning_column);
  if (verdict.status == Status::ok) return verdict;

  const bool is_trial = row.integer(result_column) == 0;
  if (verdict.status == Status::too_slow || outdated == "arrays" ||
      (verdict.status == Status::wrong_result && verdict.has_old_check) ||
      (verdict.occasion == Occasion::cut_data && row.integer(current_column) == 0) ||
      (is_trial && verdict.status == Status::unfit) ||
      (verdict.occasion != Occasion::import && !admits(program_, verdict.problem, device, configuration)))
    return std::nullopt;
  verdict.hung = verdict.status == Status::timed_out && row.text(phase_column) != keyword(Phase::build);
  verdict.timeout_s = row.real(timeout_column);
  verdict.result = row.integer(result_column);
  verdict.configuration = in_words(configuration);
  verdict.detail = first_line(row.text(detail_column));
  return verdict;
}

const Evidence& EvidenceReader::of(const Parameters& configuration) {
  if (const auto known = evidence_.find(configuration); known != evidence_.end()) return known->second;
  Evidence evidence;
  const std::string parameters = to_json(configuration).dump();
  for (Source& source : sources_) {
    for (const std::string* query : {&results_of_configuration, &trials_of_configuration}) {
      for (Rows row = source.connection->query(*query, source.revision, parameters); row.next();) {
        auto verdict = fair_verdict(source, row, configuration);
        if (!verdict) continue;
        if (verdict->status != Status::ok) {
          evidence.failures.push_back(std::move(*verdict));
        } else {
          const Problem problem = verdict->problem;
          evidence.passes.emplace(problem, std::move(*verdict));
        }
      }
    }
  }
  return evidence_[configuration] = std::move(evidence);
}

const std::vector<Verdict>& EvidenceReader::hopeless() {
  if (hopeless_) return *hopeless_;
  std::vector<Verdict> found;
  for (Source& source : sources_) {
    Connection& connection = *source.connection;
    const auto verdict_in = [&](const Rows& row) {
      return fair_verdict(source, row, connection.parse_stored(parse_parameters, row.text(parameters_column)));
    };
    for (Rows row = connection.query(results_without_a_pass, source.revision); row.next();) {
      if (auto verdict = verdict_in(row))
        found.emplace_back(std::move(*verdict)).problem = source.connection->parse_numbers(row.text(tuned_column));
    }
    // The places, as device and problem, at which a trial has passed or which are listed already.
    std::optional<std::set<std::pair<Id, std::string>>> done;
    for (Rows row = connection.query(failed_trials, source.revision); row.next();) {
      if (!done) {
        Rows pass = connection.query(R"(
          SELECT DISTINCT t.device_id, z.problem FROM tunings t CROSS JOIN runs u ON u.tuning_id = t.id
          CROSS JOIN size_trials z ON z.run_id = u.id WHERE t.space_id = ? AND z.status = 'ok')",
                                     source.revision);
        for (done.emplace(); pass.next();) done->emplace(pass.integer(0), pass.text(1));
      }
      const std::pair place(row.integer(device_column), row.text(problem_column));
      auto verdict = done->contains(place) ? std::nullopt : verdict_in(row);
      if (!verdict) continue;
      done->insert(place);
      found.push_back(std::move(*verdict));
    }
  }
  return hopeless_.emplace(std::move(found));
}

std::vector<Parameters> EvidenceReader::failed_configurations(const std::optional<Problem>& problem) {
  std::set<Parameters> failed;
  for (const Source& source : sources_) {
    Rows row =
        source.connection->query(R"(
      SELECT parameters FROM configurations c WHERE space_id = ?1 AND (
        EXISTS (SELECT 1 FROM size_trials WHERE configuration_id = c.id AND status != 'ok') OR EXISTS (
          SELECT 1 FROM results r CROSS JOIN tunings t ON t.id = r.tuning_id
          WHERE configuration_id = c.id AND (status < 'ok' OR status > 'ok') AND (?2 IS NULL OR t.problem = ?2
            OR status IN ('wrong_result', 'out_of_bounds', 'input_modified', 'crashed')))))",
                                 source.revision, problem ? std::optional(to_json(*problem).dump()) : std::nullopt);
    while (row.next()) failed.insert(source.connection->parse_stored(parse_parameters, row.text(0)));
  }
  return {failed.begin(), failed.end()};
}

}  // namespace cltune::db
