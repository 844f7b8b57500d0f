#include "runners/grid_parts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/estimate.hpp"
#include "measure/noise.hpp"

namespace cltune {
namespace {

// Below this, building and preparing a configuration take longer than its launch.
constexpr double least_long_launch_ms = 25;

constexpr double small_share = 1.0 / 64;
constexpr double large_share = 1.0 / 16;
constexpr double largest_useful_share = 0.25;

constexpr std::size_t least_comparisons = 3;
// A few estimates that agree do not rule out one that is this far off.
constexpr double assumed_error = 1.5;

constexpr double share_for_audits = 0.05;     // Of the time saved.
constexpr double share_for_vain_parts = 0.2;  // Of the time of whole launches.

// No GPU's compute unit holds more at once.
constexpr double most_resident_groups = 32;
constexpr double most_resident_items = 2048;

double groups_of(const LaunchPlan& plan) {
  const StepPlan& step = plan.chunks.front().steps.front();
  double groups = 1;
  for (std::size_t axis = 0; axis < step.local.size(); ++axis)
    groups *= static_cast<double>(step.global[axis]) / static_cast<double>(step.local[axis]);
  return groups;
}

}  // namespace

std::optional<LaunchPlan> part_of(const LaunchPlan& plan, double share, const DeviceInfo& device) {
  // A later step could take what a cut one left unwritten for indices.
  if (plan.stream || plan.loops || plan.chunks.front().steps.size() != 1) return std::nullopt;
  LaunchPlan part = plan;
  part.checks.clear();
  StepPlan& step = part.chunks.front().steps.front();
  if (step.kind != StepKind::kernel || step.local.empty()) return std::nullopt;
  // Groups that fit the device all at once may wait for each other.
  double items = 1;
  for (const std::uint64_t size : step.local) items *= static_cast<double>(size);
  const double resident = shares_cores(device.type) ? 1 : std::min(most_resident_groups, most_resident_items / items);
  const auto units = static_cast<double>(device.limits.compute_units);
  const double groups = groups_of(plan);
  if (groups <= units * resident) return std::nullopt;

  // Kernels take the lengths of their rows from the first axes, so the last is cut first.
  const double wanted = std::max(share * groups, units);
  for (std::size_t axis = step.local.size(); axis-- > 0;) {
    const std::uint64_t along = step.global[axis] / step.local[axis];
    const double kept = static_cast<double>(along) * wanted / groups_of(part);
    step.global[axis] = step.local[axis] * std::clamp<std::uint64_t>(std::llround(kept), 1, along);
    if (kept >= 0.5) break;
  }
  return groups_of(part) <= largest_useful_share * groups ? std::optional(part) : std::nullopt;
}

std::optional<double> GridParts::estimate_ms(const Job& job, const Run& run, Outcome& of_parts) {
  if (has_failed_ || parts_ms_ > saved_ms_ + share_for_vain_parts * wholes_ms_) return std::nullopt;
  const std::array plans{part_of(job.plan, small_share, device_), part_of(job.plan, large_share, device_)};
  if (!plans[0] || !plans[1]) return std::nullopt;
  const std::array groups{groups_of(*plans[0]), groups_of(*plans[1]), groups_of(job.plan)};
  if (groups[1] < 2 * groups[0]) return std::nullopt;

  std::vector<double> times_ms;
  for (const auto& plan : plans) {
    const Ending ending = run({Task::part, job.source, plan.value_or(job.plan)});
    const auto* outcome = std::get_if<Outcome>(&ending);
    if (outcome == nullptr) return std::nullopt;
    const double build_ms = of_parts.build_ms + outcome->build_ms;
    of_parts = *outcome;
    of_parts.build_ms = build_ms;
    if (const Failure* failure = outcome->failure()) {
      has_failed_ = failure->phase >= Phase::launch && failure->status != Status::unfit;
      return std::nullopt;
    }
    parts_ms_ += times_ms.emplace_back(outcome->times_ms().front());
  }
  // Each of the two errs on the slow side: one counts a launch's fixed cost many times, and the other a stall.
  const double in_proportion = times_ms[1] * groups[2] / groups[1];
  const double for_each_group = std::max(times_ms[1] - times_ms[0], 0.0) / (groups[1] - groups[0]);
  return std::min(in_proportion, times_ms[1] + for_each_group * (groups[2] - groups[1]));
}

bool GridParts::cannot_win(double estimated_ms, double best_ms) const {
  Noise noise;
  noise.add(assumed_error, 1);
  const double usual_error = estimate_median(errors_).median;
  for (const double error : errors_) {
    noise.add(error, usual_error);
    noise.add(usual_error, error);
  }
  return noise.expected_gain({estimated_ms / (near_factor * best_ms)}, best_ms) <= negligible_gain;
}

Ending GridParts::screen(const Job& job, const Run& run) {
  if (!job.may_be_cut || job.best_ms.value_or(HUGE_VAL) < least_long_launch_ms) return run(job);
  Outcome of_parts;
  const bool can_dismiss = job.best_ms && errors_.size() >= least_comparisons;
  std::optional<double> raw_ms = can_dismiss ? estimate_ms(job, run, of_parts) : std::nullopt;
  if (of_parts.failure() && of_parts.failure()->phase == Phase::build) return of_parts;
  std::optional<double> estimated_ms;
  if (raw_ms) estimated_ms = *raw_ms / estimate_median(errors_).median;
  if (estimated_ms && job.best_ms && cannot_win(*estimated_ms, *job.best_ms)) {
    if (audits_ms_ + *estimated_ms > share_for_audits * saved_ms_) {
      saved_ms_ += *estimated_ms;
      const std::string detail =
          fmt::format("a part of its grid shows that it takes about {:.1f} times as long as the best",
                      *estimated_ms / *job.best_ms);
      of_parts.verdict = Failure{Status::too_slow, Phase::launch, detail};
      of_parts.estimated_ms = estimated_ms;
      return of_parts;
    }
    audits_ms_ += *estimated_ms;
  }

  Ending ending = run(job);
  auto* whole = std::get_if<Outcome>(&ending);
  if (whole == nullptr) return ending;
  whole->build_ms += of_parts.build_ms;
  if (whole->failure()) return ending;
  const double whole_ms = std::ranges::min(whole->times_ms());
  wholes_ms_ += whole_ms;
  // Until parts can dismiss, only kernels that are known to be correct are cut.
  if (!can_dismiss && whole_ms >= least_long_launch_ms) raw_ms = estimate_ms(job, run, of_parts);
  if (raw_ms) errors_.push_back(*raw_ms / whole_ms);
  whole->estimated_ms = estimated_ms;
  return ending;
}

}  // namespace cltune
