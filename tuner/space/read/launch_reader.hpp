#pragma once

#include "space/space.hpp"
#include "support/json_node.hpp"

namespace cltune {

/// Reads the keys that say what runs: buffers, stream and launch. The space's names and variables must be in place.
void read_launch(Space& space, const JsonNode& root);

/// Reads what only measuring needs: the buffers' fills, and the checks. Call it after read_launch.
void read_fills(Space& space, const JsonNode& root);
void read_checks(Space& space, const JsonNode& root);

/// The files that a string or a list of strings names, relative to the space's file.
std::vector<DataFile> read_paths(const Space& space, const JsonNode& node);

}  // namespace cltune
