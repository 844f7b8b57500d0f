#pragma once

#include <string>
#include <vector>

#include "space/space.hpp"

namespace cltune {

/// Throws InputError if the source or an option gives one of the space's macros a value of its own, so that every
/// configuration would build the same code.
void require_free_macros(const Space& space);

/// Throws InputError if a buffer is a symbol whose name the source lacks.
void require_symbols(const Space& space);

/// Warnings about what is allowed but probably not meant, such as a parameter that changes nothing, a buffer that no
/// kernel gets, or an output that nothing checks.
std::vector<Diagnostic> warnings_about(const Space& space);

}  // namespace cltune
