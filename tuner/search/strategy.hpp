#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/configuration_set.hpp"
#include "core/resources.hpp"
#include "search/launches.hpp"
#include "search/prior.hpp"

namespace cltune {

class Costs;

/// What may end a search before it has measured everything.
struct SearchLimits {
  std::optional<std::uint64_t> budget;  ///< The most configurations to measure.
  bool timed = false;
  bool auto_stop = false;

  bool may_end_early() const { return budget || timed || auto_stop; }

  /// If true, cheap configurations come first, and keeping workers busy matters more than waiting for results.
  bool values_time() const { return timed || !budget; }
};

/// Chooses what to measure next.
class Strategy {
 public:
  virtual ~Strategy() = default;

  /// Proposes up to `count` configurations of the set, which were not proposed, excluded or told before. Empty once
  /// none are left.
  virtual std::vector<ValueIndices> ask(std::size_t count) = 0;

  /// Up to `count` configurations that ask() is likely to give soon, the likeliest first. Idle builders build them.
  virtual std::vector<ValueIndices> forecast(std::size_t /*count*/) { return {}; }

  /// Keeps the strategy from proposing a configuration that is being measured for another reason.
  virtual void exclude(const ValueIndices& configuration) = 0;

  /// Reports a configuration's objective: the result's score, which is usually its time, or nothing for a failure.
  /// Results come in any order, and may be for configurations that the strategy never proposed. A strategy that ignores
  /// results need not override this.
  virtual void tell(const ValueIndices& configuration, std::optional<double> /*objective*/) { exclude(configuration); }

  /// Reports what the driver says of a configuration that has been built, whether or not it was proposed.
  virtual void tell_resources(const ValueIndices& /*configuration*/, const Resources& /*resources*/) {}

  /// Offers the prices of configurations. `costs` outlives the last call of ask().
  virtual void use_costs(Costs& /*costs*/) {}

  /// How many proposals may await results before the strategy's choices suffer. Nothing if it ignores results.
  virtual std::optional<std::size_t> most_pending() const { return std::nullopt; }
};

/// A kind of strategy. To add one, write strategies/NAME.cpp with `extern const StrategyKind NAME_strategy = {...}`;
/// the build finds the file. strategies/random.cpp is the shortest example.
struct StrategyKind {
  const char* name;
  bool learns;  ///< Whether it uses priors: results from other devices, sizes or revisions.
  std::unique_ptr<Strategy> (*construct)(const ConfigurationSet&, std::uint64_t, const std::vector<Prior>&,
                                         const Launches&);

  /// `set` must outlive the strategy.
  std::unique_ptr<Strategy> make(const ConfigurationSet& set, std::uint64_t seed, const std::vector<Prior>& priors,
                                 const Launches& launches = {}) const {
    return construct(set, seed, priors, launches);
  }
};

/// Makes a strategy whose constructor takes these arguments, with or without the launches.
template <class Kind>
std::unique_ptr<Strategy> construct(const ConfigurationSet& set, std::uint64_t seed, const std::vector<Prior>& priors,
                                    const Launches& launches) {
  if constexpr (requires { Kind(set, seed, priors, launches); }) {
    return std::make_unique<Kind>(set, seed, priors, launches);
  } else {
    return std::make_unique<Kind>(set, seed, priors);
  }
}

std::vector<std::string> strategy_names();

/// Throws InputError for an unknown name.
const StrategyKind& strategy_named(const std::string& name);

/// The strategy `name`, or if that is empty the default: the model if `limits` may end the search early, and otherwise
/// one that gives the whole set. Throws InputError for an exhaustive search of a set that is too large to list.
const StrategyKind& choose_strategy(const std::string& name, const ConfigurationSet& set, const SearchLimits& limits);

/// Throws InputError for an unknown strategy, or a budget that allows nothing.
void check_search_options(const std::string& strategy, std::optional<std::uint64_t> budget,
                          std::optional<std::chrono::duration<double>> time);

/// Whether a set is too large for the strategy `name` to search, and `limits` holds none.
bool needs_a_limit(const ConfigurationSet& set, const std::string& name, const SearchLimits& limits);

}  // namespace cltune
