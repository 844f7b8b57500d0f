#pragma once

#include <span>
#include <vector>

#include "search/model/gaussian_process.hpp"

namespace cltune {

/// Whether failures are common, yet hardly more likely next to a failure than next to a success. Such failures predict
/// nothing about their neighbours, and modelling them as the worst results would only add noise.
bool failures_are_scattered(const Covariance& covariance, std::span<const float> points,
                            const std::vector<bool>& failed);

}  // namespace cltune
