#pragma once

#include <optional>
#include <span>
#include <string_view>

namespace cltune {

/// Whether the condition of an #if holds, given its tokens with every macro expanded. Nothing unless every compiler
/// must agree: so for a name, a malformed expression, a number with a suffix, or a value beyond 32 bits.
std::optional<bool> condition_holds(std::span<const std::string_view> tokens);

}  // namespace cltune
