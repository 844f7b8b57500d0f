#pragma once

#include <string>
#include <vector>

#include "db/reader.hpp"

namespace cltune {

/// The winner of one tuning's finals.
struct StoredWinner {
  db::SpaceRow revision;
  DeviceInfo device;
  db::RankedRow winner;
  bool host_clock = false;                      ///< The host timed it.
  std::optional<std::string> generated_source;  ///< In a space that has a source for each configuration.
};

/// The winners of a space on a product at one problem, for every measured revision and every driver. The winner whose
/// tuning was run last comes first.
std::vector<StoredWinner> stored_winners(const db::Reader& reader, const std::string& name, const DeviceInfo& device,
                                         const Problem& problem, CacheMode cache);

}  // namespace cltune
