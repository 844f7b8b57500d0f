#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lookup/lookup.hpp"

/// How other tuners' results meet cltune's own under one name.
namespace cltune {

struct Answer {
  std::shared_ptr<const StoredSpace> stored;
  Found found;
  Problem asked;  ///< With the sizes that the query left out.
};

/// The first of these that has an answer: what cltune measured on the device, what was imported for it, what cltune
/// measured elsewhere or the default, and what was imported for other devices. The query may leave sizes out.
/// Of imports that differ only in the names of their parameters, the fastest answers.
std::optional<Answer> look_up(const db::Reader& reader, const Revisions& revisions, const Query& query);

/// The imported `rows` that look-ups pass over because cltune found the same configuration wrong: for each position,
/// what cltune saw.
std::map<std::size_t, Failure> refuted_imports(const db::Reader& reader, const StoredSpace& stored,
                                               const std::vector<db::ResultRow>& rows);

inline bool is_verified(const StoredSpace& stored, const Found& found) {
  return found.origin ? found.origin->verified : stored.verified;
}

}  // namespace cltune
