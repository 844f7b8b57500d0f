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
  std::vector<std::string> sizes;       ///< The names of the problem's sizes, in the file's order.
  std::vector<std::string> parameters;  ///< The names of the parameters, in the file's order.
  std::vector<ImportedResult> results;  ///< At most one for each configuration.
  bool interrupted = false;
};

/// Whether at least one result succeeded, and every successful result was compared with a reference.
bool shows_checks(const std::vector<const ImportedResult*>& results);

/// The name of the space under which the same results were already imported for this device and problem, if any.
std::optional<std::string> imported_before_as(Connection& connection, const Import& import);

/// The tuning that holds the import's results, once any are stored.
std::optional<TuningRow> tuning_of(Connection& connection, const Import& import);

/// Stores the new results as one run, and returns their number. If there are none, nothing changes. A new outcome for a
/// configuration supersedes the outcome imported before. The caller holds a write transaction on a migrated database.
std::size_t store_import(Connection& connection, const Import& import);

}  // namespace cltune::db
