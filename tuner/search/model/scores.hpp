#pragma once

#include <optional>
#include <vector>

namespace cltune {

/// What the model learns in place of times: numbers around 0 with a spread of about 1, higher for faster. Half of
/// each is the normal score of its rank, which tells the good apart, and half its speed, which says by how much.
/// Failures tie for worst.
std::vector<double> scores_of(const std::vector<std::optional<double>>& times_ms);

/// The mean of max(0, value - best) for a normally distributed value.
float expected_improvement(float mean, float variance, float best);

}  // namespace cltune
