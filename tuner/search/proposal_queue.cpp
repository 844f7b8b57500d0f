#include "search/proposal_queue.hpp"

#include <algorithm>
#include <limits>
#include <stdexcept>

namespace cltune {
namespace {

// A strategy that ignores results is asked this far ahead, so that builds can be scheduled early.
constexpr std::size_t free_lookahead = 256;

}  // namespace

void ProposalQueue::start_with(const ValueIndices& configuration) {
  if (std::count(starts_.begin(), starts_.end(), configuration) > 0) return;
  starts_.push_back(configuration);
  strategy_.exclude(configuration);
}

std::vector<ValueIndices> ProposalQueue::top_up(Capacity capacity) {
  std::size_t window = free_lookahead + capacity.configurations - 1;
  if (const auto patience = strategy_.most_pending()) {
    window =
        limits_.timed ? capacity.configurations : std::min(capacity.configurations, *patience + capacity.devices - 1);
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

void ProposalQueue::answer(const ValueIndices& configuration, std::optional<double> objective) {
  ++answered_;
  strategy_.tell(configuration, objective);
}

}  // namespace cltune
