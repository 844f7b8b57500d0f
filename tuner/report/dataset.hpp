#pragma once

#include <string>

#include "db/reader.hpp"
#include "lookup/imports.hpp"
#include "support/json.hpp"

namespace cltune::report {

/// What a report is to show.
struct Request {
  Revisions revisions;  ///< Every tuning of each is shown.
  db::Id opening = 0;   ///< The tuning that the page shows first.
  std::string version;  ///< Of cltune.
};

struct Dataset {
  Json json;  ///< What web/model.js reads.
  std::size_t tunings = 0;
  std::size_t results = 0;
};

/// Reads everything that the page shows. Call it within a transaction, since a run may be adding results. Throws
/// DatabaseError.
Dataset collect(db::Connection& connection, const Request& request);

}  // namespace cltune::report
