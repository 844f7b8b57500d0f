#pragma once

#include <functional>
#include <string>

#include "core/configuration_set.hpp"

namespace cltune {

/// The launch of a configuration's largest kernel. All is 0 if it cannot be worked out.
struct LaunchShape {
  double group_size = 0;  ///< 0 also if the driver chooses.
  double group_width = 0;
  double items = 0;
  double local_bytes = 0;  ///< Those of its arguments.
  bool fits = true;        ///< False if the device is sure to refuse it.
};

/// Texts that configurations have in common only if they share a build, or only if they are twins: the same program,
/// launch, inputs and checks. Both are empty for a configuration that cannot be planned.
struct LaunchKeys {
  std::string build;
  std::string twin;
};

/// What a search can know of configurations before they are built. Either function may be missing.
struct Launches {
  std::function<LaunchShape(const ValueIndices&)> shape_of;  ///< It also takes configurations that are not valid.
  std::function<LaunchKeys(const ValueIndices&)> keys_of;
  double warp = 0;           ///< The work-items that run in lockstep. 0 unless the device is a GPU.
  double compute_units = 0;  ///< 0 if not known.
};

}  // namespace cltune
