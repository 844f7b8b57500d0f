#pragma once

#include <string>

#include "core/device_info.hpp"

namespace cltune::db {

/// The file that results were imported from.
struct Origin {
  std::string format;     ///< As its importer names it, such as "t4".
  std::string file;       ///< Without its folder.
  bool verified = false;  ///< The file shows that its tuner compared the outputs with a reference.
};

/// Describes a device known only by its name in an imported file. Its type and vendor are guessed from the name, and
/// its limits are unknown. Its driver is "imported", so it never equals a device that cltune ran on.
DeviceInfo imported_device(const std::string& name);

bool is_imported(const DeviceInfo& device);

}  // namespace cltune::db
