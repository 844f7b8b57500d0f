#pragma once

#include <string>

#include "db/writer.hpp"
#include "space/space.hpp"

/// A space's fingerprint leaves out its lists, constraints and default, so that editing those keeps its results. These
/// functions find the stored verdicts that such an edit does affect.
namespace cltune {

/// The fingerprint under which the space's results are stored. A reference kernel is built with the macros of the
/// space's default. If those have changed since the revision was stored, the references may differ, and the space
/// becomes a revision of its own.
std::string revision_fingerprint(const db::Reader& reader, const Space& space);

/// The verdicts that rest on which check_at problems the stored definition allowed, where `space` differs.
db::OutdatedVerdicts outdated_verdicts(const db::Reader& reader, const db::SpaceRow& stored, const Space& space);

/// How the detail of a failure at a check_at problem starts: "at n=1000: ".
std::string check_at_prefix(const Problem& changes);

}  // namespace cltune
