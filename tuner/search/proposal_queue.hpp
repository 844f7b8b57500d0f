#pragma once

#include <deque>
#include <map>
#include <set>

#include <cltune/tuning_types.hpp>

#include "core/job.hpp"
#include "core/values.hpp"
#include "search/costs.hpp"
#include "search/strategy.hpp"

namespace cltune {

template <>
struct Keywords<SearchEnd> {
  static constexpr std::array names{"complete", "budget", "time", "auto_stop", "suspect_check", "interrupted"};
};

/// The state of a build, which may be one that no proposal needs yet.
struct BuildNews {
  std::string build;  ///< As in LaunchKeys.
  double ms = 0;      ///< Its time so far.
  bool has_ended = false;
  Resources resources;
};

/// Decides how far ahead of the results a strategy is asked, and when it has been asked enough. Real runs and
/// simulations both go through it.
///
/// A search that adapts and may end early is kept from waiting for what is unlikely to pay:
///  - The twin of an earlier proposal is skipped, and the strategy is told the score of the first. Skipped twins are
///    given only once nothing else is left.
///  - A proposal whose build takes far longer than most is set aside: another takes its place. The build goes on, and
///    its result counts like any other if it comes before the search ends.
class ProposalQueue {
 public:
  /// `set` and `strategy` must outlive the queue. Without a strategy, it gives only what start_with() queued.
  /// `is_compiled` is as for Costs; if it is empty, no builds are shared.
  ProposalQueue(const ConfigurationSet& set, Strategy* strategy, SearchLimits limits,
                std::vector<bool> is_compiled = {}, const Launches& launches = {});

  /// Takes a result that an earlier run stored.
  void recall(const ValueIndices& configuration, std::optional<double> score);

  /// Keeps the strategy from proposing a configuration.
  void exclude(const ValueIndices& configuration) {
    if (strategy_ != nullptr) strategy_->exclude(configuration);
  }

  /// Queues a configuration ahead of the strategy's own proposals. A configuration that is already queued is ignored.
  void start_with(const ValueIndices& configuration);

  /// The configurations to start now: at least enough to keep every device busy, whatever the strategy's
  /// most_pending(). If builders are to spare, it goes beyond the budget, so that the last results need not wait for a
  /// slow build.
  std::vector<ValueIndices> top_up(Capacity capacity);

  /// What to build next, if the order of the proposals does not say it. While the strategy adapts, these are its likely
  /// proposals, for builders that would be idle. Once all that will be measured is given, they are the slow builds
  /// among it, so that the run does not end with one builder at work.
  std::vector<ValueIndices> forecast();

  /// Takes the result of a configuration that top_up returned.
  void answer(const ValueIndices& configuration, std::optional<double> score, std::optional<Cost> cost,
              const Resources& resources = {});

  /// Takes news of a build. Returns whether top_up() or forecast() may now give something else.
  bool hear(const BuildNews& news);

  /// The configuration's keys. From now on, news of its build is taken for it. If the launches give no key for its
  /// build, it gets one of its own.
  const LaunchKeys& keys_of(const ValueIndices& configuration);

  /// Whether top_up is known to have returned its last configuration.
  bool has_given_all() const { return has_given_all_; }

  /// Whether a result is still to come that the budget allows.
  bool awaits_results() const { return !unanswered_.empty() && answered_ != limits_.budget; }

  /// Whether the limits ask for an automatic stop, and so many results have brought no gain that more are unlikely to.
  bool has_settled() const;

  /// The number of results since the last that gained at least `least_gain` on the best.
  std::size_t results_without_gain() const { return answered_ - gained_at_; }
  static constexpr double least_gain = 0.01;
  static constexpr std::size_t least_patience = 120;
  static constexpr std::size_t patience_without_a_best = 1000;

  /// Whether any result, new or recalled, is correct.
  bool has_a_best() const { return score_at_gain_.has_value(); }

  /// Why a search has ended that was not interrupted.
  SearchEnd end() const;

  Costs& costs() { return costs_; }

  std::size_t answered() const { return answered_; }

 private:
  /// Twins, the first of which has been given or recalled.
  struct Family {
    bool is_answered = false;
    std::optional<double> score;
    std::vector<ValueIndices> untold;  ///< Skipped twins that wait for the score.
  };

  struct Build {
    std::vector<ValueIndices> users;
    bool has_ended = false;
  };

  bool is_choosy() const { return most_pending() && limits_.may_end_early(); }
  void settle(Family& family, std::optional<double> score);
  std::vector<ValueIndices> likely_builds();
  bool skips(const ValueIndices& configuration);
  void add_proposals(std::size_t wanted, std::vector<ValueIndices>& batch);
  std::size_t given() const { return answered_ + unanswered_.size(); }
  std::optional<std::size_t> most_pending() const {
    return strategy_ != nullptr ? strategy_->most_pending() : std::nullopt;
  }
  std::size_t most_unanswered(Capacity capacity) const;

  const ConfigurationSet& set_;
  Strategy* strategy_;
  SearchLimits limits_;
  Costs costs_;
  std::function<LaunchKeys(const ValueIndices&)> keys_of_;
  std::unordered_map<ValueIndices, LaunchKeys, ValueIndicesHash> keys_;
  std::unordered_map<std::string, Build> builds_;
  std::set<std::string> under_way_;  ///< The keys of builds.
  std::unordered_map<std::string, Family> families_;
  std::map<ValueIndices, Family*> unanswered_families_;  ///< By their first configurations.
  std::deque<ValueIndices> skipped_twins_;
  std::size_t skipped_in_a_row_ = 0;
  std::set<ValueIndices> set_aside_;  ///< They are unanswered too.
  std::deque<ValueIndices> starts_;   ///< Those that are not yet given.
  std::set<ValueIndices> unanswered_starts_;
  std::set<ValueIndices> unanswered_;
  std::size_t spare_builders_ = 0;
  bool has_given_all_ = false;
  std::size_t ordered_at_ = 0;  ///< The number of answers when the builds were last ordered.
  std::size_t recalled_ = 0;
  std::size_t answered_ = 0;
  std::size_t gained_at_ = 0;
  std::optional<double> score_at_gain_;
};

}  // namespace cltune
