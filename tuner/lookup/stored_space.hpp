#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "db/reader.hpp"
#include "space/space.hpp"

/// Which revisions of a space answer for a name.
namespace cltune {

/// A revision of a space, and its row in a database.
struct StoredSpace {
  db::Id id = 0;
  bool verified = false;
  Space space;
  std::string path;       ///< Of the space's file when it was last run.
  bool imported = false;  ///< Then `space` has only its name, sizes and parameters.
};

/// The revision that was run last, or the one that look-ups use. They differ while the former has no correct result.
enum class Revision { current, serving };

/// A revision of the space with that name.
std::optional<StoredSpace> find_space(const db::Reader& reader, const std::string& name,
                                      Revision revision = Revision::serving);

/// The revision in that row. Throws DatabaseError if it cannot be read.
StoredSpace restore(const db::SpaceRow& row);

/// What answers for a name: the revision that cltune ran, if there is one, and then the imported ones. Never empty.
using Revisions = std::vector<std::shared_ptr<const StoredSpace>>;

/// `first`, which find_space gave, and the imported revisions of its name.
Revisions with_imports(const db::Reader& reader, StoredSpace first);

/// Throws InputError, starting with `place`, for a size that none of the revisions has.
void check_sizes(const Revisions& revisions, const Problem& sizes, const std::string& place);

/// `sizes` as `target` calls them. A Kernel Tuner cache does not name its sizes, so its n, or x, y and z, stand for
/// those of any revision that has as many, in their order.
Problem in_names_of(const StoredSpace& target, const Revisions& revisions, Problem sizes);

}  // namespace cltune
