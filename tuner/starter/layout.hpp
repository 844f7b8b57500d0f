#pragma once

#include <string>

#include "support/json.hpp"

namespace cltune {

/// Formats a space as people write it: one line for each top-level key, and for each entry of a long section.
std::string lay_out(const Json& json, int depth = 0);

}  // namespace cltune
