#include "lookup/doubts.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/values.hpp"
#include "lookup/lookup.hpp"
#include "space/awkward_problem.hpp"

namespace cltune {

std::string doubt_about(const db::Reader& reader, const Space& space, const DeviceInfo& device, db::Id configuration) {
  for (const auto& wrong : reader.wrong_results(configuration)) {
    if (wrong.failure.phase != Phase::verify || wrong.device != device.name) continue;
    if (!valid_plan(space, wrong.problem, device, wrong.parameters)) continue;
    return fmt::format(
        "{} was wrong on this device at {} ({}); suspect a race, or if it cannot work at that size, add a constraint. "
        "If the fault was in that run's data, clear it with `cltune delete`",
        to_text(wrong.parameters), to_text(wrong.problem), keyword(wrong.failure.status));
  }
  return "";
}

std::string doubt_about_small_sizes(const db::Reader& reader, db::Id configuration, const Problem& tuned,
                                    const Problem& asked) {
  for (const auto& [name, size] : tuned) {
    const auto wanted = asked.find(name);
    if (size >= least_varied_size || wanted == asked.end() || wanted->second == size) continue;
    const auto trials = reader.size_trials(configuration);
    const auto varies = [&wanted](const db::SizeTrial& trial) {
      const auto tried = trial.problem.find(wanted->first);
      return tried != trial.problem.end() && (tried->second >= least_varied_size || tried->second == wanted->second);
    };
    if (!trials.empty() && std::none_of(trials.begin(), trials.end(), varies))
      return fmt::format("unverified at this size: it was tried at {}={}, and not at {}", name, size, wanted->second);
  }
  return "";
}

SizeDoubts::SizeDoubts(const db::Reader& reader, const StoredSpace& stored)
    : reader_(reader), failures_(reader.failed_size_trials(stored.id)) {
  if (failures_.empty()) return;
  const auto devices = reader.devices();
  std::erase_if(failures_, [&](const db::SizeTrial& trial) {
    return !valid_plan(stored.space, trial.problem, devices.at(trial.device), trial.parameters);
  });
}

std::string SizeDoubts::about(std::optional<db::Id> configuration) const {
  if (failures_.empty()) return "";
  const auto describe = [](const db::SizeTrial& trial) {
    return fmt::format("{} failed at {} ({})", to_text(trial.parameters), to_text(trial.problem),
                       trial.failure.value_or(""));
  };
  for (const auto& trial : failures_) {
    if (trial.configuration == configuration) return "unverified at this size: " + describe(trial);
  }
  for (const auto& trial : configuration ? reader_.size_trials(*configuration) : std::vector<db::SizeTrial>()) {
    if (!trial.failure) return "";
  }
  return "unverified at this size: it was never tried at an awkward one, and " + describe(failures_.front());
}

}  // namespace cltune
