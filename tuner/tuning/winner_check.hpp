#pragma once

#include <map>

#include "tuning/data_races.hpp"
#include "tuning/run_results.hpp"

namespace cltune {

/// Gives the configurations that a run would have served the check of data_races.hpp, and stores what it finds. A
/// configuration that an earlier run has put to a watcher, at a problem like this one, is not checked again.
class WinnerCheck {
 public:
  /// Without settings, every configuration passes unchecked. With `force`, stored checks are made again.
  WinnerCheck(RunResults& results, Scheduler& scheduler, std::optional<RaceSettings> settings, bool force)
      : results_(results), scheduler_(scheduler), settings_(std::move(settings)), force_(force) {}

  /// A run that has measured nothing new does not try the lesser means that stand in for a watcher again.
  enum class Launching : std::uint8_t { by_any_means, only_if_watched };

  /// A failure among the findings has been stored as the configuration's result.
  const RaceFindings& findings(const ValueIndices& configuration, Launching launching = Launching::by_any_means);

  bool has_refuted_any() const { return has_refuted_any_; }

 private:
  RunResults& results_;
  Scheduler& scheduler_;
  const std::optional<RaceSettings> settings_;
  const bool force_;
  const std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  std::map<ValueIndices, RaceFindings> findings_;
  bool has_refuted_any_ = false;
};

}  // namespace cltune
