#pragma once

#include <chrono>
#include <vector>

#include <cltune/tuner.hpp>

#include "core/summary.hpp"
#include "support/keywords.hpp"

/// The statistics of comparing a present kernel with an earlier one. A ratio is the present time over the earlier.
namespace cltune {

template <>
struct Keywords<Change> {
  static constexpr std::array names{"faster", "slower", "same", "unclear"};
};

/// Slower or faster if the ratio's whole interval is more than 1% from 1, and else the same if it is within 3% of 1.
Change judge_change(const Summary& ratio);

/// The ratio of two times from different runs.
Summary unpaired_ratio(const Summary& present, const Summary& earlier);

/// Whether a head-to-head race has had enough rounds, which took `spent`. The rule ignores where the ratios lie, so
/// stopping does not favour any verdict.
bool has_enough_rounds(const std::vector<double>& ratios, std::chrono::duration<double> spent);

}  // namespace cltune
