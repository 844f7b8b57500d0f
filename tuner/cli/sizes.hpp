#pragma once

#include <string>
#include <vector>

#include <cltune/types.hpp>

namespace cltune::cli {

/// The changes that --set flags ask for: every combination of "n=1,2" and "m=3,4", which may also be written
/// "n=1,2,m=3,4". No flags ask for one, with no change. Throws InputError.
std::vector<Problem> parse_sets(const std::vector<std::string>& sets);

/// The same, for a command that takes one problem.
Problem parse_one_set(const std::vector<std::string>& sets);

/// `problem` with the changes that --set asked for. Throws InputError for an unknown name.
Problem with_set_sizes(const Problem& problem, const Problem& changes);

}  // namespace cltune::cli
