#pragma once

#include <optional>
#include <set>
#include <string>

namespace cltune {

/// Many programs join a kernel's file to others, in place of including them. Finds the shortest file beside
/// `kernel_path`, with the same extension, that defines one of `names` as a function or a struct. Macros do not count,
/// since unrelated files define the same ones.
std::optional<std::string> neighbour_defining(const std::string& kernel_path, const std::set<std::string>& names);

}  // namespace cltune
