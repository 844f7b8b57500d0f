#include <fmt/core.h>

#include <filesystem>

#include "cli/commands.hpp"
#include "cli/display.hpp"
#include "cli/log.hpp"
#include "cli/selection.hpp"
#include "cli/sizes.hpp"
#include "cli/space_file.hpp"
#include "core/values.hpp"
#include "lookup/tunings.hpp"
#include "platform/files.hpp"
#include "runners/local_devices.hpp"
#include "space/lint.hpp"
#include "tuning/preflight.hpp"

namespace cltune::cli {
namespace {

// Counting is what this command is for, so it tries harder than a run does.
constexpr std::uint64_t counting_effort = 10 * Enumeration::default_effort;
constexpr std::size_t planned_configurations = 1000;

// The reasons why a T1 file cannot run. For a native space, the same faults are thrown as errors.
std::vector<std::string> refusals_of(const Space& space, const Domain& domain, const Enumeration& enumeration,
                                     const DeviceInfo& device, std::vector<std::string>& warnings) {
  if (!space.refusals.empty()) return space.refusals;
  try {
    if (auto warning = preflight(space, domain, enumeration, device, planned_configurations, /*check_memory=*/false))
      warnings.push_back(std::move(*warning));
  } catch (const InputError& error) {
    if (!space.is_t1) throw;
    return {error.what()};
  }
  return {};
}

// Prints what the space holds, or with --json returns it.
Json check_space(const Space& space, const Problem& sizes, const Arguments& arguments) {
  std::vector<std::string> warnings;
  // These are shown early, since they may explain an error below.
  for (const auto& warning : warnings_about(space))
    log::warning(warnings.emplace_back(warning.render(log::front_end())));
  const Problem problem = with_set_sizes(space.problem, sizes);
  const DeviceInfo device =
      uses_device(space) ? LocalDevices(arguments.options, space.language).chosen().front() : DeviceInfo();
  const Domain domain(Scope(space, problem, device), Stop(arguments.options.cancel));
  const Enumeration enumeration(domain, counting_effort);
  const std::size_t shown = warnings.size();
  domain.default_configuration(warnings);
  const std::vector<std::string> refusals = refusals_of(space, domain, enumeration, device, warnings);
  for (const auto& refusal : refusals) warnings.push_back(refusal + " (so it can be counted, but not run)");
  const auto valid = enumeration.size();
  if (valid == 0) warnings.push_back(why_empty(domain));
  for (std::size_t k = shown; k < warnings.size(); ++k) log::warning(warnings[k]);

  const double combinations = domain.combinations();
  const bool exact = combinations < 0x1p53;
  std::vector<std::string> macros;
  for (const auto& macro : space.macros) macros.push_back(macro.name);
  if (arguments.json) {
    return Json::Object{{"space", space.name},
                        {"combinations", exact ? Json(static_cast<std::uint64_t>(combinations)) : Json(combinations)},
                        {"valid", valid},
                        {"verified", space.verified()},
                        {"runnable", refusals.empty()},
                        {"refusals", refusals},
                        {"macros", macros},
                        {"warnings", warnings}};
  }
  say(fmt::format("{}{}{}: {}, {} valid", space.name, problem.empty() ? "" : " at " + to_text(problem),
                  device.name.empty() ? "" : " on " + device.name,
                  exact ? count_of(static_cast<std::uint64_t>(combinations), "combination")
                        : fmt::format("{:.3g} combinations", combinations),
                  valid ? with_commas(*valid) : "too many to count the"));
  std::vector<std::vector<std::string>> rows{{"parameter", "values"}};
  for (std::size_t k = 0; k < space.parameters.size(); ++k) {
    std::vector<std::string> values;
    for (const auto& value : domain.values()[k]) values.push_back(to_text(value));
    if (values.size() > 12)
      values = {values[0], values[1], values[2], "...", values.back(), fmt::format("({})", values.size())};
    rows.push_back({space.parameters[k].name, join(values, " ")});
  }
  if (rows.size() > 1) say_table(rows, "");
  if (!macros.empty()) say("Macros: " + join(macros, " "));
  if (!refusals.empty()) {
    say("It cannot run as it is.");
  } else if (!space.verified()) {
    say(unverified_mark);
  }
  return {};
}

// Whether any of the program's winners in a database would be served, where it was tuned.
bool serves_a_winner(const db::Reader& reader, const Program& program) {
  const auto stored = find_revision(reader, program);
  return stored && std::ranges::any_of(matching_tunings(reader, {stored}), [&](const StoredTuning& tuning) {
           return look_up(reader, stored, {.device = tuning.device, .problem = tuning.row.problem, .as_ranked = true})
               .has_value();
         });
}

// Whether the same program under another name was this space, and is not a second space beside it.
bool was_renamed(const Program& program, const std::optional<db::SpaceRow>& twin) {
  if (!twin) return false;
  const auto file = std::filesystem::path(program.path).replace_filename(std::filesystem::path(twin->path).filename());
  return file == program.path || !is_file(file);
}

// Throws NoMatch if the databases have results under the program's name, or under a name that it had, but none
// that it would be served.
Json check_winners(const std::string& target, const Arguments& arguments) {
  const Program program = load_program(space_file(target));
  std::vector<std::string> own;
  std::vector<std::string> others;
  for (const std::string& path : arguments.winners) {
    if (is_absent(path)) throw DatabaseError(path + ": no such database; make one with `cltune export`");
    const auto connection = db::open_to_read(path);
    if (!connection) continue;
    const db::Reader reader(*connection);
    if (serves_a_winner(reader, program)) own.push_back(path);
    for (const std::string& name : reader.space_names()) {
      if (name == program.name || was_renamed(program, reader.space(name, program.fingerprint)))
        others.push_back(fmt::format("'{}' in {}", name, path));
    }
  }
  if (own.empty() && !others.empty()) {
    throw NoMatch(
        fmt::format("{}: the winners of {} would not be served: they belong to another kernel, launch or name, or the "
                    "space no longer allows them; tune it with `cltune run`, and export them again",
                    target, join(others, ", ")));
  }
  if (!arguments.json) say(target + (own.empty() ? ": no winners" : ": winners in " + join(own, ", ")));
  return Json::Object{{"file", target}, {"winners", own}};
}

}  // namespace

ExitCode check_command(const Arguments& arguments) {
  const Problem sizes = parse_one_set(arguments.sets);
  const std::vector<std::string> targets = expand_folders(arguments.operands);
  if (!arguments.winners.empty()) {
    Json::Array entries;
    for (const auto& target : targets) entries.push_back(check_winners(target, arguments));
    if (arguments.json) say_json(entries);
    return done;
  }
  if (targets.size() == 1 && targets == arguments.operands) {
    const Json json = check_space(load_space_to_count(space_file(targets.front())), sizes, arguments);
    if (arguments.json) say_json(json);
    return done;
  }
  // Every space is checked, so that one command shows all the mistakes.
  ExitCode code = done;
  Json::Array entries;
  Problem known;
  for (const auto& target : targets) {
    try {
      if (!arguments.json && !entries.empty()) say();
      const Space space = load_space_to_count(space_file(target));
      known.insert(space.problem.begin(), space.problem.end());
      entries.push_back(
          check_space(space, only_sizes_of(space.problem, {sizes}).front(), arguments).add("file", target));
    } catch (const InputError& error) {
      log::error(diagnostic_of(error));
      entries.emplace_back(Json::Object{{"file", target}, {"error", error.what()}});
      code = bad_input;
    }
    flush_output();
  }
  if (code == done) with_set_sizes(known, sizes);
  if (arguments.json) say_json(entries);
  return code;
}

}  // namespace cltune::cli
