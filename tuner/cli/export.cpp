#include "formats/export.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>

#include "base/files.hpp"
#include "base/stop.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/display.hpp"
#include "cli/log.hpp"
#include "cli/selection.hpp"

namespace cltune::cli {
namespace {

struct Format {
  const char* name;
  const char* row;
  bool is_text;
  decltype(&formats::export_db) write;
};

constexpr std::array all_formats{Format{"db", "winner", false, formats::export_db},
                                 Format{"header", "winner", true, formats::export_header},
                                 Format{"csv", "result", true, formats::export_csv}};

const Format& find_format(const std::string& name) {
  std::vector<std::string> names;
  for (const auto& format : all_formats) {
    if (name == format.name) return format;
    names.emplace_back(format.name);
  }
  throw InputError(name.empty() ? "--format is needed: " + join(names, ", ")
                                : "--format: " + unknown_word("format", name, names));
}

// An export has no samples, so this tells it from a database that took time to measure.
bool holds_measurements(const std::string& path) {
  try {
    const auto connection = db::open_to_read(path);
    return connection && connection->run("SELECT 1 FROM samples LIMIT 1");
  } catch (const DatabaseError&) {
    return false;
  }
}

void check_output(const std::string& path, const Arguments& arguments) {
  const std::string source = absolute_path(database_path(arguments));
  std::error_code error;
  if (std::filesystem::equivalent(path, source, error) || absolute_path(path) == source + "-journal") {
    throw InputError(path + ": that is the database being exported; name another file with -o");
  }
  if (!std::filesystem::exists(path, error)) return;
  if (!is_file(path)) throw InputError(path + ": that is not a regular file; name one with -o");
  if (!arguments.options.force && holds_measurements(path)) {
    throw InputError(path + ": that database holds measurements; name another file, or overwrite it with --force");
  }
}

}  // namespace

ExitCode export_command(const Arguments& arguments) {
  const Format& format = find_format(arguments.format);
  const bool print = arguments.output.empty() || arguments.output == "-";
  if (print && !format.is_text) throw InputError("--format db needs a file; name one with -o");
  if (!print) check_output(arguments.output, arguments);

  const auto connection = open_results(arguments);
  const db::Reader reader(*connection);
  const StoredSpace stored = select_space(reader, arguments.target);
  const db::Filter filter = select_filter(reader, stored.space.name, arguments);
  const formats::Exported exported = [&] {
    const db::Transaction one_view(*connection, db::Connection::Mode::read);
    return format.write(*connection, stored, filter);
  }();
  if (exported.rows == 0) {
    throw NoMatch(fmt::format("'{}' has no {} that matches; see `cltune list`", stored.space.name, format.row));
  }
  Stop(arguments.options.cancel).check();
  if (!stored.verified) log::warning(unverified_mark);
  if (!print) write_file(absolute_path(arguments.output), exported.bytes);

  if (arguments.json) {
    say_json(Json::Object{{"space", stored.space.name},
                          {"format", format.name},
                          {"verified", stored.verified},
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
