#pragma once

#include <string>
#include <vector>

namespace cltune {

/// A sentence, with the system's reason, for each registered driver that cannot be loaded or offers no platform. The
/// OpenCL loader skips such drivers in silence.
std::vector<std::string> drivers_that_do_not_load();

}  // namespace cltune
