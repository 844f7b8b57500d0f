#include <algorithm>
#include <set>
#include <utility>

#include "core/values.hpp"
#include "formats/export.hpp"
#include "support/checksum.hpp"
#include "support/text.hpp"

namespace cltune::formats {
namespace {

using Cells = std::vector<std::string>;

// CSV has no comments, so the file's checksum is the first row's cell in a last column.
constexpr const char* checksum_column = "cltune_checksum";

// A spreadsheet runs text that starts like a formula, quoted or not, unless an apostrophe comes first.
std::string text_cell(std::string text) {
  const std::size_t first = text.find_first_not_of(" \n");
  if (first != std::string::npos && std::string_view("=+-@\t\r").find(text[first]) != std::string_view::npos) {
    text.insert(0, "'");
  }
  // Some spreadsheets also split at semicolons and tabs.
  if (text.find_first_of(",;\t\"\r\n") == std::string::npos) return text;
  return '"' + join(split(text, '"'), "\"\"") + '"';
}

template <class Map>
void add_values(Cells& cells, const std::set<std::string>& names, const Map& values) {
  for (const auto& name : names) {
    const auto found = values.find(name);
    const Value value = found != values.end() ? Value(found->second) : Value(std::string());
    cells.push_back(std::holds_alternative<std::string>(value) ? text_cell(to_text(value)) : to_text(value));
  }
}

struct ExportedColumns {
  std::set<std::string> sizes;
  std::set<std::string> parameters;
  bool metrics = false;  // Only for a space with an objective, so that the others keep their columns.
};

Cells heading(const ExportedColumns& columns) {
  const Cells before{"space", "device", "platform", "driver", "cache", "verified"};
  Cells after{"status", "place", "time_ms", "low_ms", "high_ms", "detail"};
  if (columns.metrics) after.insert(after.end(), {error_metric, energy_metric, "objective"});
  Cells cells = before;
  const auto add = [&](const std::string& kind, const std::string& name) {
    const bool taken = std::ranges::count(cells, name) + std::ranges::count(after, name) > 0 || name == checksum_column;
    cells.push_back(text_cell(taken ? kind + name : name));
  };
  for (const auto& name : columns.sizes) add("problem.", name);
  for (const auto& name : columns.parameters) add("parameter.", name);
  cells.insert(cells.end(), after.begin(), after.end());
  for (const std::string name : resource_names)
    cells.push_back(std::ranges::count(cells, name) > 0 ? "resources." + name : name);
  cells.emplace_back(checksum_column);
  return cells;
}

void add_outcome(Cells& cells, const db::ResultRow& result, const std::vector<db::RankedRow>& finalists,
                 bool is_ruled_out) {
  const Estimate* finals = result.place ? &finalists.at(*result.place - 1).time : nullptr;
  cells.push_back(keyword(result.failure ? result.failure->status : Status::ok));
  cells.push_back(result.place ? std::to_string(*result.place) : "");
  cells.push_back(result.time_ms ? format_float(*result.time_ms) : "");
  cells.push_back(finals != nullptr ? format_float(finals->low) : "");
  cells.push_back(finals != nullptr ? format_float(finals->high) : "");
  cells.push_back(result.failure ? text_cell(result.failure->detail) : is_ruled_out ? ruled_out_detail : "");
}

}  // namespace

bool has_layout_of_csv_export(std::string_view text) {
  const std::string_view first = text.substr(0, text.find_first_of("\r\n"));
  if (first.ends_with(checksum_column)) return has_checksum(text);
  if (!first.starts_with("space,device,platform,driver,cache,verified,") || !text.ends_with("\r\n") ||
      !(first.ends_with(",detail") || first.ends_with(",objective")))
    return false;
  std::set<std::size_t> commas_in_rows;
  std::size_t commas = 0;
  bool is_quoted = false;
  for (const char c : text) {
    is_quoted ^= c == '"';
    if (!is_quoted && c == ',') ++commas;
    if (!is_quoted && c == '\n') commas_in_rows.insert(std::exchange(commas, 0));
  }
  return commas_in_rows.size() == 1;
}

Exported export_csv(const ExportRequest& request) {
  const StoredSpace& stored = request.stored;
  const db::Reader reader(request.connection);
  ExportedColumns columns{.metrics = stored.program.slots.metrics.has_value()};
  for (const auto& size : stored.program.problem) columns.sizes.insert(size.first);
  for (const auto& parameter : stored.program.parameters) columns.parameters.insert(parameter.name);
  // An edit can change the parameters without changing the revision, so older results may have other names.
  for (const auto& name : reader.parameter_names(stored.id)) columns.parameters.insert(name);
  for (const auto& tuning : request.tunings) {
    for (const auto& size : tuning.row.problem) columns.sizes.insert(size.first);
  }

  Exported csv{join(heading(columns), ",") + "\r\n"};
  for (const auto& tuning : request.tunings) {
    const DeviceInfo& device = tuning.device;
    Cells shared{text_cell(stored.program.name), text_cell(device.name),    text_cell(device.platform),
                 text_cell(device.driver),       keyword(tuning.row.cache), tuning.verified() ? "true" : "false"};
    add_values(shared, columns.sizes, tuning.row.problem);
    const auto finalists = reader.finalists(tuning.row.id);
    const auto results = reader.ranked_results(tuning.row.id);
    const std::set<db::Id> ruled_out = ruled_out_leaders(tuning, results);
    for (const auto& result : results) {
      Cells cells = shared;
      add_values(cells, columns.parameters, result.parameters);
      add_outcome(cells, result, finalists, ruled_out.contains(result.configuration));
      for (const auto& figure : {result.metrics.error, result.metrics.energy_mj, result.score()}) {
        if (columns.metrics) cells.push_back(figure ? format_float(*figure) : "");
      }
      const Json resources = to_json(result.resources);
      for (const char* name : resource_names) {
        const Json* figure = resources.find(name);
        const auto* word = figure != nullptr ? figure->get_if<std::string>() : nullptr;
        cells.push_back(word != nullptr ? text_cell(*word) : figure != nullptr ? figure->dump() : "");
      }
      cells.emplace_back(csv.rows == 0 ? checksum_blank : "");
      csv.bytes += join(cells, ",") + "\r\n";
      ++csv.rows;
    }
  }
  return csv;
}

}  // namespace cltune::formats
