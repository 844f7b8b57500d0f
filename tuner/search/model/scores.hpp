#pragma once

#include <vector>

namespace cltune {

/// Turns times into the scores that the surrogate model learns: around 0 with a spread of about 1, higher for faster. A
/// score is the mean of the rank's normal score, which separates the good results, and the standardised speed, which
/// keeps the size of the differences.
std::vector<double> scores_of(const std::vector<double>& objectives);

/// The mean of max(0, value - best) for a normally distributed value.
float expected_improvement(float mean, float variance, float best);

}  // namespace cltune
