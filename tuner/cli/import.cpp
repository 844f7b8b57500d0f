#include "formats/import.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <unordered_map>

#include "cli/commands.hpp"
#include "cli/display.hpp"
#include "cli/log.hpp"
#include "cli/selection.hpp"
#include "cli/sizes.hpp"
#include "core/values.hpp"
#include "db/schema.hpp"
#include "runners/local_devices.hpp"
#include "support/stop.hpp"
#include "support/text.hpp"

namespace cltune::cli {
namespace {

// The flags' values, which apply to every file.
struct Given {
  std::string space;
  std::optional<DeviceInfo> device;
  Problem sizes;
  std::optional<CacheMode> cache;
};

struct Imported {
  std::string path;
  db::Import import;
  std::string own_name;  // What the file calls its kernel, if anything.
  std::map<Status, std::size_t> counts;
  db::Origin origin;
  std::size_t added = 0;
  std::size_t replaced = 0;           // Rows for which another file's result is stored.
  std::optional<db::RankedRow> best;  // The best of the whole tuning, not only of this file.
  std::optional<db::Origin> best_origin;
};

// A device name is not looked up, since the device is seldom on this machine. $CLTUNE_DEVICE is ignored here.
std::optional<DeviceInfo> given_device(const RunOptions& options) {
  if (options.device.empty()) return std::nullopt;
  if (is_name(options.device)) return db::imported_device(std::string(trim(options.device)));
  const DeviceInfo live =
      LocalDevices(options, options.device.starts_with("cuda:") ? Language::cuda : Language::opencl).chosen().front();
  DeviceInfo device = db::imported_device(live.name);
  device.vendor = live.vendor;
  device.type = live.type;
  return device;
}

std::string stem_of(std::string file) {
  for (const std::string_view ending : {".gz", ".json", ".csv", ".log", ".txt"}) {
    if (file.size() > ending.size() && file.ends_with(ending)) file.resize(file.size() - ending.size());
  }
  return file;
}

// Applies --set. If it names a size that the file lacks, it replaces all the file's sizes, which is how to rename them.
void set_sizes(db::Import& import, const Problem& sizes) {
  if (!std::ranges::all_of(sizes, [&](const auto& size) { return import.problem.contains(size.first); })) {
    import.problem.clear();
    import.sizes.clear();
    for (const auto& size : sizes) import.sizes.push_back(size.first);
  }
  for (const auto& [name, size] : sizes) import.problem[name] = size;
}

Imported read_file(const std::string& path, const Given& given) {
  auto [import, warnings] = formats::read_result_file(path);
  if (given.device && given.device->name != import.device.name) {
    if (!import.device.name.empty())
      warnings.push_back(fmt::format("--device replaces its own '{}'", import.device.name));
    import.device = *given.device;
  }
  if (import.device.name.empty()) {
    throw InputError(path + ": the file does not say which device it was measured on; give its name with --device");
  }
  std::string own_name = import.space;
  if (!given.space.empty()) import.space = given.space;
  if (import.space.empty()) import.space = stem_of(import.file);
  for (const std::string& name : {import.space, import.device.name}) {
    if (std::ranges::none_of(name, [](unsigned char c) { return c < ' '; })) continue;
    throw InputError(fmt::format("{}: the name {} holds a control character; give another with --name or --device",
                                 path, Json(name).dump()));
  }
  set_sizes(import, given.sizes);
  import.cache = given.cache.value_or(import.cache);
  for (const auto& warning : warnings) log::warning(fmt::format("{}: {}", path, warning));
  std::map<Status, std::size_t> counts;
  std::vector<const db::ImportedResult*> results;
  for (const auto& result : import.results) {
    results.push_back(&result);
    ++counts[result.failure ? result.failure->status : Status::ok];
  }
  db::Origin origin{import.format, import.file, db::shows_checks(results)};
  return {path, std::move(import), std::move(own_name), std::move(counts), std::move(origin)};
}

void warn_of_mixed_kernels(const std::vector<Imported>& files) {
  std::set<std::string> names;
  for (const auto& file : files) names.insert(file.own_name);
  names.erase("");
  if (names.size() < 2) return;
  log::warning("--name makes one space of different kernels, whose times may then be ranked together: " +
               join({names.begin(), names.end()}, ", "));
}

// Queries ignore case, so one device must not be stored under two spellings.
void match_stored_device(const db::Reader& reader, DeviceInfo& device) {
  const std::string name = lower_case(device.name);
  std::string longer;
  for (const auto& [id, stored] : reader.devices()) {
    if (lower_case(stored.name) == name) {
      device.name = stored.name;
      if (db::is_imported(stored)) continue;
      device.vendor = stored.vendor;
      device.type = stored.type;
      return;
    }
    if (!db::is_imported(stored) && !same_product(stored.name, device.name) &&
        lower_case(stored.name).find(name) != std::string::npos)
      longer = stored.name;
  }
  if (longer.empty()) return;
  log::warning(fmt::format("'{}' is stored as a device of its own; if it is '{}', give that whole name with --device",
                           device.name, longer));
}

// Reads back what is stored for a file's tuning, since other files may have added to its rows or replaced them.
void read_back(db::Connection& connection, Imported& file) {
  const db::Reader reader(connection);
  const auto tuning = db::tuning_of(connection, file.import);
  if (!tuning) return;
  for (auto& row : reader.ranking(tuning->id, 1)) {
    file.best_origin = reader.origin(tuning->id, row.configuration);
    file.best = std::move(row);
  }
  std::unordered_map<db::Id, double> times;
  for (const auto& row : reader.results(tuning->id, db::Reader::Reading::no_parameters))
    times.emplace(row.configuration, row.time_ms.value_or(0));
  for (const auto& result : file.import.results) {
    const double stored_ms = times[reader.configuration(tuning->space, result.parameters).value_or(0)];
    // The margin allows for rounding, when the same time was given in another unit.
    if (std::abs(stored_ms - result.time_ms) > 1e-12 * result.time_ms) ++file.replaced;
  }
}

Json file_json(const Imported& file) {
  const db::Import& import = file.import;
  Json best;
  if (file.best) best.add("parameters", to_json(file.best->parameters)).add("time_ms", file.best->time.median);
  return Json::Object{{"file", file.path},
                      {"format", import.format},
                      {"space", import.space},
                      {"device", import.device.name},
                      {"problem", to_json(import.problem)},
                      {"cache", keyword(import.cache)},
                      {"verified", file.origin.verified},
                      {"interrupted", import.interrupted},
                      {"results", import.results.size()},
                      {"new_results", file.added},
                      {"replaced_results", file.replaced},
                      {"counts", counts_json(file.counts)},
                      {"best", best}};
}

void say_file(const Imported& file) {
  const db::Import& import = file.import;
  say(fmt::format("{} on {}, {}, {} cache", import.space, import.device.name,
                  import.problem.empty() ? "no stated size" : to_text(import.problem), keyword(import.cache)));
  say(fmt::format("  {}{}, {} new: {}", count_of(import.results.size(), "result"),
                  import.interrupted ? " of an unfinished run" : "",
                  file.added == 0 ? "nothing" : with_commas(file.added), counts_text(file.counts)));
  if (file.replaced > 0)
    say(fmt::format("  {} replaced by a later import, whose times stay", count_of(file.replaced, "result")));
  if (file.best) {
    const auto& origin = file.best_origin;
    say(fmt::format("  best {}  {}{}", format_time(file.best->time.median), to_text(file.best->parameters),
                    origin && origin->file != import.file ? "  (stored from " + origin->file + ")" : ""));
  }
  say("  " + describe(file.origin));
}

}  // namespace

ExitCode import_command(const Arguments& arguments) {
  const Stop stop(arguments.options.cancel);
  const Given given{std::string(trim(arguments.name)), given_device(arguments.options), parse_one_set(arguments.sets),
                    arguments.cache};
  // Every file is read first, so that a bad one neither creates the database nor holds its lock.
  std::vector<Imported> files;
  for (const auto& path : arguments.operands) {
    files.push_back(read_file(path, given));
    stop.check();
  }
  if (!given.space.empty()) warn_of_mixed_kernels(files);

  db::Connection connection(database_path(arguments), db::Connection::Mode::write);
  db::migrate(connection);
  connection.expect_large_write();
  db::Transaction transaction(connection, db::Connection::Mode::write);
  for (auto& file : files) {
    db::Import& import = file.import;
    match_stored_device(db::Reader(connection), import.device);
    // If the space is named after its file, importing a renamed copy of the file must not create a second space.
    if (file.own_name.empty() && given.space.empty())
      import.space = db::imported_before_as(connection, import).value_or(import.space);
    file.added = db::store_import(connection, import);
    stop.check();
  }
  for (auto& file : files) read_back(connection, file);
  transaction.commit();

  if (arguments.json) {
    Json::Array entries;
    for (const auto& file : files) entries.push_back(file_json(file));
    say_json(Json::Object{{"database", connection.path()}, {"files", entries}});
  } else {
    for (const auto& file : files) say_file(file);
  }
  return done;
}

}  // namespace cltune::cli
