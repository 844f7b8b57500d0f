#pragma once

#include <optional>

#include "space/scope.hpp"

namespace cltune {

/// Whether a space's inputs and references can be made at any problem: none is a file, a command or a callback.
bool scales_by_itself(const Space& space);

/// A problem at which a missing bounds check or tail loop is likely to show, and at which the space allows the
/// configuration. Its sizes have as few divisors as the constraints permit, differ from each other if they may, and are
/// small enough for a quick check. Sizes below 16, such as a radius, stay as they are in the scope's problem. Returns
/// nothing if no size can change.
std::optional<Problem> awkward_problem(const Scope& scope, const Parameters& parameters);

}  // namespace cltune
