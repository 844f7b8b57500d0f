#include "lookup/across_revisions.hpp"

#include <algorithm>
#include <tuple>

#include "core/values.hpp"
#include "lookup/known_wrong.hpp"

namespace cltune {
namespace {

bool has_names(const Problem& problem, const Problem& sizes) {
  return std::all_of(sizes.begin(), sizes.end(), [&](const auto& size) { return problem.contains(size.first); });
}

bool is_own_device(const std::optional<Answer>& answer) { return answer && answer->found.match <= Match::nearest_size; }

const StoredSpace* measured_of(const Revisions& revisions) {
  return revisions.front()->imported ? nullptr : revisions.front().get();
}

// Completes the query's problem. An import has no default sizes, so a missing size comes from the measured space, or
// else from the nearest problem that was imported for the device.
Problem problem_for(const db::Reader& reader, const StoredSpace& imported, const Revisions& revisions,
                    const Query& query) {
  Problem given = query.problem;
  if (const auto* measured = measured_of(revisions))
    given.merge(in_names_of(imported, revisions, measured->space.problem));
  std::erase_if(given, [&](const auto& size) { return !imported.space.problem.contains(size.first); });
  const auto devices = reader.devices();
  const auto tunings = reader.tunings(imported.id);
  const auto unlikeness = [&](const db::TuningRow& tuning) {
    return std::tuple(!same_product(devices.at(tuning.device).name, query.device.name),
                      query.cache && tuning.cache != *query.cache, shape_distance(tuning.problem, given));
  };
  const auto nearest = std::min_element(tunings.begin(), tunings.end(),
                                        [&](const auto& a, const auto& b) { return unlikeness(a) < unlikeness(b); });
  const Problem& rest = nearest != tunings.end() ? nearest->problem : imported.space.problem;
  given.insert(rest.begin(), rest.end());
  return given;
}

std::optional<Answer> from_import(const db::Reader& reader, const std::shared_ptr<const StoredSpace>& imported,
                                  const Revisions& revisions, Query asked) {
  const StoredSpace* measured = measured_of(revisions);
  asked.problem = in_names_of(*imported, revisions, asked.problem);
  Query query{
      asked.limits_known || db::is_imported(asked.device) ? asked.device : db::imported_device(asked.device.name), true,
      problem_for(reader, *imported, revisions, asked), asked.cache};
  // Skip configurations that cltune found wrong, however fast the other tuner found them.
  const KnownWrong known_wrong = measured != nullptr ? KnownWrong(reader, measured->id) : KnownWrong();
  query.rules_out = [&](const Parameters& parameters) { return known_wrong.find(parameters) != nullptr; };
  auto found = look_up(reader, *imported, query);
  if (!found) return std::nullopt;
  if (!has_names(query.problem, asked.problem)) {
    found->match = std::max(found->match, Match::nearest_size);
    query.problem = asked.problem;
  }
  return Answer{imported, std::move(*found), std::move(query.problem)};
}

// Files for one kernel may tune different parameters, as CLBlast's tuning phases do, and then form separate revisions.
// Returns the fastest answer that any of them has for the same device and problem as `best`.
Answer fastest_rival(const db::Reader& reader, const Revisions& revisions, Query query, Answer best) {
  const auto first = best.stored;
  query.problem = best.found.problem;
  query.cache = best.found.cache;
  for (const auto& stored : revisions) {
    auto rival = stored->imported && stored != first ? from_import(reader, stored, revisions, query) : std::nullopt;
    if (!rival) continue;
    const Found& found = rival->found;
    if (found.device.name != best.found.device.name || found.problem != in_names_of(*stored, revisions, query.problem))
      continue;
    if (!found.time || !best.found.time ||
        std::tie(found.time->median, found.parameters) >= std::tie(best.found.time->median, best.found.parameters))
      continue;
    rival->found.match = best.found.match;
    rival->asked = in_names_of(*stored, revisions, best.asked);
    best = std::move(*rival);
  }
  return best;
}

}  // namespace

std::optional<Answer> look_up(const db::Reader& reader, const Revisions& revisions, const Query& query) {
  const StoredSpace* measured = measured_of(revisions);
  std::optional<Answer> own;
  Query whole = query;
  whole.problem = in_names_of(*revisions.front(), revisions, query.problem);
  if (measured != nullptr && has_names(measured->space.problem, whole.problem)) {
    whole.problem.insert(measured->space.problem.begin(), measured->space.problem.end());
    if (auto found = look_up(reader, *measured, whole))
      own = Answer{found->generated ? found->generated : revisions.front(), std::move(*found), whole.problem};
  }
  if (is_own_device(own) || query.max_error) return own;  // Imports have no errors.

  const auto unlikeness = [&](const Answer& answer) {
    return std::tuple(answer.found.match,
                      !has_names(answer.found.problem, in_names_of(*answer.stored, revisions, query.problem)),
                      shape_distance(answer.found.problem, answer.asked));
  };
  std::optional<Answer> foreign;
  for (const auto& stored : revisions) {
    auto answer = stored->imported ? from_import(reader, stored, revisions, query) : std::nullopt;
    if (answer && (!foreign || unlikeness(*answer) < unlikeness(*foreign))) foreign = std::move(answer);
  }
  if (!foreign || (own && !is_own_device(foreign))) return own;
  return fastest_rival(reader, revisions, query, std::move(*foreign));
}

std::map<std::size_t, Failure> refuted_imports(const db::Reader& reader, const StoredSpace& stored,
                                               const std::vector<db::ResultRow>& rows) {
  std::map<std::size_t, Failure> refuted;
  const auto measured = stored.imported ? reader.serving_space(stored.space.name) : std::nullopt;
  const KnownWrong known_wrong = measured && !measured->imported ? KnownWrong(reader, measured->id) : KnownWrong();
  for (std::size_t k = 0; k < rows.size(); ++k) {
    const db::FailureRow* wrong = rows[k].failure ? nullptr : known_wrong.find(rows[k].parameters);
    if (wrong == nullptr) continue;
    auto [result, parameters, device, problem, failure] = *wrong;
    failure.detail.insert(
        0, "when cltune ran it on " + device + (problem.empty() ? "" : " at " + to_text(problem)) + ": ");
    refuted[k] = std::move(failure);
  }
  return refuted;
}

}  // namespace cltune
