#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "db/filter.hpp"

namespace cltune::db {

/// A tuning that is to be deleted.
struct Doomed {
  Id id = 0;
  std::string fingerprint;
  bool current = false;  ///< It is of the space's current revision, or of the one that look-ups still use.
  DeviceInfo device;
  Problem problem;
  CacheMode cache = CacheMode::cold;
  std::size_t runs = 0;
  std::size_t results = 0;  ///< Superseded ones too.
};

/// The tunings that match, of every revision of the named space or only of its old ones. It changes nothing.
std::vector<Doomed> plan_deletion(Connection& connection, const std::string& space, const Filter& filter,
                                  bool only_history);

/// Deletes them, and the configurations, revisions and devices that nothing uses any more. The caller holds the
/// transaction in which they were planned.
void delete_tunings(Connection& connection, const std::string& space, const std::vector<Doomed>& tunings);

}  // namespace cltune::db
