#pragma once

#include <optional>
#include <string>
#include <vector>

#include "db/filter.hpp"
#include "json/json.hpp"
#include "runtime/lookup.hpp"

/// One tuning, as the formats of other tuners need it.
namespace cltune::formats {

struct SheetRow {
  db::ResultRow result;            ///< A finalist's time is the finals'.
  std::vector<double> samples_ms;  ///< Those behind that time. Empty only for a failure.
  double build_ms = 0;
  std::string date;  ///< When its run began, as Python prints a date.
};

struct Sheet {
  db::ChosenTuning tuning;
  std::vector<std::string> sizes;  ///< The problem's names, in the space's order.
  std::vector<SheetRow> rows;      ///< In the order of measurement.
};

/// The first tuning that the filter chooses, if it chooses any.
std::optional<Sheet> read_sheet(db::Connection& connection, const StoredSpace& stored, const db::Filter& filter);

/// What neither format has a place for, under own_header_key.
Json own_header(const StoredSpace& stored, const Sheet& sheet);

}  // namespace cltune::formats
