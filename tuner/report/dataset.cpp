#include "report/dataset.hpp"

#include <algorithm>
#include <unordered_map>

#include <cltune/error.hpp>

#include "core/steadiness.hpp"
#include "core/values.hpp"
#include "lookup/fronts.hpp"
#include "lookup/served_sizes.hpp"
#include "lookup/tunings.hpp"
#include "platform/files.hpp"
#include "report/columns.hpp"
#include "report/failures.hpp"
#include "space/plan/planner.hpp"

namespace cltune::report {
namespace {

// One tuning's results in the order of measurement. The page names a result by its position here.
struct Rows {
  std::vector<db::ResultRow> results;
  std::unordered_map<db::Id, std::size_t> position;  // By configuration.
  Json runs;
  Json elapsed_s;  // Cumulative over the runs. Null unless it is known for every row.
};

Rows read_rows(db::Connection& connection, db::Id tuning) {
  Rows rows;
  Json::Array runs;
  Json::Array elapsed;
  double before_s = 0;
  for (const auto& run : db::Reader(connection).runs(tuning)) {
    runs.emplace_back(Json::Object{{"started_at", run.started_at},
                                   {"unfinished", run.unfinished},
                                   {"strategy", run.strategy},
                                   {"origin", run.origin ? run.origin->file + " (" + run.origin->format + ")" : ""},
                                   {"file", run.origin ? run.origin->file : ""},
                                   {"first", rows.position.size()},
                                   {"count", run.results.size()}});
    double spent_s = 0;
    for (const auto& [configuration, elapsed_s] : run.results) {
      rows.position.emplace(configuration, rows.position.size());
      spent_s = elapsed_s.value_or(spent_s);
      if (elapsed_s) elapsed.push_back(rounded(before_s + spent_s));
    }
    before_s += spent_s;
  }
  rows.runs = std::move(runs);
  if (elapsed.size() == rows.position.size()) rows.elapsed_s = std::move(elapsed);

  rows.results.resize(rows.position.size());
  for (auto& result : db::Reader(connection).results(tuning)) {
    const auto found = rows.position.find(result.configuration);
    if (found == rows.position.end()) connection.damaged("a result belongs to another tuning's run");
    rows.results[found->second] = std::move(result);
  }
  return rows;
}

// Marks as failures the imported rows that cltune has found wrong, so that no part of the page ranks them. Returns the
// position and the imported time of each such row.
Json::Array fail_refuted_imports(const db::Reader& reader, const StoredSpace& stored, Rows& rows) {
  Json::Array refuted;
  for (auto& [position, failure] : refuted_imports(reader, stored, rows.results)) {
    db::ResultRow& row = rows.results[position];
    refuted.emplace_back(Json::Object{{"row", position}, {"time", rounded(row.time_ms)}});
    row.failure = std::move(failure);
    row.time_ms.reset();
  }
  return refuted;
}

Json finalists_of(const db::Reader& reader, db::Id tuning, const Rows& rows) {
  const std::set<db::Id> ties = reader.ties(tuning);
  Json::Array listed;
  for (const auto& finalist : reader.finalists(tuning)) {
    listed.emplace_back(Json::Object{{"row", rows.position.at(finalist.configuration)},
                                     {"time", finalist.time.median},
                                     {"low", finalist.time.low},
                                     {"high", finalist.time.high},
                                     {"samples", finalist.time.count},
                                     {"objective", finalist.metrics.objective},
                                     {"energy", finalist.metrics.energy_mj},
                                     {"tied", ties.contains(finalist.configuration)},
                                     {"timeline", reader.timeline(tuning, finalist.configuration)}});
  }
  return listed;
}

// A metric of every row, or null if no row has a value other than zero.
Json metric_column(const Rows& rows, std::optional<double> OtherMetrics::*metric) {
  Json::Array column;
  bool any = false;
  for (const auto& row : rows.results) {
    column.push_back(row.failure ? Json() : rounded(row.metrics.*metric));
    any |= (row.metrics.*metric).value_or(0) != 0;
  }
  return any ? Json(std::move(column)) : Json();
}

// The same fronts as `cltune results` shows, which takes a finalist's figures from the finals.
Json fronts_json(const std::vector<db::ResultRow>& ranked, const Rows& rows) {
  const auto positions = [&](const std::vector<std::size_t>& front) {
    Json::Array listed;
    for (const std::size_t k : front) listed.emplace_back(rows.position.at(ranked[k].configuration));
    return listed;
  };
  const Fronts fronts = fronts_of(ranked);
  return Json::Object{{"error", positions(fronts.error)}, {"energy", positions(fronts.energy)}};
}

// The bytes or the flops of a launch: one number, or one for each row where the parameters change it.
Json work_of(Scope scope, const std::optional<Formula>& formula, const Rows& rows) {
  if (!formula) return {};
  const auto amount = [&](const db::ResultRow& row) -> Json {
    try {
      scope.bind(row.parameters);
      return scope.amount(*formula);
    } catch (const InputError&) {
      return {};  // The space has changed since, and no longer holds this configuration.
    }
  };
  const bool varies =
      std::ranges::any_of(formula->reads, [&](std::size_t slot) { return scope.program().slots.is_parameter(slot); });
  Json::Array amounts;
  for (const auto& row : rows.results) {
    amounts.push_back(row.failure ? Json() : amount(row));
    if (!varies && amounts.back().get_if<double>() != nullptr) return amounts.back();
  }
  return {std::move(amounts)};
}

// A column for each resource of which any row has some.
Json resource_columns(const Rows& rows) {
  std::map<std::string, Json::Array> columns;
  for (std::size_t k = 0; k < rows.results.size(); ++k) {
    const Json known = to_json(rows.results[k].resources);
    for (const auto& [name, figure] : *known.get_if<Json::Object>()) {
      columns[name].resize(rows.results.size());
      columns[name][k] = figure;
    }
  }
  const auto is_nothing = [](const Json& figure) {
    return figure.get_if<std::nullptr_t>() != nullptr ||
           (figure.get_if<std::int64_t>() != nullptr && *figure.get_if<std::int64_t>() == 0);
  };
  std::erase_if(columns, [&](const auto& column) { return std::ranges::all_of(column.second, is_nothing); });
  return Json::Object(columns.begin(), columns.end());
}

// The device's ceilings for the winner's buffers, by the units of the page's rates.
Json roof_json(const db::Reader& reader, const StoredTuning& tuning, Scope scope, const Parameters& winner) try {
  const Ceilings ceilings = reader.ceilings(tuning.row.device);
  if (ceilings.empty()) return {};
  scope.bind(winner);
  const Roof roof = roof_over(make_plan(scope));
  Json json = Json::Object{};
  for (const auto& [unit, limit] : {std::pair("GB/s", roof.bandwidth), std::pair("GFLOP/s", roof.rate)}) {
    if (limit && ceilings.contains(*limit))
      json.add(unit, Json::Object{{"ceiling", ceilings.at(*limit).value}, {"steady", ceilings.at(*limit).is_steady}});
  }
  return json;
} catch (const InputError&) {
  return {};  // The space has changed since, and no longer holds this configuration.
}

Json tuning_json(const db::Reader& reader, const StoredTuning& tuning, Rows rows, Texts& texts) {
  const StoredSpace& stored = *tuning.stored;
  const auto position_of = [&](std::optional<db::Id> configuration) {
    return configuration && rows.position.contains(*configuration) ? Json(rows.position.at(*configuration)) : Json();
  };
  Json::Array refuted = fail_refuted_imports(reader, stored, rows);
  // The ranked rows borrow the parameters that have been read already.
  std::vector<db::ResultRow> ranked = reader.ranked_results(tuning.row.id, db::Reader::Reading::no_parameters);
  const auto swap_parameters = [&] {
    for (auto& row : ranked) row.parameters.swap(rows.results[rows.position.at(row.configuration)].parameters);
  };
  swap_parameters();
  const std::set<db::Id> ruled_out = ruled_out_leaders(tuning, ranked);
  swap_parameters();
  Json::Array ruled_out_rows;
  for (const db::Id configuration : ruled_out) ruled_out_rows.push_back(position_of(configuration));
  auto leaders = reader.ranking(tuning.row.id, refuted.size() + ruled_out.size() + 1);
  std::erase_if(leaders, [&](const db::RankedRow& leader) {
    const auto found = rows.position.find(leader.configuration);
    return ruled_out.contains(leader.configuration) ||
           (found != rows.position.end() && rows.results[found->second].failure);
  });
  const auto& default_parameters = stored.program.default_parameters;
  Json::Array sizes;
  for (const auto& [name, size] : tuning.row.problem) sizes.emplace_back(Json::Array{name, std::to_string(size)});
  Json::Array times;
  for (const auto& row : rows.results) times.push_back(rounded(row.time_ms));
  const Scope scope(stored.program, tuning.row.problem, tuning.device);

  const auto coverage = reader.coverage(tuning.row.id);
  Json json = Json::Object{
      {"device", tuning.device.name},
      {"platform", tuning.device.platform},
      {"driver", tuning.device.driver},
      {"problem", sizes},
      {"verified", tuning.verified()},
      {"cache", keyword(tuning.row.cache)},
      {"winner", leaders.empty() ? Json() : position_of(leaders.front().configuration)},
      {"default", default_parameters ? position_of(reader.configuration(stored.id, *default_parameters)) : Json()}};
  json.add("finalists", finalists_of(reader, tuning.row.id, rows))
      .add("caveats", caveats_of(reader.steadiness(tuning.row.id).value_or(Steadiness())))
      .add("coverage", coverage && coverage->is_partial() ? Json(coverage->text()) : Json())
      .add("refuted", std::move(refuted))
      .add("ruled_out", std::move(ruled_out_rows))
      .add("runs", std::move(rows.runs))
      .add("elapsed_s", std::move(rows.elapsed_s))
      .add("parameters", parameter_columns(stored.program, rows.results))
      .add("times", std::move(times))
      .add("objective", stored.program.objective ? Json(stored.program.objective->text) : Json())
      .add("objectives", metric_column(rows, &OtherMetrics::objective))
      .add("errors", metric_column(rows, &OtherMetrics::error))
      .add("energies", metric_column(rows, &OtherMetrics::energy_mj))
      .add("fronts", fronts_json(ranked, rows))
      .add("bytes", work_of(scope, stored.program.bytes, rows))
      .add("flops", work_of(scope, stored.program.flops, rows))
      .add("resources", resource_columns(rows))
      .add("roof", leaders.empty() ? Json() : roof_json(reader, tuning, scope, leaders.front().parameters))
      .add("causes", failure_causes(rows.results, texts));
  return json;
}

// What a look-up would serve at the tuning's problem if it had to predict it. `known` remembers each device's answers.
Json served_json(const db::Reader& reader, const StoredTuning& tuning,
                 std::map<std::pair<db::Id, CacheMode>, ServedSizes>& known) {
  const auto [entry, is_new] = known.try_emplace({tuning.row.device, tuning.row.cache});
  if (is_new) entry->second = served_sizes(reader, tuning.stored, tuning.device, tuning.row.cache);
  for (const auto& [problem, parameters, loss] : entry->second.sizes) {
    if (problem == tuning.row.problem) return Json::Object{{"text", to_text(parameters)}, {"loss", rounded(loss)}};
  }
  return {};
}

Json space_json(db::Connection& connection, const StoredSpace& stored) {
  const Json definition = Json::parse(stored.program.definition, stored.program.name);
  const Json* description = definition.find("description");
  const auto serving = db::Reader(connection).serving_space(stored.program.name);
  return Json::Object{{"description", description && description->get_if<std::string>() ? *description : Json("")},
                      {"path", stored.path},
                      {"serving", !serving || serving->id == stored.id}};
}

}  // namespace

Dataset collect(db::Connection& connection, const Revisions& revisions, db::Id first_shown,
                const std::string& version) {
  Dataset dataset;
  Texts texts;
  Json::Array spaces;
  Json::Array tunings;
  std::size_t opening = 0;
  for (const auto& stored : revisions) {
    std::map<std::pair<db::Id, CacheMode>, ServedSizes> served;
    for (const auto& tuning : matching_tunings(db::Reader(connection), {stored})) {
      if (tuning.row.id == first_shown) opening = tunings.size();
      Rows rows = read_rows(connection, tuning.row.id);
      dataset.results += rows.results.size();
      tunings.push_back(tuning_json(db::Reader(connection), tuning, std::move(rows), texts));
      tunings.back().add("space", spaces.size()).add("served", served_json(db::Reader(connection), tuning, served));
    }
    spaces.push_back(space_json(connection, *stored));
  }
  dataset.tunings = tunings.size();
  dataset.json.add("name", revisions.front()->program.name)
      .add("version", version)
      .add("database", absolute_path(connection.path()))
      .add("opening", opening)
      .add("spaces", std::move(spaces))
      .add("tunings", std::move(tunings))
      .add("texts", texts.all());
  return dataset;
}

}  // namespace cltune::report
