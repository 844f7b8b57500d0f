#pragma once

#include <string>
#include <utility>
#include <vector>

#include "db/reader.hpp"
#include "space/space.hpp"

/// A space's fingerprint leaves out its lists, constraints and default, so that editing those keeps its results. These
/// functions find the stored verdicts that such an edit does affect.
namespace cltune {

/// The fingerprint under which the space's results are stored. A reference kernel is built with the macros of the
/// space's default. If those have changed since the revision was stored, the references may differ, and the space
/// becomes a revision of its own.
std::string revision_fingerprint(const db::Reader& reader, const Space& space);

/// The stored results, as tuning and configuration, that count as right at every check_at problem only because the
/// stored definition of the revision ruled one of those problems out for them, while `space` does not.
std::vector<std::pair<db::Id, db::Id>> newly_unchecked(const db::Reader& reader, const db::SpaceRow& stored,
                                                       const Space& space);

}  // namespace cltune
