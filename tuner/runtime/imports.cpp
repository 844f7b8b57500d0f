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

// An import has no sizes of its own choosing, so those left out are the measured space's, or else those of the nearest
// problem that was imported for the device.
Problem problem_for(const db::Reader& reader, const StoredSpace& imported, const StoredSpace* measured,
                    const Query& query) {
  Problem given = query.problem;
  if (measured != nullptr) given.insert(measured->space.problem.begin(), measured->space.problem.end());
  std::erase_if(given, [&](const auto& size) { return !imported.space.problem.contains(size.first); });
  const auto devices = reader.devices();
  const auto tunings = reader.tunings(imported.id);
  const auto unlikeness = [&](const db::TuningRow& tuning) {
    return std::tuple(devices.at(tuning.device).name != query.device.name, query.cache && tuning.cache != *query.cache,
                      shape_distance(tuning.problem, given));
  };
  const auto nearest = std::min_element(tunings.begin(), tunings.end(),
                                        [&](const auto& a, const auto& b) { return unlikeness(a) < unlikeness(b); });
  const Problem& rest = nearest != tunings.end() ? nearest->problem : imported.space.problem;
  given.insert(rest.begin(), rest.end());
  return given;
}

std::optional<Answer> from_import(const db::Reader& reader, const std::shared_ptr<const StoredSpace>& imported,
                                  const StoredSpace* measured, const Query& asked) {
  Query query{asked.described || db::is_imported(asked.device) ? asked.device : db::imported_device(asked.device.name),
              true, problem_for(reader, *imported, measured, asked), asked.cache};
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

}  // namespace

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
  const StoredSpace* measured = revisions.front()->imported ? nullptr : revisions.front().get();
  std::optional<Answer> own;
  if (measured != nullptr && has_names(measured->space.problem, query.problem)) {
    Query whole = query;
    whole.problem.insert(measured->space.problem.begin(), measured->space.problem.end());
    if (auto found = look_up(reader, *measured, whole))
      own = Answer{revisions.front(), std::move(*found), whole.problem};
  }
  if (is_own_device(own)) return own;

  const auto unlikeness = [&](const Answer& answer) {
    return std::tuple(answer.found.match, !has_names(answer.found.problem, query.problem),
                      shape_distance(answer.found.problem, answer.asked));
  };
  std::optional<Answer> foreign;
  for (const auto& stored : revisions) {
    auto answer = stored->imported ? from_import(reader, stored, measured, query) : std::nullopt;
    if (answer && (!foreign || unlikeness(*answer) < unlikeness(*foreign))) foreign = std::move(answer);
  }
  return own && !is_own_device(foreign) ? own : foreign;
}

}  // namespace cltune
