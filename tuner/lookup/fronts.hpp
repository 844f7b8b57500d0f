#pragma once

#include <vector>

#include "db/reader.hpp"

namespace cltune {

/// The results that no other result beats both in time and in a second metric, as positions in a list of results,
/// fastest first. A front is empty if the results do not differ in that metric.
struct Fronts {
  std::vector<std::size_t> error;
  std::vector<std::size_t> energy;
};

Fronts fronts_of(const std::vector<db::ResultRow>& rows);

}  // namespace cltune
