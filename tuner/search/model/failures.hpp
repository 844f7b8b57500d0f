#pragma once

#include <span>
#include <vector>

#include "search/model/gaussian_process.hpp"

namespace cltune {

/// Whether failures are many, and yet no likelier next to a failure than next to a success. They then say nothing of
/// their surroundings, and as the worst results they would only drown what the others say.
bool failures_are_scattered(const Covariance& covariance, std::span<const float> points,
                            const std::vector<bool>& failed);

}  // namespace cltune
