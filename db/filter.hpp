#pragma once

#include <optional>
#include <string>
#include <vector>

#include "db/reader.hpp"

namespace cltune::db {

/// Chooses among a space's tunings. What it leaves out matches anything.
struct Filter {
  std::optional<std::string> device;  ///< A model's whole name.
  std::optional<std::string> driver;
  std::vector<Problem> sizes;  ///< A problem matches if it has every size of one of these.
  std::optional<CacheMode> cache;

  bool matches(const DeviceInfo& where, const Problem& problem, CacheMode mode) const;
};

/// A tuning with its device.
struct ChosenTuning {
  TuningRow row;
  DeviceInfo device;
};

/// The tunings of a space's revision that match and hold results: by device, the one used last first, and then by
/// cache mode and problem.
std::vector<ChosenTuning> choose_tunings(const Reader& reader, Id space, const Filter& filter);

}  // namespace cltune::db
