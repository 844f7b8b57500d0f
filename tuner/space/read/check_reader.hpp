#pragma once

#include "space/space.hpp"
#include "support/json_node.hpp"

namespace cltune {

/// Reads the checks. The space's buffers, fills and steps must be in place.
void read_checks(Space& space, const JsonNode& root);

}  // namespace cltune
