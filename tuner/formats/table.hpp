#pragma once

#include <functional>
#include <string>
#include <vector>

#include "search/prior.hpp"

namespace cltune::formats {

/// Reads a CSV table of recorded times, gzipped or not, in the order of its data rows.
///
/// The columns before `time_ms` are parameters, except `status` and the others that `cltune export` writes. A row has
/// failed if its time is empty or its status is not ok. Throws InputError, with the line. `on_warning` is told of a
/// table that can be read, but is unlikely to mean what its author wants.
std::vector<NamedResult> read_table(const std::string& path,
                                    const std::function<void(const std::string&)>& on_warning = {});

}  // namespace cltune::formats
