#include "search/model/candidate_pool.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace cltune {
namespace {

// Each new candidate costs more to score as results accumulate, while the promising ones change less.
constexpr std::size_t replaced_at_first = 32;
constexpr std::size_t replaced_later = 12;
constexpr std::size_t first_renewals = 100;
constexpr std::size_t varied_candidates = 16;

// A set that is too large to list can take milliseconds to sample, so its pool grows mostly by mutation.
constexpr std::size_t first_samples_if_unlisted = 16;
constexpr std::size_t samples_per_renewal = 4;

// The surrogate never sees a score where configurations fail, so it stays hopeful there. The chance of success is
// raised to this power to outweigh that.
constexpr float caution = 5;

// The `count` slots with the highest values, or with the lowest, from the most extreme.
template <class Order>
std::vector<std::size_t> first_slots(const std::vector<float>& values, std::size_t count, Order order) {
  std::vector<std::size_t> slots(values.size());
  std::iota(slots.begin(), slots.end(), 0);
  count = std::min(count, slots.size());
  std::ranges::partial_sort(slots, slots.begin() + static_cast<std::ptrdiff_t>(count), order,
                            [&](std::size_t slot) { return std::pair(values[slot], slot); });
  slots.resize(count);
  return slots;
}

}  // namespace

std::optional<ValueIndices> CandidatePool::most_promising(const std::vector<Observation>& leaders) {
  if (candidates_.empty()) fill();
  if (candidates_.empty()) return std::nullopt;
  if (!holds_whole_set()) renew(leaders);
  const std::vector<float> all = expected_improvements();
  const auto best = static_cast<std::size_t>(std::ranges::max_element(all) - all.begin());
  return open_[best] ? std::optional(candidates_[best]) : std::nullopt;
}

std::optional<ValueIndices> CandidatePool::best_of_a_draw(std::size_t count) {
  if (candidates_.empty()) fill();
  if (candidates_.empty()) return std::nullopt;
  const std::vector<float> all = expected_improvements();
  std::size_t best = explorer_.random().below(all.size());
  for (std::size_t k = 1; k < count; ++k) {
    const std::size_t other = explorer_.random().below(all.size());
    if (all[other] > all[best]) best = other;
  }
  return open_[best] ? std::optional(candidates_[best]) : std::nullopt;
}

std::vector<ValueIndices> CandidatePool::runners_up(std::size_t count) {
  if (candidates_.empty()) fill();
  std::vector<ValueIndices> best;
  if (candidates_.empty()) return best;
  for (const std::size_t slot : first_slots(expected_improvements(), count, std::greater())) {
    if (open_[slot]) best.push_back(candidates_[slot]);
  }
  return best;
}

void CandidatePool::remove(const ValueIndices& configuration) {
  const auto found = slots_.find(configuration);
  if (found == slots_.end()) return;
  open_[found->second] = false;
  slots_.erase(found);
}

void CandidatePool::place_again(const ValueIndices& configuration) {
  if (const auto found = slots_.find(configuration); found != slots_.end())
    surrogate_.place({found->second}, {configuration});
}

// What a candidate's expected improvement is multiplied by.
float CandidatePool::weight_of(std::size_t slot) {
  if (!fits_[slot]) return 0;
  const double price = costs_ != nullptr ? costs_->price(candidates_[slot]) : 1;
  return std::pow(failures_.chance_of_success(candidates_[slot]), caution) / static_cast<float>(price);
}

std::vector<float> CandidatePool::expected_improvements() {
  std::vector<float> all = surrogate_.expected_improvements();
  const bool has_new_prices = costs_ != nullptr && std::exchange(prices_as_of_, costs_->changes()) != costs_->changes();
  if (failures_.update() || has_new_prices) std::ranges::fill(weights_, std::nullopt);
  for (std::size_t k = 0; k < all.size(); ++k) {
    if (open_[k] && !weights_[k]) weights_[k] = weight_of(k);
    all[k] *= weights_[k].value_or(0);
    // The second test also catches a NaN, which would break every sort.
    all[k] = open_[k] && all[k] >= 0 ? all[k] : -1;
  }
  return all;
}

void CandidatePool::admit(Refill& refill, const ValueIndices& candidate) {
  if (refill.full() || slots_.contains(candidate) || !explorer_.is_free(candidate)) return;
  const std::size_t slot = refill.slots[refill.admitted.size()];
  candidates_.resize(std::max(candidates_.size(), slot + 1));
  open_.resize(candidates_.size());
  fits_.resize(candidates_.size());
  weights_.resize(candidates_.size());
  if (open_[slot]) slots_.erase(candidates_[slot]);
  candidates_[slot] = candidate;
  open_[slot] = true;
  fits_[slot] = !shape_of_ || shape_of_(candidate).fits;
  weights_[slot].reset();
  slots_.emplace(candidate, slot);
  refill.admitted.push_back(candidate);
}

void CandidatePool::close(Refill& refill) {
  refill.slots.resize(refill.admitted.size());
  surrogate_.place(refill.slots, refill.admitted);
}

void CandidatePool::fill() {
  const ConfigurationSet& set = explorer_.set();
  Refill refill{std::vector<std::size_t>(capacity)};
  std::iota(refill.slots.begin(), refill.slots.end(), 0);
  for (const auto& prior_model : surrogate_.prior_models()) {
    for (const auto& configuration : prior_model.fastest()) admit(refill, configuration);
  }
  const std::uint64_t draws = std::min<std::uint64_t>(set.size().value_or(first_samples_if_unlisted), capacity);
  for (std::size_t k = 0; k < draws && !refill.full(); ++k) {
    const auto candidate = holds_whole_set() ? set.at(k) : set.sample(explorer_.random());
    if (!candidate) break;
    admit(refill, *candidate);
  }
  close(refill);
}

void CandidatePool::renew(const std::vector<Observation>& leaders) {
  const std::vector<float> all = expected_improvements();
  const std::vector<std::size_t> order = first_slots(all, varied_candidates, std::greater());
  const std::size_t replaced = ++renewals_ <= first_renewals ? replaced_at_first : replaced_later;
  Refill refill;
  for (std::size_t slot = all.size(); slot < capacity && refill.slots.size() < replaced; ++slot)
    refill.slots.push_back(slot);
  for (const std::size_t slot : first_slots(all, replaced - refill.slots.size(), std::less()))
    refill.slots.push_back(slot);

  Random& random = explorer_.random();
  for (std::size_t k = 0; k < (explorer_.set().size() ? samples_per_renewal : 1); ++k) {
    if (const auto sampled = explorer_.set().sample(random)) admit(refill, *sampled);
  }
  ValueIndices candidate;
  for (std::size_t tries = 0; tries < 4 * replaced && !refill.full(); ++tries) {
    candidate = !leaders.empty() && random.below(2) == 0 ? leaders[explorer_.near_the_top(leaders.size())].configuration
                                                         : candidates_[order[explorer_.near_the_top(order.size())]];
    explorer_.mutate(candidate);
    admit(refill, candidate);
  }
  close(refill);
}

}  // namespace cltune
