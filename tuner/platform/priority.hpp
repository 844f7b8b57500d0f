#pragma once

namespace cltune {

/// Gives the calling thread a fifth of its usual share of a core that others also want.
void lower_priority();

}  // namespace cltune
