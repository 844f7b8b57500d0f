#include "summary/summary_json.hpp"

#include <algorithm>

#include "core/outcome.hpp"
#include "core/steadiness.hpp"
#include "core/values.hpp"
#include "measure/change.hpp"
#include "report/failures.hpp"
#include "search/proposal_queue.hpp"

namespace cltune {
namespace {

Json timing_json(const Timing& timing) {
  Json json = Json::Object{{"parameters", to_json(timing.parameters)},
                           {"time_ms", timing.time_ms},
                           {"interval_ms", std::vector{timing.low_ms, timing.high_ms}},
                           {"samples", timing.samples}};
  if (timing.gb_per_s) json.add("gb_per_s", timing.gb_per_s);
  if (timing.gflop_per_s) json.add("gflop_per_s", timing.gflop_per_s);
  return with_metrics(json, {timing.error, timing.energy_mj, timing.objective});
}

Json ceiling_json(const CeilingShare& reached) {
  return Json::Object{{"limit", reached.is_of_bandwidth ? "bandwidth" : "arithmetic"},
                      {"share", reached.share},
                      {reached.is_of_bandwidth ? "gb_per_s" : "gflop_per_s", reached.ceiling.value}};
}

}  // namespace

std::vector<Cause> causes_of(const RunReport& report) {
  std::vector<Cause> causes;
  for (const auto& rejection : report.rejections) {
    const std::string pattern = report::cause_pattern(rejection.status, rejection.detail);
    auto cause = std::ranges::find_if(causes, [&](const Cause& known) { return known.pattern == pattern; });
    if (cause == causes.end()) cause = causes.insert(cause, {pattern, &rejection});
    ++cause->count;
  }
  std::ranges::stable_sort(causes, [](const Cause& a, const Cause& b) { return a.count > b.count; });
  return causes;
}

std::optional<double> speed_up(const RunReport& report) {
  if (!report.default_timing || report.ranking.empty()) return std::nullopt;
  // A stall or two would make up a large speed-up.
  if (report.default_timing->samples < least_samples_for_interval) return std::nullopt;
  const auto score = [](const Timing& timing) { return timing.objective.value_or(timing.time_ms); };
  const double factor = times_worse(score(*report.default_timing), score(report.ranking.front()));
  return factor < incomparably_worse ? std::optional(factor) : std::nullopt;
}

Json counts_json(const std::map<Status, std::size_t>& counts) {
  Json json = Json::Object{};
  for (const auto& [status, count] : counts) json.add(keyword(status), count);
  return json;
}

Json with_metrics(Json json, const OtherMetrics& metrics) {
  json.add("error", metrics.error).add("energy_mj", metrics.energy_mj).add("objective", metrics.objective);
  return json;
}

Json rejection_json(const Rejection& rejection) {
  return Json::Object{{"status", keyword(rejection.status)},
                      {"parameters", to_json(rejection.parameters)},
                      {"detail", rejection.detail}};
}

Json summary_json(const RunReport& report) {
  Json best;
  if (!report.ranking.empty()) {
    Json::Array ties;
    for (const auto& timing : report.ranking) {
      if (timing.tied) ties.push_back(timing_json(timing));
    }
    best = timing_json(report.ranking.front()).add("ties", ties).add("speed_up", speed_up(report));
    best.add("resources", to_json(report.resources));
  }
  Json::Array failures;
  for (const auto& cause : causes_of(report))
    failures.push_back(rejection_json(*cause.example).add("count", cause.count).add("log", cause.example->log));
  Json::Array advice;
  for (const auto& [kind, parameter, text] : report.advice)
    advice.emplace_back(
        Json::Object{{"kind", keyword(kind)}, {"parameter", parameter.empty() ? Json() : parameter}, {"text", text}});
  Json time_spent = Json::Object{};
  for (const auto& [activity, span] : report.time_spent) time_spent.add(activity, span.count());
  return Json::Object{{"space", report.space},
                      {"device", report.device},
                      {"problem", to_json(report.problem)},
                      {"cache", keyword(report.cache)},
                      {"verified", report.verified},
                      {"race_check", to_json(report.race_check)},
                      {"interrupted", report.interrupted},
                      {"search_end", keyword(report.search_end)},
                      {"measured", report.measured},
                      {"reused", report.reused},
                      {"valid", report.valid},
                      {"counts", counts_json(report.counts)},
                      {"objective", report.objective.empty() ? time_metric : report.objective},
                      {"best", best},
                      {"default", report.default_timing ? timing_json(*report.default_timing) : Json()},
                      {"ceiling", report.ceiling ? ceiling_json(*report.ceiling) : Json()},
                      {"advice", advice},
                      {"widened", Json::Object(report.widened_lists.begin(), report.widened_lists.end())},
                      {"failures", failures},
                      {"steadiness", to_json(report.steadiness)},
                      {"previous", report.previous ? comparison_json(*report.previous) : Json()},
                      {"database", report.database},
                      {"seconds", time_spent}};
}

Json comparison_json(const Comparison& comparison) {
  return Json::Object{{"verdict", keyword(comparison.verdict)},
                      {"ratio", comparison.ratio},
                      {"interval", std::vector{comparison.low, comparison.high}},
                      {"method", comparison.head_to_head ? "head_to_head" : "stored_samples"},
                      {"objective", comparison.objective.empty() ? time_metric : comparison.objective},
                      {"against", comparison.against},
                      {"present", timing_json(comparison.present)},
                      {"earlier", timing_json(comparison.earlier)}};
}

Json range_summary_json(const RangeReport& report, const SizeRanges& ranges) {
  Json bounds;
  for (const auto& [name, range] : ranges) bounds.add(name, std::vector{range.first, range.second});
  Json::Array searched;
  for (const auto& search : report.searched) searched.push_back(summary_json(search));
  Json::Array portfolio;
  for (const auto& parameters : report.portfolio) portfolio.push_back(to_json(parameters));
  Json::Array wrong;
  for (const auto& rejection : report.wrong) wrong.push_back(rejection_json(rejection));
  const RunReport& first = report.searched.front();
  return Json::Object{{"space", first.space},
                      {"device", first.device},
                      {"ranges", bounds},
                      {"cache", keyword(first.cache)},
                      {"verified", first.verified},
                      {"interrupted", report.interrupted},
                      {"searched", searched},
                      {"portfolio", portfolio},
                      {"left_out", wrong},
                      {"sizes", report.sizes},
                      {"mean_loss", report.served.mean_loss},
                      {"worst_loss", report.served.worst_loss},
                      {"database", first.database}};
}

}  // namespace cltune
