#include "search/explorer.hpp"
#include "search/strategy.hpp"

namespace cltune {
namespace {

// Goes through the set in the order of its lists.
class ListedOrder final : public Strategy {
 public:
  ListedOrder(const ConfigurationSet& set, std::uint64_t seed, const std::vector<Prior>& /*priors*/)
      : explorer_(set, seed) {}

  std::vector<ValueIndices> ask(std::size_t count) override {
    std::vector<ValueIndices> batch;
    while (batch.size() < count && next_ < explorer_.set().size()) {
      ValueIndices configuration = explorer_.set().at(next_++);
      if (explorer_.take(configuration)) batch.push_back(std::move(configuration));
    }
    return batch;
  }

  void exclude(const ValueIndices& configuration) override { explorer_.take(configuration); }

 private:
  Explorer explorer_;
  std::uint64_t next_ = 0;
};

}  // namespace

extern const StrategyKind exhaustive_strategy{"exhaustive", /*learns=*/false, construct<ListedOrder>};

}  // namespace cltune
