#include "search/explorer.hpp"
#include "search/strategy.hpp"

namespace cltune {
namespace {

// Goes through the set in a random order.
class RandomOrder final : public Strategy {
 public:
  RandomOrder(const ConfigurationSet& set, std::uint64_t seed, const std::vector<Prior>& /*priors*/)
      : explorer_(set, seed) {}

  std::vector<ValueIndices> ask(std::size_t count) override {
    // A set that is not listed can be slow to sample, and the first measurement should not wait for many samples.
    constexpr std::size_t most_sampled_at_once = 8;
    if (!explorer_.set().size()) count = std::min(count, most_sampled_at_once);
    return batch_of(count, [this] { return explorer_.take_any(); });
  }

  void exclude(const ValueIndices& configuration) override { explorer_.take(configuration); }

 private:
  Explorer explorer_;
};

}  // namespace

extern const StrategyKind random_strategy{"random", /*learns=*/false, construct<RandomOrder>};

}  // namespace cltune
