#include <algorithm>

#include "search/model/candidate_pool.hpp"
#include "search/strategy.hpp"

namespace cltune {
namespace {

// Without results, the model only knows to spread its choices out and to favour the usual launches and powers of two.
// Its very best choices would be the same corners of the space for every seed, so each is the best of a random draw.
constexpr std::size_t blind_starts = 6;
constexpr std::size_t drawn_for_a_start = 48;

constexpr std::size_t most_leaders = 8;

// After stuck_after results with no new best, one choice in random_if_stuck is random, in case the model is wrong.
constexpr std::size_t stuck_after = 80;
constexpr std::size_t random_if_stuck = 5;

// A choice made while earlier results are pending is less informed, which matters most while results are few.
constexpr std::size_t least_patience = 3;
constexpr std::size_t results_per_patience = 12;

// Asks for the configuration from which a Gaussian process expects the most improvement.
class ModelSearch final : public Strategy {
 public:
  ModelSearch(const ConfigurationSet& set, std::uint64_t seed, const std::vector<Prior>& priors,
              const Launches& launches)
      : explorer_(set, seed),
        surrogate_(set, launches, priors, CandidatePool::capacity, explorer_.random()),
        failures_(set.values()),
        pool_(explorer_, surrogate_, failures_, launches) {}

  std::vector<ValueIndices> ask(std::size_t count) override {
    return batch_of(count, [this] { return take_next(); });
  }

  std::vector<ValueIndices> forecast(std::size_t count) override { return pool_.runners_up(count); }

  void exclude(const ValueIndices& configuration) override {
    explorer_.take(configuration);
    pool_.remove(configuration);
    surrogate_.expect(configuration);
    ++begun_;
  }

  void tell(const ValueIndices& configuration, std::optional<double> objective) override {
    explorer_.take(configuration);
    pool_.remove(configuration);
    surrogate_.learn(configuration, objective);
    failures_.learn(configuration, !objective);
    begun_ = std::max(begun_, ++told_);
    if (objective && (leaders_.empty() || objective < leaders_.front().objective)) improved_at_ = told_;
    if (objective) keep_among_best(leaders_, {configuration, objective}, most_leaders);
  }

  void tell_resources(const ValueIndices& configuration, const Resources& resources) override {
    surrogate_.learn_resources(configuration, resources);
    pool_.place_again(configuration);
  }

  void use_costs(Costs& costs) override { pool_.divide_by(costs); }

  std::optional<std::size_t> most_pending() const override {
    if (surrogate_.prior_models().empty() && begun_ < blind_starts) return blind_starts;
    return least_patience + told_ / results_per_patience;
  }

 private:
  bool is_blind() const { return surrogate_.prior_models().empty() && (begun_ < blind_starts || told_ < 2); }

  std::optional<ValueIndices> take_next() {
    const bool stuck = told_ - improved_at_ >= stuck_after && begun_ % random_if_stuck == 0;
    std::optional<ValueIndices> configuration;
    if (!stuck) configuration = is_blind() ? pool_.best_of_a_draw(drawn_for_a_start) : pool_.most_promising(leaders_);
    if (!configuration) configuration = explorer_.take_any();
    if (configuration) exclude(*configuration);
    return configuration;
  }

  Explorer explorer_;
  Surrogate surrogate_;
  FailureModel failures_;
  CandidatePool pool_;
  std::vector<Observation> leaders_;
  std::size_t begun_ = 0;
  std::size_t told_ = 0;
  std::size_t improved_at_ = 0;
};

}  // namespace

extern const StrategyKind model_strategy{"model", /*learns=*/true, construct<ModelSearch>};

}  // namespace cltune
