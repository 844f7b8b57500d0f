#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "db/reader.hpp"

namespace cltune::db {

/// A tuning that is to be deleted.
struct TuningToDelete {
  Id id = 0;
  std::string fingerprint;
  bool current = false;  ///< It is of the space's current revision, or of the one that look-ups still use.
  DeviceInfo device;
  Problem problem;
  CacheMode cache = CacheMode::cold;
  std::size_t runs = 0;
  std::size_t results = 0;  ///< Superseded ones too.
};

/// Every tuning of every revision of the named space. It changes nothing.
std::vector<TuningToDelete> deletable_tunings(Connection& connection, const std::string& space);

/// Deletes them, and the configurations, revisions and devices that nothing uses any more. The caller holds the
/// transaction in which they were planned.
void delete_tunings(Connection& connection, const std::string& space, const std::vector<TuningToDelete>& tunings);

}  // namespace cltune::db
