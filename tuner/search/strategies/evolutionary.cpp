#include <algorithm>

#include "search/explorer.hpp"
#include "search/strategy.hpp"

namespace cltune {
namespace {

constexpr std::size_t first_generation = 16;
constexpr std::size_t starts_per_prior = 3;
constexpr std::size_t most_parents = 256;
constexpr std::size_t most_tries = 64;
constexpr double random_share = 0.1;

// A steady-state genetic search, which takes microseconds a step however many results it has seen. Its first generation
// includes each prior's fastest few configurations.
class Evolution final : public Strategy {
 public:
  Evolution(const ConfigurationSet& set, std::uint64_t seed, const std::vector<Prior>& priors) : explorer_(set, seed) {
    for (const auto& prior : priors) {
      for (std::size_t k = 0; k < std::min(starts_per_prior, prior.rows.size()); ++k) {
        if (prior.rows[k].objective) starts_.insert(starts_.begin(), prior.rows[k].configuration);
      }
    }
  }

  std::vector<ValueIndices> ask(std::size_t count) override {
    return batch_of(count, [this] { return take_next(); });
  }

  void exclude(const ValueIndices& configuration) override { explorer_.take(configuration); }

  void tell(const ValueIndices& configuration, std::optional<double> objective) override {
    exclude(configuration);
    ++told_;
    if (objective) keep_among_best(parents_, {configuration, objective}, most_parents);
  }

  std::optional<std::size_t> most_pending() const override { return told_ == 0 ? first_generation : 8 + told_ / 8; }

 private:
  std::optional<ValueIndices> take_next() {
    while (!starts_.empty()) {
      ValueIndices start = std::move(starts_.back());
      starts_.pop_back();
      if (explorer_.is_free(start) && explorer_.take(start)) return start;
    }
    const bool breeds = !parents_.empty() && told_ >= first_generation / 2;
    if (breeds && explorer_.random().fraction() >= random_share) {
      for (std::size_t tries = 0; tries < most_tries; ++tries) {
        ValueIndices child = breed(tries);
        if (explorer_.is_free(child) && explorer_.take(child)) return child;
      }
    }
    return explorer_.take_any();
  }

  // Each failed try widens the choice of parents, so the search moves on once the best results' neighbours are taken.
  ValueIndices breed(std::size_t failed_tries) {
    Random& random = explorer_.random();
    const std::size_t eligible = std::min(parents_.size(), 6 + failed_tries * failed_tries / 8);
    const auto parent = [&]() -> const ValueIndices& {
      return parents_[explorer_.near_the_top(eligible)].configuration;
    };
    ValueIndices child = parent();
    if (random.below(2) == 0) {
      const ValueIndices& other = parent();
      for (std::size_t k = 0; k < child.size(); ++k) child[k] = random.below(2) == 0 ? child[k] : other[k];
      if (!explorer_.is_taken(child)) return child;
    }
    explorer_.mutate(child);
    return child;
  }

  Explorer explorer_;
  std::vector<ValueIndices> starts_;  ///< Taken from the back.
  std::vector<Observation> parents_;  ///< Fastest first.
  std::size_t told_ = 0;
};

}  // namespace

extern const StrategyKind evolutionary_strategy{"evolutionary", /*learns=*/true, construct<Evolution>};

}  // namespace cltune
