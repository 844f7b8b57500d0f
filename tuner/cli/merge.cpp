#include "db/merge.hpp"

#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/display.hpp"
#include "cli/selection.hpp"
#include "support/stop.hpp"
#include "support/text.hpp"

namespace cltune::cli {
namespace {

std::string describe_gain(const db::Merged& merged) {
  std::vector<std::string> parts;
  if (merged.new_runs > 0) parts.push_back(count_of(merged.new_runs, "new run"));
  if (merged.completed_runs > 0) parts.push_back(count_of(merged.completed_runs, "run") + " completed");
  parts.push_back(parts.empty() ? "nothing new" : count_of(merged.new_results, "new result"));
  if (merged.known_runs > 0) parts.push_back(count_of(merged.known_runs, "run") + " already there");
  return join(parts, ", ");
}

}  // namespace

ExitCode merge_command(const Arguments& arguments) {
  const std::string target = database_path(arguments);
  const Stop stop(arguments.options.cancel);
  const auto all = db::merge(target, arguments.operands, [&] { stop.check(); });
  if (!arguments.json) {
    say("Merged into " + target);
    for (const auto& merged : all) say(fmt::format("  {}: {}", merged.source, describe_gain(merged)));
    return done;
  }
  Json::Array sources;
  for (const auto& merged : all) {
    sources.emplace_back(Json::Object{{"file", merged.source},
                                      {"new_runs", merged.new_runs},
                                      {"completed_runs", merged.completed_runs},
                                      {"known_runs", merged.known_runs},
                                      {"new_results", merged.new_results}});
  }
  say_json(Json::Object{{"database", target}, {"sources", sources}});
  return done;
}

}  // namespace cltune::cli
