#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "space/space.hpp"

namespace cltune {

/// Fills in what the user left open with what the space's file asks for. A budget, a time or the strategy "exhaustive"
/// sets all of the file's limits aside. `valid` counts the configurations, where that is known. Returns a note that
/// says what was taken and what was set aside, which is empty if the file asks for nothing.
std::string apply_search_request(const Space& space, std::optional<std::uint64_t> valid,
                                 std::optional<std::uint64_t>& budget,
                                 std::optional<std::chrono::duration<double>>& time, std::string& strategy);

}  // namespace cltune
