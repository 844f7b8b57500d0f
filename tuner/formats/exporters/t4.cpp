#include <algorithm>

#include "core/values.hpp"
#include "db/standing.hpp"
#include "formats/export.hpp"
#include "formats/exporters/exchange.hpp"
#include "formats/import_fields.hpp"
#include "support/text.hpp"

namespace cltune::formats {
namespace {

// T4 also has "constraints" and "timeout", but KTT refuses a file that uses them.
const char* invalidity_of(const std::optional<Failure>& failure) {
  if (!failure) return "correct";
  if (is_wrong_output(failure->status)) return "correctness";
  return failure->status == Status::build_failed ? "compile" : "runtime";
}

Json result_json(const db::ResultDetails& row) {
  const db::ResultRow& result = row.result;
  Json::Array measurements;
  if (result.time_ms)
    measurements.emplace_back(Json::Object{{"name", "time"}, {"value", result.time_ms}, {"unit", "ms"}});
  // T4's schema has "compilation_time", but Kernel Tuner has "compilation". KTT reads a runtime even for a failure.
  Json times;
  times.add("compilation_time", result.build_ms).add("compilation", result.build_ms);
  times.add("framework", 0).add("search_algorithm", 0).add("validation", 0);
  times.add("runtimes", row.samples_ms.empty() ? std::vector{0.0} : row.samples_ms);
  Json json;
  json.add("timestamp", row.started_at)
      .add("configuration", to_json(result.parameters))
      .add("times", std::move(times))
      .add("invalidity", invalidity_of(result.failure))
      .add("correctness", result.failure ? 0 : 1)
      .add("measurements", std::move(measurements))
      .add("objectives", Json::Array{Json("time")});
  if (result.failure) json.add(own_status_key, keyword(result.failure->status));
  return json;
}

}  // namespace

Exported export_t4(const ExportRequest& request) {
  if (request.tunings.empty()) return {};
  const StoredTuning& tuning = request.tunings.front();
  const auto rows = exchanged_results(request.connection, tuning);
  std::vector<std::string> lines;
  std::string latest;
  for (const auto& row : rows) {
    lines.push_back(result_json(row).dump());
    latest = std::max(latest, row.started_at);
  }
  const Json metadata = Json::Object{
      {"timeunit", "milliseconds"},
      {"compute_api", request.stored.program.has_launch() ? title_of(request.stored.program.language) : ""},
      {"platform", tuning.device.platform},
      {"device", tuning.device.name},
      {"timestamp", latest},
      {own_header_key, own_header(tuning)}};
  return {"{\n\"schema_version\": \"1.0.0\",\n\"metadata\": " + metadata.dump() + ",\n\"results\": [\n" +
              join(lines, ",\n") + "\n]\n}\n",
          lines.size()};
}

}  // namespace cltune::formats
