#pragma once

#include "search/strategy.hpp"

namespace cltune {

/// Asks for the configuration from which a Gaussian process expects the most improvement.
std::unique_ptr<Strategy> make_model_search(const ConfigurationSet& set, std::uint64_t seed,
                                            const std::vector<Prior>& priors);

}  // namespace cltune
