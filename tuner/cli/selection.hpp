#pragma once

#include <memory>
#include <optional>
#include <string>

#include "cli/arguments.hpp"
#include "db/filter.hpp"
#include "runtime/lookup.hpp"

namespace cltune::cli {

/// What was asked for is not in the database. It ends a command with the exit code for no match.
class NoMatch : public Error {
 public:
  using Error::Error;
};

/// --db, or the default.
std::string database_path(const Arguments& arguments);

/// The database, open for reading. Throws NoMatch if nothing is stored yet.
std::unique_ptr<db::Connection> open_results(const Arguments& arguments);

/// The space that NAME stands for: a file's exact revision, or a name's `revision`. Throws NoMatch.
StoredSpace select_space(const db::Reader& reader, const std::string& name, Revision revision = Revision::serving);

/// The device, problem and cache mode that the flags choose. The device may be one of this machine, one that only
/// the database knows, or, if it is given by name, neither.
Query select_query(const db::Reader& reader, const StoredSpace& stored, const Arguments& arguments);

/// The tunings of a stored space that --device, --driver, --set and --cache choose. Only flags count, never
/// $CLTUNE_DEVICE. A device stands for its model, under every driver.
db::Filter select_filter(const db::Reader& reader, const std::string& space, const Arguments& arguments);

}  // namespace cltune::cli
