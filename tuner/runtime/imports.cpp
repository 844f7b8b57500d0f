#include "runtime/imports.hpp"

#include <algorithm>
#include <tuple>

#include "json/node.hpp"
#include "model/values.hpp"
#include "space/formula_reader.hpp"
#include "space/scope.hpp"

namespace cltune {
namespace {

bool has_names(const Problem& problem, const Problem& sizes) {
  return std::all_of(sizes.begin(), sizes.end(), [&](const auto& size) { return problem.contains(size.first); });
}

bool is_own_device(const std::optional<Answer>& answer) { return answer && answer->found.match <= Match::nearest_size; }

std::vector<std::string> size_names(const StoredSpace& stored) {
  std::vector<std::string> names = stored.space.slots.names;
  std::erase_if(names, [&](const std::string& name) { return !stored.space.problem.contains(name); });
  return names;
}

bool has_default_names(const StoredSpace& stored) {
  using Names = std::vector<std::string>;
  const Names names = size_names(stored);
  return stored.imported && (names == Names{"n"} || names == Names{"x", "y"} || names == Names{"x", "y", "z"});
}

const StoredSpace* measured_of(const Revisions& revisions) {
  return revisions.front()->imported ? nullptr : revisions.front().get();
}

// An import has no sizes of its own choosing, so those left out are the measured space's, or else those of the nearest
// problem that was imported for the device.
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
  Query query{asked.described || db::is_imported(asked.device) ? asked.device : db::imported_device(asked.device.name),
              true, problem_for(reader, *imported, revisions, asked), asked.cache};
  // What cltune saw go wrong counts for more than another tuner's time.
  query.rules_out = [&](const Parameters& parameters) {
    const auto id = measured != nullptr ? reader.configuration(measured->id, parameters) : std::nullopt;
    return id && reader.ever_wrong(*id);
  };
  auto found = look_up(reader, *imported, query);
  if (!found) return std::nullopt;
  if (!has_names(query.problem, asked.problem)) {
    found->match = std::max(found->match, Match::nearest_size);
    query.problem = asked.problem;
  }
  return Answer{imported, std::move(*found), std::move(query.problem)};
}

// Files of one kernel may tune different parameters, as CLBlast's stages do, and are then revisions of their own.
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

Problem in_names_of(const StoredSpace& target, const Revisions& revisions, Problem sizes) {
  const auto to = size_names(target);
  for (const auto& other : revisions) {
    const auto from = size_names(*other);
    if (from.size() != to.size() || !(has_default_names(target) || has_default_names(*other))) continue;
    // A name that both have, but in different places, shows that their orders differ.
    const auto keeps_meaning = [&](const auto& a, const auto& b) {
      return a == b || !target.space.problem.contains(a);
    };
    if (!std::equal(from.begin(), from.end(), to.begin(), keeps_meaning)) continue;
    for (std::size_t k = 0; k < to.size(); ++k) {
      if (!sizes.contains(from[k]) || sizes.contains(to[k])) continue;
      sizes[to[k]] = sizes.at(from[k]);
      sizes.erase(from[k]);
    }
  }
  return sizes;
}

Revisions and_imports(const db::Reader& reader, StoredSpace first) {
  Revisions revisions{std::make_shared<const StoredSpace>(std::move(first))};
  for (const auto& row : reader.imported_spaces(revisions.front()->space.name)) {
    if (row.id != revisions.front()->id) revisions.push_back(std::make_shared<const StoredSpace>(restore(row)));
  }
  return revisions;
}

Space imported_space(const std::string& name, const std::string& definition) {
  const Json json = Json::parse(definition, name);
  const JsonNode root(json, name);
  Space space{.name = name, .path = name, .definition = definition, .slots = {.names = device_names()}};
  Slots& slots = space.slots;
  const JsonNode problem = root.at("problem", "an import has its sizes");
  space.problem = parse_problem(problem.json().dump());
  slots.problem = slots.names.size();
  for (const auto& size : problem.members()) slots.names.push_back(size.key());
  slots.parameters = slots.names.size();
  for (const auto& parameter : root.at("parameters", "an import has its values").members()) {
    slots.names.push_back(parameter.key());
    space.parameters.push_back({parameter.key(), read_formula(space, parameter)});
  }
  slots.variables = slots.buffers = slots.stream = slots.index = slots.names.size();
  return space;
}

void check_sizes(const Revisions& revisions, const Problem& sizes, const std::string& place) {
  Problem known;
  for (const auto& stored : revisions) known.insert(stored->space.problem.begin(), stored->space.problem.end());
  // Files that state no size say nothing against any name.
  if (known.empty() && revisions.front()->imported) known = sizes;
  with_sizes(known, sizes, place);
}

std::optional<Answer> look_up(const db::Reader& reader, const Revisions& revisions, const Query& query) {
  const StoredSpace* measured = measured_of(revisions);
  std::optional<Answer> own;
  Query whole = query;
  whole.problem = in_names_of(*revisions.front(), revisions, query.problem);
  if (measured != nullptr && has_names(measured->space.problem, whole.problem)) {
    whole.problem.insert(measured->space.problem.begin(), measured->space.problem.end());
    if (auto found = look_up(reader, *measured, whole))
      own = Answer{revisions.front(), std::move(*found), whole.problem};
  }
  if (is_own_device(own)) return own;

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

}  // namespace cltune
