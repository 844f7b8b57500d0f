#pragma once

#include <memory>
#include <optional>
#include <string>

#include "cli/arguments.hpp"
#include "db/filter.hpp"
#include "json/json.hpp"
#include "runtime/imports.hpp"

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

/// The space that NAME stands for: a file's exact revision, or a name's `revision`. It is an imported one only if
/// cltune never ran the space. Throws NoMatch.
StoredSpace select_space(const db::Reader& reader, const std::string& name, Revision revision = Revision::serving);

/// The same, and after it a name's imported revisions. A file has none: they are not results of its kernel.
Revisions select_revisions(const db::Reader& reader, const std::string& name, Revision revision = Revision::serving);

/// The first of those that has a tuning which select_filter chooses, or else the first. Of rival imports it is
/// the fastest.
StoredSpace select_filtered_space(const db::Reader& reader, const Arguments& arguments,
                                  Revision revision = Revision::serving);

/// One tuning of one revision.
struct SelectedTuning {
  std::shared_ptr<const StoredSpace> stored;
  db::TuningRow row;
  DeviceInfo device;
  std::optional<db::Origin> origin;  ///< If it was imported.

  bool verified() const { return origin ? origin->verified : stored->verified; }
};

/// The tuning to show for NAME. What the flags name must match, and what they leave open is a preference. One that
/// cltune measured comes before any that was imported. Throws NoMatch, with the choices.
SelectedTuning select_tuning(const db::Reader& reader, const Arguments& arguments);

/// `tuning`, and for an import also those that differ from it only in their parameters' names, the fastest first.
std::vector<SelectedTuning> and_rivals(const db::Reader& reader, const Revisions& revisions,
                                       const SelectedTuning& tuning);

/// Whether --device gives a name or a part of one, rather than a type or a position.
bool is_name(const std::string& selector);

/// The device, problem and cache mode that the flags choose. The device may be one of this machine, one that only
/// the database knows, or, if it is given by name, neither.
Query select_query(const db::Reader& reader, const StoredSpace& stored, const Arguments& arguments);

/// The same for a look-up in several revisions: its problem has only the sizes that were given.
Query select_query(const db::Reader& reader, const Revisions& revisions, const Arguments& arguments);

/// The tunings of a stored space that --device, --driver, --set and --cache choose. Only flags count, never
/// $CLTUNE_DEVICE. A device stands for its model, under every driver.
db::Filter select_filter(const db::Reader& reader, const std::string& space, const Arguments& arguments);

/// An import's origin for people, with what is known of its correctness.
std::string describe(const db::Origin& origin);

/// {format, file}, or null for what cltune measured.
Json origin_json(const std::optional<db::Origin>& origin);

}  // namespace cltune::cli
