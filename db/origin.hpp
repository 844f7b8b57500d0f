#pragma once

#include <string>

#include "core/device_info.hpp"

namespace cltune::db {

/// The file that results were imported from.
struct Origin {
  std::string format;     ///< kernel-tuner, t4 or clblast.
  std::string file;       ///< Without its folder.
  bool verified = false;  ///< The file shows that its tuner checked them.
};

/// A device that is known only by what a file calls it. Its type and vendor are guesses from the name, and it has no
/// limits. Its driver is "imported", so it is never the same as one that cltune ran on.
DeviceInfo imported_device(const std::string& name);

bool is_imported(const DeviceInfo& device);

}  // namespace cltune::db
