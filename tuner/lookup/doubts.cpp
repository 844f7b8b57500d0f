#include "lookup/doubts.hpp"

#include <fmt/core.h>

#include "core/values.hpp"
#include "lookup/lookup.hpp"

namespace cltune {

std::string doubt_about(const db::Reader& reader, const Space& space, const DeviceInfo& device, db::Id configuration) {
  for (const auto& wrong : reader.wrong_results(configuration)) {
    if (wrong.failure.phase != Phase::verify || wrong.device != device.name) continue;
    if (!valid_plan(space, wrong.problem, device, wrong.parameters)) continue;
    return fmt::format("{} was wrong on this device at {} ({}); if it cannot work at that size, add a constraint",
                       to_text(wrong.parameters), to_text(wrong.problem), keyword(wrong.failure.status));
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
