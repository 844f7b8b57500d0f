#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "lookup/lookup.hpp"

/// Look-ups over the measured and the imported revisions of one space name.
namespace cltune {

struct Answer {
  std::shared_ptr<const StoredSpace> stored;
  Found found;
  Problem asked;  ///< The query's problem, with missing sizes filled in.
};

/// Tries, in order: results that cltune measured on the device, results imported for the device, results measured
/// elsewhere or the default, and results imported for other devices. The query may leave sizes out. Among imports that
/// differ only in their parameters' names, the fastest is chosen.
std::optional<Answer> look_up(const db::Reader& reader, const Revisions& revisions, const Query& query);

/// Finds the imported `rows` that look-ups skip because cltune found the same configuration wrong. Maps each such row's
/// index to the failure that cltune recorded.
std::map<std::size_t, Failure> refuted_imports(const db::Reader& reader, const StoredSpace& stored,
                                               const std::vector<db::ResultRow>& rows);

inline bool is_verified(const StoredSpace& stored, const Found& found) {
  return found.doubt.empty() && (found.origin ? found.origin->verified : stored.verified);
}

}  // namespace cltune
