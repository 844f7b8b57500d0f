#pragma once

#include <optional>
#include <string>

#include "core/job.hpp"

namespace cltune {

/// The words by which a caller can tell the warning of a vacuous check from others.
inline constexpr const char* vacuous_check_warning = "a check proves nothing";

/// Why a plan's check number `index` would pass a kernel that computes nothing, if it would.
std::optional<std::string> why_vacuous(const LaunchPlan& plan, const JobData& data, std::size_t index);

}  // namespace cltune
