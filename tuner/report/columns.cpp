#include "report/columns.hpp"

#include <cmath>
#include <map>
#include <string>
#include <unordered_map>

#include "core/values.hpp"

namespace cltune::report {
namespace {

using Cell = std::optional<Value>;

double magnitude(const Cell& cell) { return cell ? number_of(*cell).value_or(HUGE_VAL) : HUGE_VAL; }

// Orders integers and floats together by value. The variant's own order would sort by type first.
struct ByMagnitude {
  bool operator()(const Cell& a, const Cell& b) const {
    return magnitude(a) != magnitude(b) ? magnitude(a) < magnitude(b) : a < b;
  }
};

// One parameter's distinct values, and which of them each row has. Null stands for a row that lacks the parameter.
struct Column {
  std::map<Cell, std::size_t, ByMagnitude> positions;
  std::vector<const std::size_t*> position_of_row;
};

Json column_json(const std::string& name, Column& column, std::size_t rows) {
  auto& [positions, position_of_row] = column;
  position_of_row.resize(rows);
  for (const std::size_t*& position : position_of_row) {
    if (position == nullptr) position = &positions[Cell()];
  }
  std::vector<std::string> labels;
  std::string kinds;
  for (auto& [cell, position] : positions) {
    position = labels.size();
    labels.push_back(cell ? to_text(*cell) : "(none)");
    kinds += cell ? "bifs"[cell->index()] : '-';
  }
  Json::Array codes;
  codes.reserve(rows);
  for (const std::size_t* position : position_of_row) codes.emplace_back(*position);
  Json json;
  json.add("name", name).add("labels", labels).add("kinds", kinds).add("codes", std::move(codes));
  return json;
}

}  // namespace

Json parameter_columns(const Program& program, const std::vector<db::ResultRow>& rows) {
  std::vector<std::string> names = program.parameter_names();
  std::unordered_map<std::string, Column> columns;
  for (const auto& name : names) columns[name];
  // The rows are gone through once, since they are far too many for the processor's cache.
  for (std::size_t k = 0; k < rows.size(); ++k) {
    for (const auto& [name, value] : rows[k].parameters) {
      const auto [entry, is_new] = columns.try_emplace(name);
      // Rows from before an edit to the space may have parameters that it no longer lists.
      if (is_new) names.push_back(name);
      auto& [positions, position_of_row] = entry->second;
      position_of_row.resize(k);
      position_of_row.push_back(&positions[value]);
    }
  }
  Json::Array listed;
  for (const auto& name : names) listed.push_back(column_json(name, columns.at(name), rows.size()));
  return {std::move(listed)};
}

Json rounded(std::optional<double> number) {
  if (!number || !std::isnormal(*number)) return number;
  const double scale = std::pow(10.0, 5 - std::floor(std::log10(std::abs(*number))));
  return scale >= 1 && scale < 1e20 ? std::round(*number * scale) / scale : *number;
}

}  // namespace cltune::report
