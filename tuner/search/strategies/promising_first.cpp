#include <algorithm>

#include "search/costs.hpp"
#include "search/strategy.hpp"

namespace cltune {
namespace {

constexpr std::size_t most_led_by_model = 300;
constexpr double least_ms_worth_a_model = 4000;

// Slow results need fewer samples and checks once a good time is known, so even a quick run gains by a few scattered
// results before the lists' order, which tends to run from slow to fast.
constexpr std::size_t least_led_by_model = 5;

// Gives the whole set: first the model's choices, so that an interrupted run already has a good result, and then the
// rest in the order of the lists, which keeps together what shares a build or buffers, and can be built far ahead.
class PromisingFirst final : public Strategy {
 public:
  PromisingFirst(const ConfigurationSet& set, std::uint64_t seed, const std::vector<Prior>& priors,
                 const Launches& launches)
      : size_(set.size().value_or(0)),
        model_(strategy_named("model").make(set, seed, priors, launches)),
        listed_(set.size() ? strategy_named("exhaustive").make(set, seed, {}) : nullptr) {}

  std::vector<ValueIndices> ask(std::size_t count) override {
    if (!model_) return listed_->ask(count);
    std::vector<ValueIndices> batch = model_->ask(count);
    asked_ += batch.size();
    for (std::size_t k = 0; listed_ && k < batch.size(); ++k) listed_->exclude(batch[k]);
    end_model_if_done();
    return batch;
  }

  void exclude(const ValueIndices& configuration) override {
    if (model_) model_->exclude(configuration);
    if (listed_) listed_->exclude(configuration);
  }

  void tell(const ValueIndices& configuration, std::optional<double> objective) override {
    if (model_) model_->tell(configuration, objective);
    if (listed_) listed_->exclude(configuration);
    correct_ += objective ? 1 : 0;
    end_model_if_done();
  }

  void tell_resources(const ValueIndices& configuration, const Resources& resources) override {
    if (model_) model_->tell_resources(configuration, resources);
  }

  void use_costs(Costs& costs) override {
    if (costs.limits().values_time()) costs_ = &costs;
    model_->use_costs(costs);
  }

  std::optional<std::size_t> most_pending() const override { return model_ ? model_->most_pending() : std::nullopt; }

 private:
  void end_model_if_done() {
    if (!listed_ || asked_ < least_led_by_model) return;
    // Failures can be quick in a run that is not.
    const auto each_ms = costs_ != nullptr && correct_ >= 3 ? costs_->mean_ms() : std::nullopt;
    const bool is_quick = each_ms && *each_ms * static_cast<double>(size_) < least_ms_worth_a_model;
    if (is_quick || asked_ >= std::min<std::uint64_t>(size_ / 2, most_led_by_model)) model_.reset();
  }

  std::uint64_t size_;
  std::unique_ptr<Strategy> model_;   // Null once the lists' order has taken over.
  std::unique_ptr<Strategy> listed_;  // Null if the set is too large to list.
  Costs* costs_ = nullptr;
  std::size_t asked_ = 0;
  std::size_t correct_ = 0;
};

}  // namespace

extern const StrategyKind promising_first_strategy{"promising_first", /*learns=*/true, construct<PromisingFirst>};

}  // namespace cltune
