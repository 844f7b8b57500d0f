#pragma once

#include <set>

#include "runners/scheduler.hpp"
#include "tuning/run_results.hpp"

namespace cltune {

/// The first `most` of the configurations that may win, leaving out the twins of better ones.
inline std::vector<ValueIndices> best_distinct(const RunResults& results, Scheduler& scheduler, std::size_t most) {
  std::vector<ValueIndices> best;
  std::set<std::string> keys;
  for (auto& configuration : results.ranked()) {
    if (best.size() == most) break;
    if (keys.insert(scheduler.twin_key(results.domain().parameters_of(configuration))).second)
      best.push_back(std::move(configuration));
  }
  return best;
}

}  // namespace cltune
