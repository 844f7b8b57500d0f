#pragma once

#include <memory>
#include <optional>
#include <string>

#include "cli/arguments.hpp"
#include "lookup/imports.hpp"
#include "lookup/tunings.hpp"
#include "support/json.hpp"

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

/// The revisions that NAME stands for: a name's `revision` and its imports, or a file's exact revision. Throws NoMatch.
Revisions select_revisions(const db::Reader& reader, const std::string& name, Revision revision = Revision::serving);

/// The tuning that the flags choose. What they name must match, and what they leave open is a preference.
/// Throws NoMatch, with the choices.
StoredTuning select_tuning(const db::Reader& reader, const Revisions& revisions, const Arguments& arguments);

/// Whether --device gives a name or a part of one, rather than a type or a position.
bool is_name(const std::string& selector);

/// The device, problem and cache mode that the flags choose. The device may be one of this machine, one that only
/// the database knows, or, if it is given by name, neither. The problem has only the sizes that were given.
Query select_query(const db::Reader& reader, const Revisions& revisions, const Arguments& arguments);

/// The tunings of a stored space that --device, --driver, --set and --cache choose. Only flags count, never
/// $CLTUNE_DEVICE. A device stands for its model, under every driver.
Filter select_filter(const db::Reader& reader, const std::string& space, const Arguments& arguments);

/// An import's origin for people, with what is known of its correctness.
std::string describe(const db::Origin& origin);

/// {format, file}, or null for what cltune measured.
Json origin_json(const std::optional<db::Origin>& origin);

}  // namespace cltune::cli
