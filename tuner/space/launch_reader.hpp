#pragma once

#include "json/node.hpp"
#include "space/space.hpp"

namespace cltune {

/// Reads the keys that say what runs and how it is checked: buffers, stream, launch and check. The space's names and
/// variables must be in place.
void read_launch(Space& space, const JsonNode& root);

/// The files that a string or a list of strings names, relative to the space's file.
std::vector<DataFile> read_paths(const Space& space, const JsonNode& node);

}  // namespace cltune
