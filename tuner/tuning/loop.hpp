#pragma once

#include <chrono>
#include <optional>

#include "tuning/run_reporter.hpp"
#include "tuning/size_trials.hpp"

/// The tuning loop, which follows the five steps of docs/measuring.md. It takes configurations from a ProposalSource,
/// has the Scheduler measure them, keeps the outcomes in RunResults, and tells a RunReporter what happens. It words no
/// message and estimates no progress itself.
namespace cltune {

struct LoopSettings {
  std::optional<std::chrono::duration<double>> time;  ///< No new configuration starts after this long.
  std::uint64_t seed = 0;
  std::chrono::duration<double> commit_interval{0};  ///< The least time between commits, while results come quickly.
  double finals_share = 1;                           ///< Of the time that finals usually take.
  bool force = false;                                ///< Stored trials and searches for races are made again.
  bool tries_only_the_winner = false;                ///< At other sizes.
  std::size_t most_results_without_finals = 0;
  std::optional<RaceSettings> races;
};

/// Resumes from the stored results, screens what the source proposes, and holds the finals.
void run_tuning_loop(RunResults& results, ProposalSource& source, Scheduler& scheduler, TimeSheet& sheet,
                     const LoopSettings& settings, RunReporter& reporter);

}  // namespace cltune
