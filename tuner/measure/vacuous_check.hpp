#pragma once

#include <optional>
#include <string>

#include "core/job.hpp"

namespace cltune {

/// Why a plan's check number `index` would pass a kernel that computes nothing, if it would.
std::optional<std::string> why_vacuous(const LaunchPlan& plan, const JobData& data, std::size_t index);

}  // namespace cltune
