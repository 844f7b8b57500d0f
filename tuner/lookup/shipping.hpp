#pragma once

#include <vector>

#include "db/extract.hpp"
#include "lookup/tunings.hpp"

/// Which stored results go into the files that an application ships with.
namespace cltune {

struct ShippedWinner {
  const StoredTuning* tuning;
  db::RankedRow winner;
  LaunchPlan plan;
  bool failed_elsewhere;  ///< If true, the winner is offered only for exactly its own device, driver and problem.
};

/// Each tuning's best configuration that is still valid. `tunings` must outlive the result.
std::vector<ShippedWinner> shipped_winners(const db::Reader& reader, const StoredSpace& stored,
                                           const std::vector<StoredTuning>& tunings);

/// The winners of `tunings`, and the other results that look-ups need to answer as they do from the full database.
db::Extract choose_extract(const db::Reader& reader, const StoredSpace& stored,
                           const std::vector<StoredTuning>& tunings, bool all_devices);

}  // namespace cltune
