#pragma once

#include "runners/job_factory.hpp"
#include "search/launches.hpp"

namespace cltune {

/// The text that LaunchKeys has for a build.
std::string build_key(const BuildOptions& options);

/// What a search of `set` can know of its launches at one problem. `set` names parameters or sizes of the space, and
/// `fixed` gives the parameters that it lacks. `factory` is that of the space and the device; without one, there are no
/// keys. The space, the set and the factory must outlive the result.
Launches planned_launches(const Space& space, const Problem& problem, const DeviceInfo& device,
                          const ConfigurationSet& set, JobFactory* factory, const Parameters& fixed = {});

}  // namespace cltune
