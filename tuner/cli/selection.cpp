#include "cli/selection.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/display.hpp"
#include "cli/log.hpp"
#include "cli/sizes.hpp"
#include "cli/space_file.hpp"
#include "core/values.hpp"
#include "platform/files.hpp"
#include "runners/local_devices.hpp"
#include "support/text.hpp"

namespace cltune::cli {
namespace {

std::optional<DeviceInfo> select_live_device(const RunOptions& options, Language language) {
  try {
    const auto chosen = select_devices(LocalDevices(options, language).discovery().devices, device_selector(options));
    return chosen.empty() ? std::nullopt : std::optional(chosen.front());
  } catch (const DeviceError& error) {
    log::warning(error.what());  // A query can still be answered from the database alone.
    return std::nullopt;
  }
}

Query query_at(Problem problem, const db::Reader& reader, const Revisions& revisions, const Arguments& arguments) {
  Query query{.problem = std::move(problem), .cache = arguments.cache};
  const std::string selector = device_selector(arguments.options);
  // A stored device with exactly this name is preferred to a local device whose name only contains it.
  const auto is_named = [&](const auto& device) { return device && lower_case(device->name) == lower_case(selector); };
  auto device = select_live_device(arguments.options, revisions.front()->program.language);
  const StoredSpace& stored = *revisions.front();
  if (!device || (is_stored_device(reader, selector, language_of(stored)) && !is_named(device))) {
    device = select_stored_device(reader, stored.id, selector, language_of(stored));
    if (device && selector.empty()) log::warning("this machine lists no device, so this is for " + device->name);
  }
  if (const auto other =
          device || selector.empty() ? std::nullopt : select_stored_device(reader, stored.id, selector)) {
    throw DeviceError(fmt::format("'{}' is in {}, but '{}' matches only a device for {}: {}; see `cltune list`",
                                  stored.program.name, title_of(stored.program.language), selector,
                                  title_of(other->language()), describe(*other)));
  }
  if (!device && !is_name(selector)) {
    throw DeviceError(fmt::format(
        "no device matches '{}', here or in the database; see `cltune devices` and `cltune list`", selector));
  }
  set_device(query, device, selector);
  return query;
}

bool looks_like_file(const std::string& name) { return name.ends_with(".json") || name.find('/') != std::string::npos; }

NoMatch unknown_space(const db::Reader& reader, const std::string& name) {
  return NoMatch("the database has no results for that: " + unknown_word("space", name, reader.space_names()));
}

}  // namespace

bool is_name(const std::string& selector) {
  const bool position = selector.size() <= 2 || selector.find(':') != std::string::npos;
  const bool is_portable = selector.find("):") != std::string::npos;
  return !is_portable && !selector.starts_with("cuda:") && !parse_keyword<DeviceType>(lower_case(selector)) &&
         !(position && selector.find_first_not_of("0123456789:") == std::string::npos);
}

std::string database_path(const Arguments& arguments) {
  return arguments.options.database.empty() ? db::default_path() : arguments.options.database;
}

std::unique_ptr<db::Connection> open_results(const Arguments& arguments) {
  auto connection = db::open_to_read(database_path(arguments));
  if (!connection) {
    throw Diagnosed<NoMatch>({is_file(database_path(arguments)) ? "nothing is stored there yet" : "no such database",
                              "; tune with `cltune run SPACE`, or name another database with ", Option::database},
                             database_path(arguments));
  }
  connection->expect_large_read();
  return connection;
}

Revisions select_revisions(const db::Reader& reader, const std::string& name, Revision revision) {
  if (!looks_like_file(name) || !is_file(name)) {
    if (Revisions revisions = find_revisions(reader, name, revision); !revisions.empty()) {
      if (revisions.front()->id != reader.space(name).value().id)
        log::warning("'" + name + "' has had no correct result since it was edited; this is from before the edit");
      return revisions;
    }
    if (const std::size_t at = name.rfind('@'); at != std::string::npos) {
      if (const auto row = reader.space(name.substr(0, at), name.substr(at + 1))) return {restore_revision(*row)};
    }
    if (!looks_like_file(name) && !is_file(name)) throw unknown_space(reader, name);
  }
  const Program program = load_program(space_file(name));
  if (auto stored = find_revision(reader, program)) return {std::move(stored)};
  const Revisions others = find_revisions(reader, program.name);
  const char* cause = others.empty() ? "the database has no results for it"
                      : without_imports(others).empty()
                          ? "its name has only imported results, which are not this file's; ask for them by that name"
                          : "the kernel or the space has changed since it was tuned";
  throw NoMatch(fmt::format("{}: {}; tune it with `cltune run {}`", name, cause, shell_word(name)));
}

std::string select_name(const db::Reader& reader, const std::string& target) {
  if (!(looks_like_file(target) && is_file(target)) && reader.space(target)) return target;
  std::string name = looks_like_file(target) || is_file(target) ? load_program(target).name : target;
  if (!reader.space(name)) throw unknown_space(reader, name);
  return name;
}

StoredTuning select_tuning(const db::Reader& reader, const Revisions& revisions, const Arguments& arguments) {
  const Required required{!device_selector(arguments.options).empty(), !arguments.sets.empty(), arguments.driver};
  if (auto tuning = most_similar_tuning(reader, revisions, select_query(reader, revisions, arguments), required))
    return std::move(*tuning);
  std::string known;
  for (const auto& tuning : matching_tunings(reader, revisions)) {
    known += fmt::format("\n  {}  {}  {}{}", tuning.device.name, to_text(tuning.row.problem), keyword(tuning.row.cache),
                         tuning.origin ? "  imported" : "");
  }
  throw NoMatch(fmt::format("'{}' has no results for that device, problem and cache mode{}",
                            revisions.front()->program.name, known.empty() ? "" : "; it has them for:" + known));
}

Query select_query(const db::Reader& reader, const Revisions& revisions, const Arguments& arguments) {
  Problem sizes = parse_one_set(arguments.sets);
  check_sizes(revisions, sizes, sizes_option());
  return query_at(std::move(sizes), reader, revisions, arguments);
}

Filter select_filter(const db::Reader& reader, const std::string& space, const Arguments& arguments) {
  const Revisions revisions = find_revisions(reader, space);
  if (revisions.empty()) throw unknown_space(reader, space);
  Filter filter{.driver = arguments.driver, .cache = arguments.cache};
  if (!arguments.sets.empty()) filter.sizes = parse_sets(arguments.sets);
  for (const auto& sizes : filter.sizes) check_sizes(revisions, sizes, sizes_option());
  filter.add_other_names(revisions);
  const std::string& selector = arguments.options.device;
  if (selector.empty()) return filter;
  if (is_name(selector)) {
    // Match against the stored devices, so that a partial name which fits two devices is refused.
    const auto device = select_stored_device(reader, revisions.front()->id, selector);
    filter.device = device ? device->name : selector;
  } else {
    filter.device = query_at({}, reader, revisions, arguments).device.name;
  }
  return filter;
}

std::string describe(const db::Origin& origin) {
  return fmt::format("{}imported from {} ({}), {}", origin.verified ? "" : "UNVERIFIED: ", origin.file, origin.format,
                     origin.verified ? "whose tuner checked the results" : "which shows no check of the results");
}

bool warn_unless_verified(const db::Reader& reader, const StoredTuning& tuning) {
  const auto origins = reader.origins(tuning.row.id);
  const auto unchecked = std::ranges::find(origins, false, &db::Origin::verified);
  if (origins.empty() ? tuning.verified() : unchecked == origins.end()) return true;
  log::warning(origins.empty() ? unverified_mark : describe(*unchecked));
  return false;
}

Json origin_json(const std::optional<db::Origin>& origin) {
  return origin ? Json(Json::Object{{"format", origin->format}, {"file", origin->file}}) : Json();
}

}  // namespace cltune::cli
