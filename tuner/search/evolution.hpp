#pragma once

#include "search/strategy.hpp"

namespace cltune {

/// A steady-state genetic search, which takes microseconds a step however many results it has seen. Its first
/// generation includes each prior's fastest few.
std::unique_ptr<Strategy> make_evolution(const ConfigurationSet& set, std::uint64_t seed,
                                         const std::vector<Prior>& priors);

}  // namespace cltune
