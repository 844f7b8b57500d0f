#include "tuning/winner_check.hpp"

#include <algorithm>

namespace cltune {
namespace {

constexpr double share_of_the_run = 0.1;
// Where one configuration was too slow for the watcher, so are most others. Their first groups still show some faults.
constexpr double share_after_a_time_out = 0.2;

}  // namespace

const RaceFindings& WinnerCheck::findings(const ValueIndices& configuration, Launching launching) {
  if (const auto known = findings_.find(configuration); known != findings_.end()) return known->second;
  if (!settings_) return findings_[configuration];
  db::RunWriter& writer = results_.writer();
  const Parameters parameters = results_.domain().parameters_of(configuration);
  const RaceCandidate candidate(results_.domain().scope(), parameters);
  const auto stored =
      force_ ? std::nullopt : writer.reader().race_check(writer.key().space, parameters, candidate.round_problem);
  if (stored || (!settings_->watcher && launching == Launching::only_if_watched))
    return findings_[configuration] = {.check = stored.value_or(without_watcher(settings_->device.language()))};

  RaceSettings settings = *settings_;
  TimeLimits::Seconds& limit = settings.worker.limits.launch;
  if (!force_ && !has_refuted_any_ && writer.reader().has_too_slow_race_check(writer.key().space))
    limit *= share_after_a_time_out;
  limit = std::max<TimeLimits::Seconds>(limit, share_of_the_run * (std::chrono::steady_clock::now() - began_));
  RaceFindings found = look_for_races(scheduler_, candidate, settings);
  if (found.failure) {
    results_.reject(configuration, {*found.failure});
    has_refuted_any_ = true;
  } else if (found.failed_trial) {
    writer.record_size_trials({{parameters, *found.failed_trial}});
  } else if (found.check.ending != RaceCheck::Ending::unavailable && !writer.space().test.allows_races) {
    writer.record_race_check(parameters, candidate.round_problem, found.check);
  }
  return findings_[configuration] = std::move(found);
}

}  // namespace cltune
