#pragma once

#include <set>

#include "runners/scheduler.hpp"
#include "tuning/run_results.hpp"

namespace cltune {

/// The first `most` of `configurations`, leaving out the twins of earlier ones and of those that are `taken`.
inline std::vector<ValueIndices> first_distinct(std::vector<ValueIndices> configurations, std::size_t most,
                                                const Domain& domain, Scheduler& scheduler,
                                                const std::vector<ValueIndices>& taken = {}) {
  std::set<std::string> keys;
  for (const auto& one : taken) keys.insert(scheduler.twin_key(domain.parameters_of(one)));
  std::vector<ValueIndices> first;
  for (auto& configuration : configurations) {
    if (first.size() == most) break;
    if (keys.insert(scheduler.twin_key(domain.parameters_of(configuration))).second)
      first.push_back(std::move(configuration));
  }
  return first;
}

}  // namespace cltune
