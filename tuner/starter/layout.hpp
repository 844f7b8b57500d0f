#pragma once

#include <string>

#include "support/json.hpp"

namespace cltune {

/// A space's text, with one line for each small value, as people write it.
std::string lay_out(const Json& json, int depth = 0);

}  // namespace cltune
