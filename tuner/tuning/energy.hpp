#pragma once

#include <chrono>

#include "runners/scheduler.hpp"

namespace cltune {

inline constexpr std::chrono::milliseconds screening_energy_window{300};
inline constexpr std::chrono::milliseconds finals_energy_window{600};

/// Energy takes long to measure. So in screening it is left out for a configuration that would lose even if it drew
/// this many times less power than any configuration so far.
inline constexpr double plausible_power_saving = 1.3;

/// If the space's objective names energy and `outcome` is correct, measures it, and adds the energy or the failure to
/// `outcome`.
void add_energy(Scheduler& scheduler, const Space& space, const Parameters& parameters,
                std::chrono::milliseconds window, Outcome& outcome);

}  // namespace cltune
