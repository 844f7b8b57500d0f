#pragma once

#include "core/run_report.hpp"
#include "tuning/findings.hpp"
#include "tuning/run_results.hpp"

namespace cltune {

/// A run's results. `results` must outlive it.
ResultTable table_of(const RunResults& results, const ValueIndices& winner);

/// What is known of the winner besides its row.
struct WinnerFacts {
  Timing timing;
  std::optional<CeilingShare> ceiling;
  bool may_run_from_a_cache = false;
  std::optional<double> empty_launch_ms;
  bool can_be_widened = false;
};

/// Why cltune must not extend a space's lists by itself.
std::optional<std::string> why_not_to_widen(const Space& space);

/// At most three things to do, the most rewarding first.
std::vector<Advice> advice_on(const Domain& domain, const ResultTable& table, const WinnerFacts& winner);

}  // namespace cltune
