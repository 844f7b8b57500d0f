#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "db/reader.hpp"
#include "space/space.hpp"

/// Finds and loads the stored revisions of a space.
namespace cltune {

/// A revision of a space, and its row in a database.
struct StoredSpace {
  db::Id id = 0;
  bool verified = false;
  Space space;
  std::string path;       ///< The path of the space's file when it was last run.
  bool imported = false;  ///< If true, `space` has only its name, sizes and parameters.
};

/// The revision that was run last, or the one that look-ups use. They differ while the former has no correct result.
enum class Revision { current, serving };

/// A revision of the space with that name.
std::optional<StoredSpace> find_space(const db::Reader& reader, const std::string& name,
                                      Revision revision = Revision::serving);

/// The revision in that row. Throws DatabaseError if it cannot be read.
StoredSpace restore(const db::SpaceRow& row);

/// The revisions that a look-up searches: the measured revision, if any, and then the imported revisions. Never empty.
using Revisions = std::vector<std::shared_ptr<const StoredSpace>>;

/// `first`, which find_space gave, and the imported revisions of its name.
Revisions with_imports(const db::Reader& reader, StoredSpace first);

/// Throws InputError, starting with `place`, for a size that none of the revisions has.
void check_sizes(const Revisions& revisions, const Problem& sizes, const std::string& place);

/// Renames `sizes` to the names that `target` uses. A Kernel Tuner cache does not name its sizes, so its n, or x, y and
/// z, correspond in order to the sizes of any revision that has the same number of sizes.
Problem in_names_of(const StoredSpace& target, const Revisions& revisions, Problem sizes);

}  // namespace cltune
