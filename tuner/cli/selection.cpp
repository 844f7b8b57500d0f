#include "cli/selection.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/files.hpp"
#include "cli/display.hpp"
#include "cli/log.hpp"
#include "cli/sizes.hpp"
#include "cli/space_file.hpp"
#include "library/rig.hpp"

namespace cltune::cli {
namespace {

std::optional<DeviceInfo> select_live_device(const TunerOptions& options) {
  try {
    return select_device(Rig(options).devices(), device_selector(options));
  } catch (const DeviceError& error) {
    log::warning(error.what());  // A query can still be answered from the database alone.
    return std::nullopt;
  }
}

bool is_name(const std::string& selector) {
  const bool position = selector.size() <= 2 || selector.find(':') != std::string::npos;
  return !parse_keyword<DeviceType>(lower_case(selector)) &&
         !(position && selector.find_first_not_of("0123456789:") == std::string::npos);
}

}  // namespace

std::string database_path(const Arguments& arguments) {
  return arguments.options.database.empty() ? db::default_path() : arguments.options.database;
}

std::unique_ptr<db::Connection> open_results(const Arguments& arguments) {
  auto connection = db::open_to_read(database_path(arguments));
  if (!connection) {
    throw NoMatch(database_path(arguments) +
                  (is_file(database_path(arguments)) ? ": nothing is stored there yet" : ": no such database") +
                  "; tune with `cltune run SPACE`, or name another database with --db");
  }
  return connection;
}

StoredSpace select_space(const db::Reader& reader, const std::string& name, Revision revision) {
  const bool looks_like_file = name.ends_with(".json") || name.find('/') != std::string::npos;
  if (!looks_like_file || !is_file(name)) {
    if (auto stored = find_space(reader, name, revision)) {
      if (stored->id != reader.space(name)->id) {
        log::warning("'" + name + "' has had no correct result since it was edited; this is from before the edit");
      }
      return std::move(*stored);
    }
    if (!looks_like_file && !is_file(name)) {
      throw NoMatch("the database has no results for that: " + unknown_word("space", name, reader.space_names()));
    }
  }
  Space space = load_space(space_file(name));
  if (const auto row = reader.space(space.name, space.fingerprint)) return {row->id, row->verified, std::move(space)};
  throw NoMatch(fmt::format("{}: {}; tune it with `cltune run {}`", name,
                            reader.space(space.name) ? "the kernel or the space has changed since it was tuned"
                                                     : "the database has no results for it",
                            shell_word(name)));
}

Query select_query(const db::Reader& reader, const StoredSpace& stored, const Arguments& arguments) {
  Query query{.problem = with_sizes(stored.space.problem, parse_one_set(arguments.sets), "--set"),
              .cache = arguments.cache};
  const std::string selector = device_selector(arguments.options);
  // A stored device's whole name beats a live one's that merely contains it.
  const auto is_named = [&](const auto& device) { return device && lower_case(device->name) == lower_case(selector); };
  auto device = select_live_device(arguments.options);
  const auto stored_devices = reader.devices();
  const bool stored_by_name = std::any_of(stored_devices.begin(), stored_devices.end(),
                                          [&](const auto& entry) { return is_named(&entry.second); });
  if (!device || (stored_by_name && !is_named(device))) {
    device = select_stored_device(reader, stored.id, selector);
    if (device && selector.empty()) log::warning("this machine lists no device, so this is for " + device->name);
  }
  if (!device && !is_name(selector)) {
    throw DeviceError(fmt::format(
        "no device matches '{}', here or in the database; see `cltune devices` and `cltune list`", selector));
  }
  query.described = device.has_value();
  query.device = device.value_or(DeviceInfo{.name = selector});
  return query;
}

db::Filter select_filter(const db::Reader& reader, const std::string& space, const Arguments& arguments) {
  const auto stored = find_space(reader, space);
  if (!stored) throw NoMatch(fmt::format("the database has no results for '{}'", space));
  db::Filter filter{.driver = arguments.driver, .cache = arguments.cache};
  if (!arguments.sets.empty()) filter.sizes = parse_sets(arguments.sets);
  for (const auto& sizes : filter.sizes) with_sizes(stored->space.problem, sizes, "--set");
  const std::string& selector = arguments.options.device;
  if (selector.empty()) return filter;
  if (is_name(selector)) {
    // Among the stored devices, so that a part of a name that fits two of them is refused.
    const auto device = select_stored_device(reader, stored->id, selector);
    filter.device = device ? device->name : selector;
  } else {
    filter.device = select_query(reader, *stored, {.options = arguments.options}).device.name;
  }
  return filter;
}

}  // namespace cltune::cli
