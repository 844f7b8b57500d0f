#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "space/space.hpp"

namespace cltune {

/// Fills in the budget, time and strategy that the user left open from the space's file. If the user gave a budget, a
/// time or the strategy "exhaustive", all the file's limits are ignored. `valid` is the number of configurations, if
/// known. Returns a note on what was used and ignored, or "" if the file asks for nothing.
std::string apply_search_request(const Space& space, std::optional<std::uint64_t> valid,
                                 std::optional<std::uint64_t>& budget,
                                 std::optional<std::chrono::duration<double>>& time, std::string& strategy);

}  // namespace cltune
