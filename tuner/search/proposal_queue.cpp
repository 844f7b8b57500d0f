#include "search/proposal_queue.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "core/objective.hpp"

namespace cltune {
namespace {

// A strategy that ignores results is asked this far ahead, so that builds can be scheduled early.
constexpr std::size_t free_lookahead = 256;

// Many of the likeliest proposals are built already.
constexpr std::size_t forecast_per_builder = 2;

// A twin costs nothing to measure, so where nearly all are twins, it is better to give one than to go on looking.
constexpr std::size_t most_skipped_in_a_row = 64;
constexpr std::size_t most_recalled_families = 2000;

SearchLimits within(const ConfigurationSet& set, SearchLimits limits) {
  if (set.size() && limits.budget >= set.size()) limits.budget.reset();
  return limits;
}

}  // namespace

ProposalQueue::ProposalQueue(const ConfigurationSet& set, Strategy* strategy, SearchLimits limits,
                             std::vector<bool> is_compiled, const Launches& launches)
    : set_(set),
      strategy_(strategy),
      limits_(within(set, limits)),
      costs_(set.values(), std::move(is_compiled), limits_),
      keys_of_(launches.keys_of) {
  if (strategy != nullptr) strategy->use_costs(costs_);
}

void ProposalQueue::recall(const ValueIndices& configuration, std::optional<double> score) {
  if (++recalled_ <= most_recalled_families && is_choosy()) {
    if (const std::string& key = keys_of(configuration).twin; !key.empty()) settle(families_[key], score);
  }
  if (strategy_ != nullptr) strategy_->tell(configuration, score);
  if (score) score_at_gain_ = std::min(*score, score_at_gain_.value_or(*score));
}

void ProposalQueue::start_with(const ValueIndices& configuration) {
  if (!unanswered_starts_.insert(configuration).second) return;
  starts_.push_back(configuration);
  exclude(configuration);
}

std::size_t ProposalQueue::most_unanswered(Capacity capacity) const {
  const auto patience = most_pending();
  if (!patience) return free_lookahead + capacity.configurations - 1;
  if (capacity.batch > 0 && !limits_.may_end_early()) return capacity.batch;
  if (!limits_.values_time()) return std::min(capacity.configurations, *patience + capacity.devices - 1);
  // A proposal that waits for a builder gets out of date, which costs a short search more than an idle moment does.
  const std::size_t per_device = limits_.may_end_early() ? 1 : 3;
  return std::min(capacity.configurations, capacity.builders + per_device * capacity.devices);
}

const LaunchKeys& ProposalQueue::keys_of(const ValueIndices& configuration) {
  const auto [found, is_new] = keys_.try_emplace(configuration);
  LaunchKeys& keys = found->second;
  if (!is_new) return keys;
  if (keys_of_) keys = keys_of_(configuration);
  if (keys.build.empty()) keys.build = std::to_string(keys_.size());
  Build& build = builds_[keys.build];
  build.users.push_back(configuration);
  if (build.has_ended) costs_.learn_build(configuration, 0, /*has_ended=*/true);
  return keys;
}

void ProposalQueue::settle(Family& family, std::optional<double> score) {
  family.is_answered = true;
  family.score = score;
  for (const auto& twin : std::exchange(family.untold, {})) strategy_->tell(twin, score);
}

bool ProposalQueue::skips(const ValueIndices& configuration) {
  if (!is_choosy() || keys_of(configuration).twin.empty()) return false;
  const auto [found, is_first] = families_.try_emplace(keys_of(configuration).twin);
  Family& family = found->second;
  if (is_first) unanswered_families_.emplace(configuration, &family);
  if (is_first || unanswered_starts_.contains(configuration) || skipped_in_a_row_ == most_skipped_in_a_row) {
    skipped_in_a_row_ = 0;
    return false;
  }
  ++skipped_in_a_row_;
  skipped_twins_.push_back(family.untold.emplace_back(configuration));
  if (family.is_answered) settle(family, family.score);
  return true;
}

void ProposalQueue::add_proposals(std::size_t wanted, std::vector<ValueIndices>& batch) {
  for (; batch.size() < wanted && !starts_.empty(); starts_.pop_front()) {
    if (!skips(starts_.front())) batch.push_back(starts_.front());
  }
  for (bool may_have_more = strategy_ != nullptr; may_have_more && batch.size() < wanted;) {
    const std::size_t count = wanted - batch.size();
    std::vector<ValueIndices> proposed = strategy_->ask(count);
    may_have_more = proposed.size() == count;
    for (auto& configuration : proposed) {
      if (!set_.contains(configuration))
        throw std::logic_error("the strategy proposed a configuration that is not in the set");
      if (!skips(configuration)) batch.push_back(std::move(configuration));
    }
  }
  for (; batch.size() < wanted && !skipped_twins_.empty(); skipped_twins_.pop_front())
    batch.push_back(skipped_twins_.front());
}

std::vector<ValueIndices> ProposalQueue::top_up(Capacity capacity) {
  costs_.set_capacity(capacity);
  const std::size_t window = most_unanswered(capacity);
  const bool has_spare_builders = capacity.may_build_in_vain && !limits_.values_time() && capacity.builders > window;
  spare_builders_ = has_spare_builders ? capacity.builders - window : 0;
  std::size_t room = window - std::min(window, unanswered_.size() - set_aside_.size());
  // A start must be measured, so nothing may take its place in the budget.
  const bool may_go_beyond = unanswered_starts_.empty() && answered_ != limits_.budget;
  if (limits_.budget && !(may_go_beyond && has_spare_builders)) {
    const std::uint64_t spent = given() - (may_go_beyond ? set_aside_.size() : 0);
    room = std::min<std::uint64_t>(room, *limits_.budget - std::min(*limits_.budget, spent));
  }
  std::vector<ValueIndices> batch;
  add_proposals(room, batch);
  unanswered_.insert(batch.begin(), batch.end());
  has_given_all_ |= !most_pending() && (batch.size() < room || given() == limits_.budget);
  return batch;
}

// A build cannot be taken back, so only as many begin as leave a builder free for each proposal.
std::vector<ValueIndices> ProposalQueue::likely_builds() {
  std::set<std::string> begun = under_way_;
  for (const auto& configuration : unanswered_) {
    if (!set_aside_.contains(configuration)) begun.erase(keys_of(configuration).build);
  }
  std::vector<ValueIndices> likely;
  for (auto& configuration : strategy_->forecast(forecast_per_builder * spare_builders_)) {
    if (begun.size() >= spare_builders_) break;
    const std::string& key = keys_of(configuration).build;
    if (!builds_.at(key).has_ended && !under_way_.contains(key) && begun.insert(key).second)
      likely.push_back(std::move(configuration));
  }
  return likely;
}

std::vector<ValueIndices> ProposalQueue::forecast() {
  const Capacity capacity = costs_.capacity();
  if (!awaits_results() || !capacity.may_build_in_vain) return {};
  if (spare_builders_ > 0 && strategy_ != nullptr) return likely_builds();
  const bool measures_all_given = has_given_all_ && !limits_.timed && !limits_.auto_stop;
  // The order is renewed as the predictions improve.
  const bool is_due = answered_ - ordered_at_ >= std::max(capacity.builders, unanswered_.size() / 8);
  if (!measures_all_given || !is_due || capacity.builders < 2) return {};
  ordered_at_ = answered_;
  return costs_.slow_builds_first(unanswered_);
}

void ProposalQueue::answer(const ValueIndices& configuration, std::optional<double> score, std::optional<Cost> cost,
                           const Resources& resources) {
  ++answered_;
  set_aside_.erase(configuration);
  unanswered_.erase(configuration);
  unanswered_starts_.erase(configuration);
  if (cost) costs_.learn(configuration, *cost);
  if (strategy_ != nullptr) {
    strategy_->tell_resources(configuration, resources);
    strategy_->tell(configuration, score);
  }
  if (const auto first = unanswered_families_.extract(configuration)) settle(*first.mapped(), score);
  if (score && (!score_at_gain_ || times_worse(*score_at_gain_, *score) >= 1 + least_gain)) {
    score_at_gain_ = score;
    gained_at_ = answered_;
  }
}

bool ProposalQueue::hear(const BuildNews& news) {
  const auto found = builds_.find(news.build);
  if (!is_choosy() || found == builds_.end()) return false;
  found->second.has_ended |= news.has_ended;
  if (news.has_ended) {
    under_way_.erase(news.build);
  } else {
    under_way_.insert(news.build);
  }
  const bool is_outlying = !news.has_ended && news.ms >= costs_.outlying_ms();
  bool has_room = false;
  for (const auto& configuration : found->second.users) {
    costs_.learn_build(configuration, news.ms, news.has_ended);
    if (news.has_ended) strategy_->tell_resources(configuration, news.resources);
    if (is_outlying && unanswered_.contains(configuration)) has_room |= set_aside_.insert(configuration).second;
  }
  return has_room || (news.has_ended && spare_builders_ > 0);
}

bool ProposalQueue::has_settled() const {
  const std::size_t patience = has_a_best() ? std::max(least_patience, gained_at_ / 2) : patience_without_a_best;
  return limits_.auto_stop && results_without_gain() >= patience;
}

SearchEnd ProposalQueue::end() const {
  if (has_settled()) return SearchEnd::auto_stop;
  if (awaits_results()) return SearchEnd::time;
  return answered_ == limits_.budget && answered_ + recalled_ != set_.size() ? SearchEnd::budget : SearchEnd::complete;
}

}  // namespace cltune
