#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "cli/commands.hpp"
#include "cli/display.hpp"
#include "cli/log.hpp"
#include "cli/selection.hpp"
#include "core/values.hpp"
#include "lookup/fronts.hpp"
#include "space/plan/planner.hpp"
#include "support/text.hpp"

namespace cltune::cli {
namespace {

struct Shown {
  db::ResultRow row;
  std::optional<db::Origin> origin;
  std::vector<std::string> fronts;  // The metrics against which it is on the front.
  bool is_ruled_out = false;
};

std::vector<Shown> results_of(const db::Reader& reader, const std::vector<StoredTuning>& tunings) {
  std::vector<Shown> results;
  for (const auto& tuning : tunings) {
    std::vector<db::ResultRow> rows = reader.ranked_results(tuning.row.id);
    const Fronts fronts = fronts_of(rows);
    const std::set<db::Id> ruled_out = ruled_out_leaders(tuning, rows);
    const std::size_t first = results.size();
    results.reserve(first + rows.size());
    for (auto& row : rows) {
      auto origin = tuning.origin ? reader.origin(tuning.row.id, row.configuration) : std::nullopt;
      const bool is_ruled_out = ruled_out.contains(row.configuration);
      results.push_back({std::move(row), std::move(origin), {}, is_ruled_out});
    }
    for (const std::size_t k : fronts.error) results[first + k].fronts.emplace_back("error");
    for (const std::size_t k : fronts.energy) results[first + k].fronts.emplace_back("energy");
  }
  if (tunings.size() == 1) return results;
  const auto order = [](const Shown& shown) { return std::tuple(shown.row.failure.has_value(), shown.row.time_ms); };
  std::ranges::stable_sort(results, [&](const auto& a, const auto& b) { return order(a) < order(b); });
  return results;
}

Workload workload_for(Scope& scope, const Parameters& parameters) {
  try {
    scope.bind(parameters);
    return workload_of(scope);
  } catch (const InputError&) {
    return {};  // The space has changed since, and no longer holds this configuration.
  }
}

Json result_json(const Shown& shown, bool verified) {
  const auto& [row, origin, fronts, is_ruled_out] = shown;
  const auto& failure = row.failure;
  const std::string detail = !failure               ? (is_ruled_out ? ruled_out_detail : "")
                             : failure->log.empty() ? failure->detail
                                                    : failure->detail + "\n" + failure->log;
  Json json;
  json.add("parameters", to_json(row.parameters))
      .add("status", keyword(failure ? failure->status : Status::ok))
      .add("time_ms", row.time_ms)
      .add("detail", detail)
      .add("place", row.place)
      .add("verified", verified && !row.suspect)
      .add("origin", origin_json(origin))
      .add("fronts", fronts)
      .add("build_ms", row.build_ms)
      .add("resources", to_json(row.resources));
  if (failure) json.add("phase", keyword(failure->phase)).add("code", failure->code);
  return with_metrics(std::move(json), row.metrics);
}

std::string unless_zero(std::optional<std::int64_t> amount) { return amount > 0 ? std::to_string(*amount) : ""; }

std::string occupancy_cell(const Resources& resources) {
  return resources.occupancy ? fmt::format("{:.0f}%", 100 * *resources.occupancy) : "";
}

void say_results(const std::vector<Shown>& results, Scope scope, bool with_files) {
  std::vector<std::vector<std::string>> rows{{"place", "objective", "time", "error", "energy", "GB/s", "GFLOP/s",
                                              "registers", "spills", "local", "private", "occupancy", "status", "front",
                                              "from", "parameters", "detail"}};
  const bool any_error = std::ranges::any_of(results, [](const Shown& shown) { return shown.row.metrics.error > 0; });
  for (const auto& [row, origin, fronts, is_ruled_out] : results) {
    const Workload workload = row.time_ms && !origin ? workload_for(scope, row.parameters) : Workload();
    rows.push_back({row.place ? std::to_string(*row.place) : "", format_figure(row.metrics.objective),
                    row.time_ms ? format_time(*row.time_ms) : "", any_error ? format_figure(row.metrics.error) : "",
                    format_energy(row.metrics.energy_mj),
                    format_rate(billions_per_second(workload.bytes, row.time_ms.value_or(1))),
                    format_rate(billions_per_second(workload.flops, row.time_ms.value_or(1))),
                    unless_zero(row.resources.registers), unless_zero(row.resources.spill_bytes),
                    unless_zero(row.resources.local_bytes), unless_zero(row.resources.private_bytes),
                    occupancy_cell(row.resources), keyword(row.failure ? row.failure->status : Status::ok),
                    fronts.empty() ? "" : "time/" + join(fronts, "/"), origin && with_files ? origin->file : "",
                    to_text(row.parameters),
                    row.failure    ? first_line(row.failure->detail)
                    : is_ruled_out ? ruled_out_detail
                                   : ""});
  }
  say_table(std::move(rows), "rrrrrrrrrrrr");
}

}  // namespace

ExitCode results_command(const Arguments& arguments) {
  const auto connection = open_results(arguments);
  const db::Reader reader(*connection);
  const Revisions revisions = select_revisions(reader, arguments.target, Revision::current);
  const StoredTuning tuning = select_tuning(reader, revisions, arguments);
  const Program& space = tuning.stored->program;
  const auto tunings = with_related_imports(reader, revisions, tuning);
  const std::vector<Shown> results = results_of(reader, tunings);

  const std::string title = heading(space.name, tuning.origin ? tuning.device.name : describe(tuning.device),
                                    tuning.row.problem, tuning.row.cache);
  if (arguments.json) {
    log::note(title);
    Json::Array rows;
    for (const auto& shown : results)
      rows.push_back(result_json(shown, shown.origin ? shown.origin->verified : tuning.verified()));
    say_json(std::move(rows));
    return done;
  }
  say(title);
  std::size_t files = 0;
  for (const auto& shown : tunings) {
    for (const auto& origin : reader.origins(shown.row.id)) {
      say(describe(origin));
      ++files;
    }
  }
  if (!tuning.origin && !tuning.verified()) say(unverified_mark);
  if (const auto coverage = reader.coverage(tuning.row.id); coverage && coverage->is_partial())
    say("The search has covered " + coverage->text() + " configurations.");
  if (space.objective) say("Ranked by " + space.objective->text + "; lower is better.");
  say_results(results, Scope(space, tuning.row.problem, tuning.device), files > 1);
  if (std::ranges::any_of(results, [](const Shown& shown) { return !shown.fronts.empty(); }))
    log::note("A result is on a front if every faster result has a larger error, or takes more energy.");
  return done;
}

}  // namespace cltune::cli
