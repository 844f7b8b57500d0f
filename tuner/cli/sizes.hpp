#pragma once

#include <string>
#include <vector>

#include <cltune/types.hpp>

namespace cltune::cli {

/// The size changes that the --set flags ask for: "n=1,2" and "m=3,4", or "n=1,2,m=3,4", give four combinations.
/// Without flags, the result is one empty set of changes. Throws InputError.
std::vector<Problem> parse_sets(const std::vector<std::string>& sets);

/// The same, for a command that takes one problem.
Problem parse_one_set(const std::vector<std::string>& sets);

/// `problem` with the changes that --set asked for. Throws InputError for an unknown name.
Problem with_set_sizes(const Problem& problem, const Problem& changes);

}  // namespace cltune::cli
