#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/display.hpp"
#include "cli/log.hpp"
#include "cli/sizes.hpp"
#include "cli/space_file.hpp"
#include "core/values.hpp"
#include "runners/local_devices.hpp"
#include "space/lint.hpp"
#include "tuning/preflight.hpp"

namespace cltune::cli {
namespace {

// Counting is what this command is for, so it tries harder than a run does.
constexpr std::uint64_t counting_effort = 10 * Enumeration::default_effort;
constexpr std::size_t planned_configurations = 1000;

// The reasons why a T1 file cannot run. For a native space, the same faults are thrown as errors.
std::vector<std::string> refusals_of(const Domain& domain, const Enumeration& enumeration, const DeviceInfo& device,
                                     std::vector<std::string>& warnings) {
  const Space& space = domain.scope().space();
  if (!space.refusals.empty()) return space.refusals;
  try {
    if (auto warning = preflight(domain, enumeration, device, planned_configurations, /*check_memory=*/false))
      warnings.push_back(std::move(*warning));
  } catch (const InputError& error) {
    if (space.t1_places.empty()) throw;
    return {error.what()};
  }
  return {};
}

}  // namespace

ExitCode check_command(const Arguments& arguments) {
  const Space space = load_space_to_count(space_file(arguments.target));
  std::vector<std::string> warnings = warnings_about(space);
  for (const auto& warning : warnings) log::warning(warning);  // Early: they may explain an error below.
  const Problem problem = with_set_sizes(space.problem, parse_one_set(arguments.sets));
  const DeviceInfo device = uses_device(space) ? LocalDevices(arguments.options).chosen().front() : DeviceInfo();
  const Domain domain(Scope(space, problem, device), Stop(arguments.options.cancel));
  const Enumeration enumeration(domain, counting_effort);
  const std::size_t shown = warnings.size();
  domain.default_configuration(warnings);
  const std::vector<std::string> refusals = refusals_of(domain, enumeration, device, warnings);
  for (const auto& refusal : refusals) warnings.push_back(refusal + " (so it can be counted, but not run)");
  const auto valid = enumeration.size();
  if (valid == 0) warnings.push_back(why_empty(domain));
  for (std::size_t k = shown; k < warnings.size(); ++k) log::warning(warnings[k]);

  const double combinations = domain.combinations();
  const bool exact = combinations < 0x1p53;
  std::vector<std::string> macros;
  for (const auto& macro : space.macros) macros.push_back(macro.name);
  if (arguments.json) {
    say_json(Json::Object{{"space", space.name},
                          {"combinations", exact ? Json(static_cast<std::uint64_t>(combinations)) : Json(combinations)},
                          {"valid", valid},
                          {"verified", space.verified()},
                          {"runnable", refusals.empty()},
                          {"refusals", refusals},
                          {"macros", macros},
                          {"warnings", warnings}});
    return done;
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
  return done;
}

}  // namespace cltune::cli
