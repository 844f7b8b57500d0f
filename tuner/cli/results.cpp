#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "cli/commands.hpp"
#include "cli/display.hpp"
#include "cli/log.hpp"
#include "cli/selection.hpp"
#include "library/rig.hpp"
#include "model/values.hpp"
#include "space/planner.hpp"

namespace cltune::cli {
namespace {

using Devices = std::map<db::Id, DeviceInfo>;

// What the flags name must match. What they leave open is a preference.
db::TuningRow select_tuning(const db::Reader& reader, const StoredSpace& stored, const Devices& devices,
                            const Arguments& arguments) {
  const Query query = select_query(reader, stored, arguments);
  const auto all = reader.tunings(stored.id);
  auto tunings = all;
  std::erase_if(tunings, [&](const db::TuningRow& tuning) {
    return (!device_selector(arguments.options).empty() && devices.at(tuning.device).name != query.device.name) ||
           (!arguments.sets.empty() && tuning.problem != query.problem) ||
           (query.cache && tuning.cache != *query.cache);
  });
  if (tunings.empty()) {
    std::string known;
    for (const auto& tuning : all) {
      known +=
          fmt::format("\n  {}  {}  {}", devices.at(tuning.device).name, to_text(tuning.problem), keyword(tuning.cache));
    }
    throw NoMatch(fmt::format("'{}' has no results for that device, problem and cache mode{}", stored.space.name,
                              known.empty() ? "" : "; it has them for:" + known));
  }
  const auto unlikeness = [&](const db::TuningRow& tuning) {
    const DeviceInfo& device = devices.at(tuning.device);
    return std::tuple(device.name != query.device.name, tuning.problem != query.problem,
                      !same_device(device, query.device), tuning.cache);
  };
  return *std::min_element(tunings.begin(), tunings.end(),
                           [&](const auto& a, const auto& b) { return unlikeness(a) < unlikeness(b); });
}

Workload workload_for(Scope scope, const Parameters& parameters) {
  try {
    scope.bind(parameters);
    return workload_of(scope);
  } catch (const InputError&) {
    return {};  // The space has changed since, and no longer holds this configuration.
  }
}

Json result_json(const db::ResultRow& row, bool verified) {
  const auto& failure = row.failure;
  Json json = Json::Object{
      {"parameters", to_json(row.parameters)},
      {"status", keyword(failure ? failure->status : Status::ok)},
      {"time_ms", row.time_ms},
      {"detail", !failure               ? ""
                 : failure->log.empty() ? failure->detail
                                        : failure->detail + "\n" + failure->log},
      {"place", row.place},
      {"verified", verified},
  };
  if (failure) json.add("phase", keyword(failure->phase)).add("code", failure->code);
  return json;
}

void say_results(const std::vector<db::ResultRow>& results, const Scope& scope) {
  std::vector<std::vector<std::string>> rows{{"place", "time", "GB/s", "GFLOP/s", "status", "parameters", "detail"}};
  for (const auto& row : results) {
    const Workload workload = row.time_ms ? workload_for(scope, row.parameters) : Workload();
    rows.push_back({row.place ? std::to_string(*row.place) : "", row.time_ms ? format_time(*row.time_ms) : "",
                    format_rate(billions_per_second(workload.bytes, row.time_ms.value_or(1))),
                    format_rate(billions_per_second(workload.flops, row.time_ms.value_or(1))),
                    keyword(row.failure ? row.failure->status : Status::ok), to_text(row.parameters),
                    row.failure ? first_line(row.failure->detail) : ""});
  }
  say_table(rows, "rrrr");
}

}  // namespace

ExitCode results_command(const Arguments& arguments) {
  const auto connection = open_results(arguments);
  const db::Reader reader(*connection);
  const StoredSpace stored = select_space(reader, arguments.target, Revision::current);
  const Devices devices = reader.devices();
  const db::TuningRow tuning = select_tuning(reader, stored, devices, arguments);
  const std::vector<db::ResultRow> results = reader.ranked_results(tuning.id);

  const DeviceInfo& device = devices.at(tuning.device);
  const std::string heading =
      fmt::format("{} on {}{}, {} cache", stored.space.name, describe(device),
                  tuning.problem.empty() ? "" : ", " + to_text(tuning.problem), keyword(tuning.cache));
  if (arguments.json) {
    log::note(heading);
    Json::Array rows;
    for (const auto& row : results) rows.push_back(result_json(row, stored.verified));
    say_json(rows);
    return done;
  }
  say(heading);
  if (!stored.verified) say(unverified_mark);
  Problem problem = tuning.problem;
  problem.insert(stored.space.problem.begin(), stored.space.problem.end());
  say_results(results, Scope(stored.space, problem, device));
  return done;
}

}  // namespace cltune::cli
