#pragma once

#include <vector>

#include <cltune/tuner.hpp>

#include "space/space.hpp"

namespace cltune {

/// Makes each function its buffer's only check, and takes the space's fingerprint again. The space must stay where it
/// is afterwards. Throws InputError.
void attach_references(Space& space, const std::vector<HostReference>& references);

}  // namespace cltune
