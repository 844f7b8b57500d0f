#pragma once

#include <string>

namespace cltune::cli {

/// The file that a SPACE argument stands for. If there is no such file, "sum" may mean sum.json in the current folder,
/// and "sum", "sum.json" and "search_spaces/sum.json" the space that came with this program; the choice is logged.
/// Throws InputError for a bare name that is none of these.
std::string space_file(const std::string& argument);

}  // namespace cltune::cli
