#pragma once

#include <string>
#include <string_view>

#include <cltune/types.hpp>

namespace cltune::report {

/// The same text for failures that share a status and differ only in the numbers of their detail's first line.
std::string cause_pattern(Status status, std::string_view detail);

}  // namespace cltune::report
