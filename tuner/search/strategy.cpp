#include "search/strategy.hpp"

#include <algorithm>

#include <cltune/error.hpp>

#include "base/text.hpp"
#include "search/evolution.hpp"
#include "search/explorer.hpp"
#include "search/model_search.hpp"

namespace cltune {
namespace {

constexpr std::size_t most_sampled_at_once = 8;

// Goes through the set as it is listed, or at random.
class FixedOrder final : public Strategy {
 public:
  FixedOrder(const ConfigurationSet& set, std::uint64_t seed, bool shuffled)
      : explorer_(set, seed), shuffled_(shuffled) {
    if (!shuffled) require_listed(set);
  }

  std::vector<Configuration> ask(std::size_t count) override {
    // A set that is not listed can be slow to sample, and the first measurement should not wait for many.
    if (!explorer_.set().size()) count = std::min(count, most_sampled_at_once);
    return batch_of(count, [this] { return shuffled_ ? explorer_.take_any() : take_next(); });
  }

  void exclude(const Configuration& configuration) override { explorer_.take(configuration); }
  void tell(const Configuration& configuration, std::optional<double> /*time_ms*/) override { exclude(configuration); }

 private:
  std::optional<Configuration> take_next() {
    while (next_ < explorer_.set().size()) {
      Configuration configuration = explorer_.set().at(next_++);
      if (explorer_.take(configuration)) return configuration;
    }
    return std::nullopt;
  }

  Explorer explorer_;
  bool shuffled_;
  std::uint64_t next_ = 0;
};

}  // namespace

std::optional<StrategyKind> named_strategy(const std::string& name) {
  const auto kind = parse_keyword<StrategyKind>(name);
  if (!kind && !name.empty())
    throw InputError("--strategy: " + unknown_word("strategy", name, all_keywords<StrategyKind>()));
  return kind;
}

void check_budget(std::optional<std::uint64_t> budget) {
  if (budget == 0) throw InputError("--budget: give 1 or more configurations");
}

StrategyKind default_strategy(std::optional<std::uint64_t> size, std::optional<std::uint64_t> budget) {
  return size && budget.value_or(*size) >= *size ? StrategyKind::exhaustive : StrategyKind::model;
}

void require_listed(const ConfigurationSet& set) {
  if (!set.size()) throw InputError("--strategy exhaustive: the space is too large to list; choose another, or none");
}

std::unique_ptr<Strategy> make_strategy(StrategyKind kind, const ConfigurationSet& set, std::uint64_t seed,
                                        const std::vector<Prior>& priors) {
  if (kind == StrategyKind::model) return make_model_search(set, seed, priors);
  if (kind == StrategyKind::evolutionary) return make_evolution(set, seed, priors);
  return std::make_unique<FixedOrder>(set, seed, kind == StrategyKind::random);
}

}  // namespace cltune
