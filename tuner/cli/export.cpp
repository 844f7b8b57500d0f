#include "formats/export.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <set>

#include "base/files.hpp"
#include "base/stop.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/display.hpp"
#include "cli/log.hpp"
#include "cli/selection.hpp"
#include "db/extract.hpp"
#include "db/importing.hpp"
#include "model/values.hpp"

namespace cltune::cli {
namespace {

struct Format {
  const char* name;
  const char* row;
  bool is_text;
  bool holds_one_tuning;
  decltype(&formats::export_db) write;
};

constexpr std::array all_formats{Format{"db", "winner", false, false, formats::export_db},
                                 Format{"header", "winner", true, false, formats::export_header},
                                 Format{"csv", "result", true, false, formats::export_csv},
                                 Format{"t4", "result", true, true, formats::export_t4},
                                 Format{"kernel-tuner", "result", true, true, formats::export_kernel_tuner}};

const Format& find_format(const std::string& name) {
  std::vector<std::string> names;
  for (const auto& format : all_formats) {
    if (name == format.name) return format;
    names.emplace_back(format.name);
  }
  throw InputError(name.empty() ? "--format is needed: " + join(names, ", ")
                                : "--format: " + unknown_word("format", name, names));
}

// Only an export has such small pages, and it has no samples until something is measured into it.
bool is_exported_database(const std::string& path) {
  try {
    const auto connection = db::open_to_read(path);
    return connection && connection->run("PRAGMA page_size") == db::extract_page_size &&
           !connection->run("SELECT 1 FROM samples LIMIT 1");
  } catch (const DatabaseError&) {
    return false;
  }
}

// By the exact layout, so that a file which another program has rewritten no longer counts.
bool is_exported_text(std::string_view text) {
  const auto has = [&](std::string_view part) { return text.find(part) != std::string_view::npos; };
  if (text.starts_with("{\n\"device_name\": ")) {
    // Kernel Tuner adds its own rows to a cache that it is given, and those have a space after each colon.
    return has("\n\"cltune\": {\"space\":") && !has("\"compile_time\": ") && !has("\"time\": ");
  }
  if (text.starts_with("{\n\"schema_version\": ")) return has(R"(,"cltune":{"space":)");
  return text.starts_with("space,device,platform,driver,cache,verified,") ||
         text.starts_with("/* The winners of one search space, written by `cltune export");
}

void check_output(const std::string& path, const Arguments& arguments) {
  const std::string source = absolute_path(database_path(arguments));
  std::error_code error;
  if (std::filesystem::equivalent(path, source, error) || absolute_path(path) == source + "-journal") {
    throw InputError(path + ": that is the database being exported; name another file with -o");
  }
  if (!std::filesystem::exists(path, error)) return;
  if (!is_file(path)) throw InputError(path + ": that is not a regular file; name one with -o");
  if (arguments.options.force) return;
  // Sources and data may have any name and contents, so only what can be made again is known to be safe to lose.
  const MappedFile file(path);
  const std::string_view bytes = file.bytes();
  const bool is_database = bytes.starts_with("SQLite format 3");
  if (bytes.empty() || (is_database ? is_exported_database(path) : is_exported_text(bytes))) return;
  throw InputError(fmt::format("{}: that {} is not an earlier export; name another file, or overwrite it with --force",
                               path, is_database ? "database" : "file"));
}

// The flags that choose one of the tunings, of those that tell any apart.
std::string flags_for(const db::ChosenTuning& tuning, const std::vector<db::ChosenTuning>& all) {
  const auto any = [&](auto differs) { return std::any_of(all.begin(), all.end(), differs); };
  const auto& row = tuning.row;
  const auto& device = tuning.device;
  std::string flags;
  if (any([&](const auto& other) { return other.device.name != device.name; }))
    flags += " --device " + shell_word(device.name);
  if (any([&](const auto& other) {
        return other.device.name == device.name && other.device.driver != device.driver;
      })) {
    flags += " --driver " + shell_word(device.driver);
  }
  if (any([&](const auto& other) { return other.row.problem != row.problem; })) {
    for (const auto& [name, size] : row.problem) flags += " --set " + shell_word(fmt::format("{}={}", name, size));
  }
  if (any([&](const auto& other) { return other.row.cache != row.cache; })) flags += " --cache " + keyword(row.cache);
  return flags;
}

// Imports never stand in the way of what cltune measured. Of tunings that no flag tells apart, the latest is taken.
void require_one_tuning(const db::Reader& reader, const StoredSpace& stored, const db::Filter& filter,
                        const Format& format) {
  std::vector<db::ChosenTuning> all;
  for (const auto& revision : and_imports(reader, stored)) {
    if (revision->imported != stored.imported) continue;
    for (auto& tuning : db::choose_tunings(reader, revision->id, filter)) all.push_back(std::move(tuning));
  }
  std::set<std::string> choices;
  for (const auto& tuning : all) choices.insert(flags_for(tuning, all));
  choices.erase("");
  if (choices.size() < 2) return;
  throw InputError(fmt::format("--format {} holds one tuning, and '{}' has {} that match; choose one with:\n {}",
                               format.name, stored.space.name, all.size(),
                               join({choices.begin(), choices.end()}, "\n ")));
}

// A file holds one revision, and imports with other names are revisions of their own.
void warn_of_other_imports(const db::Reader& reader, const StoredSpace& stored, const db::Filter& filter,
                           db::Connection& connection) {
  std::set<std::string> files;
  for (const auto& row : reader.imported_spaces(stored.space.name)) {
    if (row.id == stored.id) continue;
    for (const auto& tuning : db::choose_tunings(reader, row.id, filter)) {
      for (const auto& origin : db::origins(connection, tuning.row.id)) files.insert(origin.file);
    }
  }
  if (files.empty()) return;
  log::warning(
      fmt::format("the results from {} are left out, as their parameters or sizes have other names; "
                  "to export them, import them under another --name",
                  join({files.begin(), files.end()}, ", ")));
}

// Warns of what is not, and of imports that were left out.
bool all_verified(const db::Reader& reader, const StoredSpace& stored, const db::Filter& filter,
                  db::Connection& connection) {
  if (!stored.imported) {
    if (!stored.verified) log::warning(unverified_mark);
    for (const auto& row : reader.imported_spaces(stored.space.name)) {
      if (db::choose_tunings(reader, row.id, filter).empty()) continue;
      log::note("The imported results under this name are left out; --driver imported exports those.");
      break;
    }
    return stored.verified;
  }
  for (const auto& tuning : db::choose_tunings(reader, stored.id, filter)) {
    for (const auto& origin : db::origins(connection, tuning.row.id)) {
      if (origin.verified) continue;
      log::warning(describe(origin));
      return false;
    }
  }
  return true;
}

}  // namespace

ExitCode export_command(const Arguments& arguments) {
  const Format& format = find_format(arguments.format);
  const bool print = arguments.output.empty() || arguments.output == "-";
  if (print && !format.is_text) throw InputError("--format db needs a file; name one with -o");
  if (!print) check_output(arguments.output, arguments);

  const auto connection = open_results(arguments);
  const db::Reader reader(*connection);
  const StoredSpace stored = select_filtered_space(reader, arguments);
  const db::Filter filter = select_filter(reader, stored.space.name, arguments);
  if (stored.imported && format.write == formats::export_header) {
    throw InputError("--format header needs launch sizes and options, which imported results lack; use --format db");
  }
  if (format.holds_one_tuning) require_one_tuning(reader, stored, filter, format);
  const formats::Exported exported = [&] {
    const db::Transaction one_view(*connection, db::Connection::Mode::read);
    return format.write(*connection, stored, filter);
  }();
  if (exported.rows == 0) {
    throw NoMatch(fmt::format("'{}' has no {} that matches; see `cltune list`", stored.space.name, format.row));
  }
  Stop(arguments.options.cancel).check();
  const bool verified = all_verified(reader, stored, filter, *connection);
  if (stored.imported) warn_of_other_imports(reader, stored, filter, *connection);
  for (const auto& warning : exported.warnings) log::warning(warning);
  if (!print) write_file(absolute_path(arguments.output), exported.bytes);

  if (arguments.json) {
    say_json(Json::Object{{"space", stored.space.name},
                          {"format", format.name},
                          {"verified", verified},
                          {std::string(format.row) + "s", exported.rows},
                          {"bytes", exported.bytes.size()},
                          {print ? "text" : "file", print ? exported.bytes : arguments.output}});
  } else if (!print) {
    say(fmt::format("Wrote {}: {}, {}", arguments.output, count_of(exported.rows, format.row),
                    format_bytes(static_cast<double>(exported.bytes.size()))));
  } else if (std::fwrite(exported.bytes.data(), 1, exported.bytes.size(), stdout) != exported.bytes.size()) {
    throw InputError("cannot write the output: " + system_message());
  }
  return done;
}

}  // namespace cltune::cli
