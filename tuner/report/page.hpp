#pragma once

#include <string>

#include "support/json.hpp"

namespace cltune::report {

/// The whole page: the files under web/, with the dataset that their scripts draw.
std::string render_page(const Json& dataset);

}  // namespace cltune::report
