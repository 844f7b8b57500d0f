#pragma once

#include <set>

#include "runners/run_options.hpp"
#include "runners/workers/build_board.hpp"
#include "search/proposal_queue.hpp"
#include "tuning/run_results.hpp"

namespace cltune {

/// Where the tuning loop gets its configurations from: a search, or a fixed list. Either leaves out what is invalid or
/// stored already.
class ProposalSource {
 public:
  /// With a `strategy`, it proposes the default, the best under other drivers and the `listed` configurations, and then
  /// searches within the options' limits. With none, it proposes only the listed ones. The references must outlive it.
  ProposalSource(const Space& space, const RunResults& results, const ConfigurationSet& set, const RunOptions& options,
                 Strategy* strategy, const std::vector<Parameters>& listed = {}, const Launches& launches = {});

  const ConfigurationSet& set() const { return set_; }
  bool is_search() const { return is_search_; }
  const std::optional<ValueIndices>& default_configuration() const { return default_; }

  /// Whether the configuration is still to be measured, or with `force` to be measured again.
  bool is_missing(const ValueIndices& configuration) const;

  /// How many stored results stand.
  std::size_t kept() const { return kept_; }

  /// Whether new results may come to stand beside stored ones.
  bool adds_to_stored_results() const { return !force_ && (is_search_ ? set_.size() != kept_ : !starts_.empty()); }

  /// The most configurations that it will propose, if that is known.
  std::optional<std::size_t> planned() const { return planned_; }

  /// Tells the strategy the stored results. Call this before the first proposal, once their times are calibrated.
  void resume();

  /// Tells the search how builds are going. Returns whether it may now have something else to propose or to forecast.
  bool hear(const std::vector<BuildState>& builds);

  ProposalQueue& queue() { return queue_; }

 private:
  std::vector<ValueIndices> valid_among(const std::vector<Parameters>& listed) const;

  const RunResults& results_;
  const ConfigurationSet& set_;
  bool is_search_;
  bool force_;
  ProposalQueue queue_;
  std::optional<ValueIndices> default_;
  std::set<ValueIndices> left_out_;
  std::vector<ValueIndices> starts_;
  std::size_t kept_ = 0;
  std::optional<std::size_t> planned_;
};

}  // namespace cltune
