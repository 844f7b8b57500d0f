#pragma once

#include <optional>
#include <string>
#include <vector>

#include "db/reader.hpp"

namespace cltune::db {

/// One configuration's result, as another tuner recorded it.
struct ImportedResult {
  Parameters parameters;
  std::optional<Failure> failure;
  double time_ms = 0;  ///< Above 0, unless it failed.
  std::vector<double> samples_ms;
  double build_ms = 0;
  bool checked = false;  ///< The file shows that its output was compared with a reference.
};

/// The results of one file, which can be ranked together.
struct Import {
  std::string format;
  std::string file;  ///< Without its folder.
  std::string space;
  DeviceInfo device;  ///< From imported_device.
  Problem problem;
  CacheMode cache = CacheMode::warm;
  std::vector<std::string> sizes;       ///< The problem's names, in the file's order.
  std::vector<std::string> parameters;  ///< Likewise.
  std::vector<ImportedResult> results;  ///< No two of the same configuration.
  bool interrupted = false;
};

/// Whether every correct result is checked, and there is one.
bool shows_checks(const std::vector<const ImportedResult*>& results);

/// The space under which these very results were imported before, on this device and at this problem.
std::optional<std::string> imported_before_as(Connection& connection, const Import& import);

/// The tuning that holds the import's results, once any are stored.
std::optional<TuningRow> tuning_of(Connection& connection, const Import& import);

/// Stores the results that are new as one run, and returns their number. With none, nothing changes. A configuration
/// that was imported before with another outcome gets the new one, and keeps the old as history.
/// The caller holds a write transaction on a migrated database.
std::size_t store_import(Connection& connection, const Import& import);

}  // namespace cltune::db
