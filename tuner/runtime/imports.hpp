#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/lookup.hpp"

/// How other tuners' results meet cltune's own under one name.
namespace cltune {

/// What answers for a name: the revision that cltune ran, if there is one, and then the imported ones. Never empty.
using Revisions = std::vector<std::shared_ptr<const StoredSpace>>;

/// `first`, which find_space gave, and the imported revisions of its name.
Revisions and_imports(const db::Reader& reader, StoredSpace first);

/// The space of an imported revision. It has sizes and lists of values, and no steps. Throws InputError.
Space imported_space(const std::string& name, const std::string& definition);

/// Throws InputError, starting with `place`, for a size that none of the revisions has.
void check_sizes(const Revisions& revisions, const Problem& sizes, const std::string& place);

/// `sizes` as `target` calls them. A Kernel Tuner cache does not name its sizes, so its n, or x, y and z, stand for
/// those of any revision that has as many, in their order.
Problem in_names_of(const StoredSpace& target, const Revisions& revisions, Problem sizes);

struct Answer {
  std::shared_ptr<const StoredSpace> stored;
  Found found;
  Problem asked;  ///< With the sizes that the query left out.
};

/// The first of these that has an answer: what cltune measured on the device, what was imported for it, what cltune
/// measured elsewhere or the default, and what was imported for other devices. The query may leave sizes out.
/// Of imports that differ only in the names of their parameters, the fastest answers.
std::optional<Answer> look_up(const db::Reader& reader, const Revisions& revisions, const Query& query);

inline bool is_verified(const StoredSpace& stored, const Found& found) {
  return found.origin ? found.origin->verified : stored.verified;
}

}  // namespace cltune
