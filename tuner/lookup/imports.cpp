#include "lookup/imports.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "core/values.hpp"
#include "db/evidence.hpp"
#include "db/imports.hpp"
#include "support/text.hpp"

namespace cltune {
namespace {

Value in_one_spelling(const Value& value) {
  const auto* text = std::get_if<std::string>(&value);
  return normal_form(text != nullptr ? value_of_word(std::string(trim(*text))) : value);
}

// Recognises, among another tuner's configurations, the ones that cltune found wrong. The other tuner may spell 4
// as 4.0 or "4" and true as 1, add parameters of its own, and leave out a parameter that has only one value.
class KnownWrong {
 public:
  KnownWrong(const db::Reader& reader, const StoredSpace* measured) {
    if (measured == nullptr) return;
    db::EvidenceReader evidence(measured->program, reader.connection(), measured->id);
    for (Parameters& parameters : evidence.failed_configurations(Problem())) {
      const Verdict* wrong = refutation_elsewhere(evidence.of(parameters));
      if (wrong == nullptr) continue;
      if (wrong_.empty()) varied_ = reader.parameter_names(measured->id, /*only_varied=*/true);
      wrong_.try_emplace(varied_values(parameters), std::move(parameters), *wrong);
    }
  }

  // What cltune found, or null if it has nothing against the configuration.
  const Verdict* find(const Parameters& imported) const {
    const auto found = wrong_.find(varied_values(imported));
    if (found == wrong_.end()) return nullptr;
    // The other parameters must agree too, where the import has them.
    bool shares_a_name = false;
    for (const auto& [name, value] : found->second.first) {
      const auto theirs = imported.find(name);
      if (theirs == imported.end()) continue;
      if (in_one_spelling(theirs->second) != in_one_spelling(value)) return nullptr;
      shares_a_name = true;
    }
    return shares_a_name ? &found->second.second : nullptr;
  }

 private:
  Parameters varied_values(const Parameters& parameters) const {
    Parameters values;
    for (const auto& name : varied_) {
      if (const auto found = parameters.find(name); found != parameters.end())
        values[name] = in_one_spelling(found->second);
    }
    return values;
  }

  std::vector<std::string> varied_;  // The parameters that cltune measured with several values.
  std::map<Parameters, std::pair<Parameters, Verdict>> wrong_;  // By their values of those.
};

std::vector<std::string> size_names(const StoredSpace& stored) {
  std::vector<std::string> names = stored.program.slots.names;
  std::erase_if(names, [&](const std::string& name) { return !stored.program.problem.contains(name); });
  return names;
}

bool has_default_names(const StoredSpace& stored) {
  using Names = std::vector<std::string>;
  const Names names = size_names(stored);
  return is_import(stored) && (names == Names{"n"} || names == Names{"x", "y"} || names == Names{"x", "y", "z"});
}

bool has_names(const Problem& problem, const Problem& sizes) {
  return std::all_of(sizes.begin(), sizes.end(), [&](const auto& size) { return problem.contains(size.first); });
}

bool is_own_device(const std::optional<Answer>& answer) { return answer && answer->match <= Match::nearest_size; }

const StoredSpace* measured_of(const Revisions& revisions) {
  return revisions.empty() || is_import(*revisions.front()) ? nullptr : revisions.front().get();
}

// Completes the query's problem. An import has no default sizes, so a missing size comes from the measured space, or
// else from the nearest problem that was imported for the device.
Problem problem_for(const db::Reader& reader, const StoredSpace& imported, const Revisions& revisions,
                    const Query& query) {
  Problem given = query.problem;
  if (const auto* measured = measured_of(revisions))
    given.merge(in_names_of(imported, revisions, measured->program.problem));
  std::erase_if(given, [&](const auto& size) { return !imported.program.problem.contains(size.first); });
  const auto devices = reader.devices();
  const auto tunings = reader.tunings(imported.id);
  const auto unlikeness = [&](const db::TuningRow& tuning) {
    return std::tuple(!same_product(devices.at(tuning.device).name, query.device.name),
                      query.cache && tuning.cache != *query.cache, shape_distance(tuning.problem, given));
  };
  const auto nearest = std::min_element(tunings.begin(), tunings.end(),
                                        [&](const auto& a, const auto& b) { return unlikeness(a) < unlikeness(b); });
  const Problem& rest = nearest != tunings.end() ? nearest->problem : imported.program.problem;
  given.insert(rest.begin(), rest.end());
  return given;
}

std::optional<Answer> from_import(const db::Reader& reader, const std::shared_ptr<const StoredSpace>& imported,
                                  const Revisions& revisions, Query asked) {
  asked.problem = in_names_of(*imported, revisions, asked.problem);
  const KnownWrong known_wrong(reader, measured_of(revisions));
  const Query query{.device = asked.limits_known || db::is_imported(asked.device)
                                  ? asked.device
                                  : db::imported_device(asked.device.name),
                    .problem = problem_for(reader, *imported, revisions, asked),
                    .cache = asked.cache,
                    .rules_out = [&](const Parameters& parameters) { return known_wrong.find(parameters) != nullptr; },
                    .as_ranked = true};
  auto answer = look_up(reader, imported, query);
  if (!answer || !answer->tuning || !answer->result) return std::nullopt;
  answer->origin = reader.origin(*answer->tuning, answer->result->configuration);
  answer->verified = answer->origin && answer->origin->verified && answer->warning.empty();
  answer->finished = true;
  if (!has_names(query.problem, asked.problem)) {
    answer->match = std::max(answer->match, Match::nearest_size);
    answer->asked = asked.problem;
  }
  return answer;
}

// Files for one kernel may tune different parameters, as CLBlast's tuning phases do, and then form separate revisions.
// Returns the fastest answer that any of them has for the same device and problem as `best`, which `first` gave.
Answer fastest_of_all_imports(const db::Reader& reader, const Revisions& revisions, Query query,
                              const StoredSpace& first, Answer best) {
  const auto order = [](const Answer& answer) {
    return std::tie(answer.result.value().time.median, answer.parameters);
  };
  query.problem = best.problem;
  query.cache = best.cache;
  for (const auto& stored : revisions) {
    auto other =
        is_import(*stored) && stored.get() != &first ? from_import(reader, stored, revisions, query) : std::nullopt;
    if (!other || other->device.name != best.device.name ||
        other->problem != in_names_of(*stored, revisions, query.problem) || order(*other) >= order(best))
      continue;
    other->match = best.match;
    other->asked = in_names_of(*stored, revisions, best.asked);
    best = std::move(*other);
  }
  return best;
}

// An import does not say which language its device ran.
std::map<db::Id, DeviceInfo> devices_in(const db::Reader& reader, std::optional<Language> language) {
  auto devices = reader.devices();
  std::erase_if(devices, [&](const auto& entry) {
    return language && entry.second.language() != language && !db::is_imported(entry.second);
  });
  return devices;
}

}  // namespace

Revisions find_revisions(const db::Reader& reader, const std::string& name, Revision revision) {
  const auto measured = revision == Revision::serving ? reader.serving_space(name) : reader.space(name);
  Revisions revisions;
  if (measured) revisions.push_back(restore_revision(*measured));
  for (const auto& row : reader.spaces(name, db::Reader::Made::by_imports)) {
    if (!measured || row.id != measured->id) revisions.push_back(restore_revision(row));
  }
  return revisions;
}

Revisions in_language(const db::Reader& reader, Revisions revisions, Language language) {
  const StoredSpace* measured = measured_of(revisions);
  if (measured == nullptr || measured->program.language == language) return revisions;
  const std::string name = measured->program.name;
  revisions.erase(revisions.begin());
  for (const db::SpaceRow& row : reader.spaces(name)) {
    auto earlier = restore_revision(row);
    if (earlier->program.language != language) continue;
    revisions.insert(revisions.begin(), std::move(earlier));
    break;
  }
  return revisions;
}

std::optional<Answer> look_up(const db::Reader& reader, const Revisions& revisions, const Query& query,
                              std::string* cause) {
  const StoredSpace* measured = measured_of(revisions);
  std::optional<Answer> own;
  Query whole = query;
  whole.problem = in_names_of(*revisions.front(), revisions, query.problem);
  if (measured != nullptr && has_names(measured->program.problem, whole.problem)) {
    whole.problem.insert(measured->program.problem.begin(), measured->program.problem.end());
    own = look_up(reader, revisions.front(), whole, cause);
  }
  if (is_own_device(own) || query.max_error) return own;  // Imports have no errors.

  std::optional<Answer> foreign;
  const StoredSpace* source = nullptr;
  const auto unlikeness = [&](const StoredSpace& stored, const Answer& answer) {
    return std::tuple(answer.match, !has_names(answer.problem, in_names_of(stored, revisions, query.problem)),
                      shape_distance(answer.problem, answer.asked));
  };
  for (const auto& stored : revisions) {
    auto answer = is_import(*stored) ? from_import(reader, stored, revisions, query) : std::nullopt;
    if (!answer || (foreign && unlikeness(*source, *foreign) <= unlikeness(*stored, *answer))) continue;
    foreign = std::move(answer);
    source = stored.get();
  }
  if (!foreign || (own && !is_own_device(foreign))) return own;
  return fastest_of_all_imports(reader, revisions, query, *source, std::move(*foreign));
}

Revisions without_imports(Revisions revisions) {
  std::erase_if(revisions, [](const auto& revision) { return is_import(*revision); });
  return revisions;
}

std::map<std::size_t, Failure> refuted_imports(const db::Reader& reader, const StoredSpace& stored,
                                               const std::vector<db::ResultRow>& rows) {
  if (!is_import(stored)) return {};
  const Revisions revisions = find_revisions(reader, stored.program.name);
  const KnownWrong known_wrong(reader, measured_of(revisions));
  std::map<std::size_t, Failure> refuted;
  for (std::size_t k = 0; k < rows.size(); ++k) {
    const Verdict* wrong = rows[k].failure ? nullptr : known_wrong.find(rows[k].parameters);
    if (wrong == nullptr) continue;
    Failure& failure = refuted[k] =
        wrong->result != 0 ? reader.failure(wrong->result) : Failure{wrong->status, Phase::verify, wrong->detail};
    failure.detail.insert(0, "when cltune ran it on " + wrong->device +
                                 (wrong->problem.empty() ? "" : " at " + to_text(wrong->problem)) + ": ");
  }
  return refuted;
}

void check_sizes(const Revisions& revisions, const Problem& sizes, const std::string& place) {
  Problem known;
  for (const auto& stored : revisions) known.insert(stored->program.problem.begin(), stored->program.problem.end());
  // If the imported files name no sizes, any name is accepted.
  if (known.empty() && is_import(*revisions.front())) known = sizes;
  with_sizes(known, sizes, place);
}

Problem in_names_of(const StoredSpace& target, const Revisions& revisions, Problem sizes) {
  const auto to = size_names(target);
  for (const auto& other : revisions) {
    const auto from = size_names(*other);
    if (from.size() != to.size() || !(has_default_names(target) || has_default_names(*other))) continue;
    // A name that both have, but in different places, shows that their orders differ.
    const auto keeps_meaning = [&](const auto& a, const auto& b) {
      return a == b || !target.program.problem.contains(a);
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

std::optional<DeviceInfo> select_stored_device(const db::Reader& reader, db::Id space, std::string_view selector,
                                               std::optional<Language> language) {
  const auto all = devices_in(reader, language);
  std::vector<DeviceInfo> tuned;
  std::vector<DeviceInfo> others;
  for (const db::Id id : reader.latest_devices()) {
    // Outside a transaction, a device may have been added since.
    if (all.contains(id)) (reader.is_tuned(space, id) ? tuned : others).push_back(all.at(id));
  }
  // A device known only from an import must be named in full to be chosen over a device that the space was tuned on.
  if (std::any_of(others.begin(), others.end(), db::is_imported) && select_device(tuned, selector)) {
    std::erase_if(others, [&](const DeviceInfo& device) {
      return db::is_imported(device) && lower_case(device.name) != lower_case(trim(selector));
    });
  }
  tuned.insert(tuned.end(), others.begin(), others.end());
  return select_device(tuned, selector);
}

bool is_stored_device(const db::Reader& reader, std::string_view name, std::optional<Language> language) {
  return std::ranges::any_of(devices_in(reader, language), [&](const auto& entry) {
    return lower_case(entry.second.name) == lower_case(trim(name));
  });
}

std::optional<Language> language_of(const StoredSpace& stored) {
  return is_import(stored) ? std::nullopt : std::optional(stored.program.language);
}

void set_device(Query& query, const std::optional<DeviceInfo>& device, std::string_view name) {
  query.limits_known = device && !db::is_imported(*device);
  query.device = device.value_or(DeviceInfo{.name = std::string(name)});
}

}  // namespace cltune
