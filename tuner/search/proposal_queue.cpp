#include "search/proposal_queue.hpp"

#include <algorithm>
#include <limits>
#include <stdexcept>

#include "core/objective.hpp"

namespace cltune {
namespace {

// A strategy that ignores results is asked this far ahead, so that builds can be scheduled early.
constexpr std::size_t free_lookahead = 256;

}  // namespace

ProposalQueue::ProposalQueue(const ConfigurationSet& set, Strategy& strategy, SearchLimits limits,
                             std::vector<bool> is_compiled)
    : set_(set), strategy_(strategy), limits_(limits), costs_(set.values(), std::move(is_compiled)) {
  if (set.size() && limits.budget >= set.size()) limits_.budget.reset();
  if (limits_.values_time()) strategy.use_costs(costs_);
}

void ProposalQueue::recall(const ValueIndices& configuration, std::optional<double> objective) {
  ++recalled_;
  strategy_.tell(configuration, objective);
  if (objective) objective_at_gain_ = std::min(*objective, objective_at_gain_.value_or(*objective));
}

void ProposalQueue::start_with(const ValueIndices& configuration) {
  if (std::count(starts_.begin(), starts_.end(), configuration) > 0) return;
  starts_.push_back(configuration);
  strategy_.exclude(configuration);
}

std::vector<ValueIndices> ProposalQueue::top_up(Capacity capacity) {
  costs_.set_capacity(capacity);
  std::size_t window = free_lookahead + capacity.configurations - 1;
  if (const auto patience = strategy_.most_pending()) {
    window = limits_.values_time() ? capacity.configurations
                                   : std::min(capacity.configurations, *patience + capacity.devices - 1);
  }
  const std::uint64_t left = limits_.budget.value_or(std::numeric_limits<std::uint64_t>::max()) - given_;
  std::size_t room = std::min<std::uint64_t>(window - std::min(window, unanswered()), left);
  std::vector<ValueIndices> batch;
  for (; room > 0 && !starts_.empty(); --room, starts_.pop_front()) batch.push_back(starts_.front());
  if (room > 0) {
    for (auto& configuration : strategy_.ask(room)) {
      if (!set_.contains(configuration))
        throw std::logic_error("the strategy proposed a configuration that is not in the set");
      batch.push_back(std::move(configuration));
    }
  }
  given_ += batch.size();
  return batch;
}

void ProposalQueue::answer(const ValueIndices& configuration, std::optional<double> objective,
                           std::optional<Cost> cost) {
  ++answered_;
  if (cost) costs_.learn(configuration, *cost);
  strategy_.tell(configuration, objective);
  if (objective && (!objective_at_gain_ || times_worse(*objective_at_gain_, *objective) >= 1 + least_gain)) {
    objective_at_gain_ = objective;
    gained_at_ = answered_;
  }
}

bool ProposalQueue::has_settled() const {
  return limits_.auto_stop && results_without_gain() >= std::max(least_patience, gained_at_ / 2);
}

SearchEnd ProposalQueue::end() const {
  if (has_settled()) return SearchEnd::auto_stop;
  if (unanswered() > 0) return SearchEnd::time;
  return given_ == limits_.budget && given_ + recalled_ != set_.size() ? SearchEnd::budget : SearchEnd::complete;
}

}  // namespace cltune
