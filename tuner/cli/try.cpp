#include <fmt/core.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/display.hpp"
#include "cli/log.hpp"
#include "cli/selection.hpp"
#include "cli/sizes.hpp"
#include "cli/space_file.hpp"
#include "core/estimate.hpp"
#include "core/steadiness.hpp"
#include "core/values.hpp"
#include "space/privacy.hpp"
#include "tuning/session.hpp"

namespace cltune::cli {
namespace {

constexpr std::size_t lane_width = 50;
constexpr std::size_t shown_commands = 24;

// Prefers a listed value that the text spells, since the list decides whether "1" is a number or a string.
Value parse_value(const std::string& name, const std::string& text, const std::vector<Value>& listed) {
  std::vector<std::string> spellings;
  for (const auto& value : listed) {
    spellings.push_back(to_text(value));
    const bool is_flag = std::holds_alternative<bool>(value);
    if (spellings.back() == (is_flag ? lower_case(text) : text)) return value;
  }
  if (std::holds_alternative<std::string>(listed.front()))
    throw InputError(name + ": " + unknown_word("value", text, spellings));
  std::optional<Value> value;
  try {
    value = value_from_json(Json::parse(text, name));
  } catch (const InputError&) {
    throw InputError(fmt::format("{}={}: that is not a number", name, text));
  }
  if (!value) throw InputError(fmt::format("{}={}: give one value", name, text));
  return *value;
}

// The winner of the space's own revision, or after an edit that of the revision before it.
Parameters stored_best(const Space& space, const Domain& domain, const DeviceInfo& device, const Arguments& arguments) {
  const auto connection = open_results(arguments);
  const db::Reader reader(*connection);
  const auto own = reader.space(space.name, space.fingerprint);
  for (const auto& row : {own, reader.serving_space(space.name)}) {
    if (!row) continue;
    const Query query{.device = device, .problem = domain.scope().problem(), .cache = arguments.cache};
    const auto found = look_up(std::make_shared<const Program>(space), {{reader, row->id}}, query);
    if (!found || found->match == Match::space_default) continue;
    if (!own || row->id != own->id)
      log::note("This revision is not tuned, so this is the winner from before the edit.");
    if (found->match != Match::exact) log::note("The winner is not an exact match: " + keyword(found->match));
    return found->parameters;
  }
  throw NoMatch(fmt::format("{}: no stored winner fits this space; tune it with `cltune run {}`", arguments.target,
                            shell_word(arguments.target)));
}

// `rest` has the values of the parameters that the assignments leave out.
Parameters choose_parameters(const Domain& domain, const std::vector<std::string>& assignments,
                             const Parameters& rest) {
  const Program& space = domain.scope().program();
  const std::vector<std::string> names = space.parameter_names();
  Parameters parameters;
  for (const auto& assignment : assignments) {
    const std::size_t equals = assignment.find('=');
    const std::string name = assignment.substr(0, equals);
    if (equals == std::string::npos) throw InputError(fmt::format("'{}': write NAME=VALUE", assignment));
    if (space.problem.contains(name))
      throw InputError(fmt::format("'{}' is a problem size; write --set {}", name, assignment));
    const auto position = static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
    if (position == names.size()) throw InputError(unknown_word("parameter", name, names));
    if (parameters.contains(name)) throw InputError(fmt::format("'{}' is given twice", name));
    parameters[name] = parse_value(name, assignment.substr(equals + 1), domain.values()[position]);
  }
  std::vector<std::string> missing;
  for (std::size_t k = 0; k < names.size(); ++k) {
    if (parameters.contains(names[k])) continue;
    const bool has_default = rest.contains(names[k]);
    if (!has_default && domain.values()[k].size() > 1)
      missing.push_back(names[k] + "=" + to_text(domain.values()[k].front()));
    parameters[names[k]] = has_default ? rest.at(names[k]) : domain.values()[k].front();
  }
  if (!missing.empty())
    throw InputError("the space has no default, so give every parameter; add, say, " + join(missing, " "));
  if (const auto listed = domain.find(parameters)) return domain.parameters_of(*listed);
  log::warning("not every value is in the space's lists, so a run would not measure this configuration");
  return parameters;
}

void say_timeline(const std::vector<TimelineEvent>& timeline, bool streamed) {
  const double span = span_ms(timeline);
  double busy = 0;
  for (const auto& event : timeline) busy += event.end_ms - event.start_ms;
  std::vector<std::vector<std::string>> rows{{"queue", "chunk", "command", "start ms", "end ms", ""}};
  for (const auto& event : timeline) {
    const auto column = [&](double ms) {
      return std::min(static_cast<std::size_t>(ms / span * lane_width), lane_width - 1);
    };
    std::string lane(lane_width, '.');
    std::fill(lane.begin() + column(event.start_ms), lane.begin() + column(event.end_ms) + 1, '#');
    rows.push_back({streamed ? std::to_string(event.queue) : "", streamed ? std::to_string(event.chunk) : "",
                    event.name, fmt::format("{:.4f}", event.start_ms), fmt::format("{:.4f}", event.end_ms), lane});
  }
  if (!streamed && rows.size() > shown_commands + 2) {
    rows.erase(rows.begin() + shown_commands + 1, rows.end() - 1);
    rows.insert(rows.end() - 1, {"", "", "...", "", "", ""});
  }
  say("Timeline of the last launch:");
  say_table(rows, "rr rr");
  if (streamed)
    say(fmt::format("  {} of commands in {}: {:.2f} at a time", format_time(busy), format_time(span), busy / span));
}

void say_trial(const Space& space, const Trial& trial) {
  const Outcome& outcome = trial.outcome;
  say("Configuration: " + in_words(trial.parameters));
  if (!trial.plan.options.empty()) say("Options: " + trial.plan.options);
  for (const auto& step : trial.plan.chunks.front().steps) say("Launch: " + describe(step));
  const bool unbuilt = outcome.status() == Status::build_failed ||
                       (outcome.status() == Status::unfit && outcome.failure()->phase == Phase::build);
  const std::string& build_log = unbuilt ? outcome.failure()->log : outcome.build_log;
  say(build_log.empty() ? "Build log: empty" : "Build log:\n" + indented(build_log, "  "));
  if (const std::string used = describe(outcome.resources); !used.empty()) say("Resources: " + used);
  if (!trial.outcome.printed.empty() && !unbuilt) say("The worker printed:\n" + indented(trial.outcome.printed, "  "));
  if (!outcome.checks.empty()) say("Checks passed:\n" + indented(join(outcome.checks, "\n"), "  "));
  if (!trial.race_check.detail.empty()) say(trial.race_check.detail + ".");
  if (!space.verified()) say(unverified_mark);
  say("Status: " + keyword(outcome.status()));
  if (outcome.failure()) {
    say(indented(outcome.failure()->detail, "  "));
    if (!unbuilt && !outcome.failure()->log.empty()) say(indented(outcome.failure()->log, "  | "));
    return;
  }
  const Estimate time = estimate_median(outcome.times_ms());
  std::string line = fmt::format("Time: {} ({} .. {} in {})", format_time(time.median), format_time(time.low),
                                 format_time(time.high), count_of(time.count, "sample"));
  if (const auto rate = billions_per_second(trial.workload.bytes, time.median))
    line += ", " + format_rate(rate) + " GB/s";
  if (const auto rate = billions_per_second(trial.workload.flops, time.median))
    line += ", " + format_rate(rate) + " GFLOP/s";
  say(line);
  if (trial.metrics.error)
    say("Error: " + format_figure(trial.metrics.error) + ", the largest difference from the reference");
  if (trial.metrics.energy_mj)
    say("Energy: " + format_energy(trial.metrics.energy_mj) + ", from " + outcome.device_state.energy_sensor);
  if (space.objective) say("Objective: " + format_figure(trial.metrics.objective) + " = " + space.objective->text);
  for (const auto& caveat : caveats_of({.host_clock = outcome.device_state.host_clock})) say(caveat);
  say_timeline(outcome.timeline, trial.plan.stream.has_value());
}

Json trial_json(const Space& space, const Trial& trial) {
  const Outcome& outcome = trial.outcome;
  const Json json = Json::Object{
      {"parameters", to_json(trial.parameters)},
      {"status", keyword(outcome.status())},
      {"time_ms", outcome.failure() ? Json() : Json(estimate_median(outcome.times_ms()).median)},
      {"samples_ms", outcome.failure() ? std::vector<double>() : outcome.times_ms()},
      {"timer", outcome.device_state.host_clock ? "host" : "device"},
      {"detail", outcome.failure() ? outcome.failure()->detail : ""},
      {"log", outcome.failure() && !outcome.failure()->log.empty() ? outcome.failure()->log : outcome.build_log},
      {"printed", trial.outcome.printed},
      {"verified", space.verified()},
      {"race_check", to_json(trial.race_check)},
      {"checks", outcome.checks},
      {"resources", to_json(outcome.resources)},
      {"options", trial.plan.options},
      {"launch", launch_json(trial.plan)},
      {"timeline", to_json(outcome.timeline)}};
  return with_metrics(json, trial.metrics);
}

// Even --force replaces only what starts as the new code does, and so never one of the space's own files.
void write_code(const std::string& file, const std::string& code, const Space& space, bool force) {
  constexpr std::size_t telling_bytes = 16;
  require_replaceable(
      file, [&](std::string_view old) { return force && old.starts_with(code.substr(0, telling_bytes)); },
      "that file exists; name another, or if it holds such code, overwrite it with --force");
  write_file(absolute_path(file), code, readers_of(space.definition, space.path));
  log::note("The compiled code is in " + file);
}

}  // namespace

ExitCode try_command(const Arguments& arguments) {
  Session session(load_space(space_file(arguments.target)), arguments.options);
  const Space& space = session.space();
  const std::string& file = arguments.output;
  const Trial trial = session.try_configuration(
      with_set_sizes(space.problem, parse_one_set(arguments.sets)),
      [&](const Domain& domain) {
        const Parameters rest = arguments.best ? stored_best(space, domain, session.first_device(), arguments)
                                               : space.default_parameters.value_or(Parameters());
        return choose_parameters(domain, arguments.operands, rest);
      },
      /*wants_code=*/!file.empty());
  if (!trial.code.empty()) {
    write_code(file, trial.code, space, arguments.options.force);
  } else if (!file.empty()) {
    log::warning(file + " is not written, since " +
                 (trial.outcome.failure() ? "nothing was built" : "the driver gives no code"));
  }
  if (trial.device.type == DeviceType::simulator && !trial.outcome.printed.empty()) {
    log::warning("the simulator printed something; the status and the exit code do not take its reports into account");
  }
  arguments.json ? say_json(trial_json(space, trial)) : say_trial(space, trial);
  return trial.outcome.failure() ? no_winner : done;
}

}  // namespace cltune::cli
