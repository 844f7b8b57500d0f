#pragma once

#include <string>
#include <vector>

namespace cltune::cli {

/// The file that a SPACE argument stands for. If there is no such file, "sum" may mean sum.json in the current folder,
/// and "sum", "sum.json" and "search_spaces/sum.json" the space that came with this program; the choice is logged.
/// Throws InputError for a bare name that is none of these.
std::string space_file(const std::string& argument);

/// The arguments, with each folder replaced by the .json files in it, by name. A name that is both a folder and a
/// space, as with sum/ beside sum.json, means the space. Throws InputError for a folder that has none.
std::vector<std::string> expand_folders(const std::vector<std::string>& arguments);

}  // namespace cltune::cli
