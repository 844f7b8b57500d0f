#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lookup/lookup.hpp"

/// Serves other tuners' results beside cltune's own. db/imports.hpp says how they are stored. An import counts as
/// borrowed, and comes with no source or launch. Its sizes may have other names than the space's, and the files for one
/// kernel may tune different parameters, so one name can have several imported revisions.
///
/// This file and chosen_tunings.hpp hold every rule that tells an import from a measurement. Other code shows a
/// result's `origin`, or asks Program::has_launch before it uses a launch.
namespace cltune {

/// The revisions under one name that a command or a look-up is about: at most one that cltune measured, and then any
/// imported ones.
using Revisions = std::vector<std::shared_ptr<const StoredSpace>>;

/// The revision that was run last, or the one that look-ups use. They differ while the former has no correct result.
enum class Revision { current, serving };

/// That revision of the space with this name, and the imports under the name. Empty for an unknown name. Throws
/// DatabaseError.
Revisions find_revisions(const db::Reader& reader, const std::string& name, Revision revision = Revision::serving);

/// Whether a revision only names the parameters and sizes of other tuners' results.
inline bool is_import(const StoredSpace& stored) { return !stored.program.has_launch(); }

/// Tries, in order: results that cltune measured on the device, results imported for the device, results measured
/// elsewhere or the default, and results imported for other devices. The query may leave sizes out. Among imports that
/// differ only in their parameters' names, the fastest is chosen.
std::optional<Answer> look_up(const db::Reader& reader, const Revisions& revisions, const Query& query,
                              std::string* cause = nullptr);

/// The revisions that cltune measured.
Revisions without_imports(Revisions revisions);

/// Finds the imported `rows` that look-ups skip because cltune found the same configuration wrong. Maps each such row's
/// index to the failure that cltune recorded.
std::map<std::size_t, Failure> refuted_imports(const db::Reader& reader, const StoredSpace& stored,
                                               const std::vector<db::ResultRow>& rows);

/// Throws InputError, starting with `place`, for a size that none of the revisions has.
void check_sizes(const Revisions& revisions, const Problem& sizes, const std::string& place);

/// Renames `sizes` to the names that `target` uses. A Kernel Tuner cache does not name its sizes, so its n, or x, y and
/// z, correspond in order to the sizes of any revision that has the same number of sizes.
Problem in_names_of(const StoredSpace& target, const Revisions& revisions, Problem sizes);

/// The stored device that `selector` picks, preferring the latest driver and those that `space` was tuned on.
/// With a language, it leaves out the devices of the other one.
std::optional<DeviceInfo> select_stored_device(const db::Reader& reader, db::Id space, std::string_view selector,
                                               std::optional<Language> language = std::nullopt);

/// Whether such a device has exactly this name, in any case.
bool is_stored_device(const db::Reader& reader, std::string_view name, std::optional<Language> language);

/// The language of the devices that a space runs on. Imported results have none.
std::optional<Language> language_of(const StoredSpace& stored);

/// Sets a query's device. Its limits are unknown if it is absent, and so has only `name`, or comes from an import.
void set_device(Query& query, const std::optional<DeviceInfo>& device, std::string_view name);

/// The same with the name's latest revision in that language, if the first is in the other.
Revisions in_language(const db::Reader& reader, Revisions revisions, Language language);

}  // namespace cltune
