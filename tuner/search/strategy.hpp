#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "base/keywords.hpp"
#include "search/prior.hpp"
#include "space/configuration_set.hpp"

namespace cltune {

enum class StrategyKind : std::uint8_t { exhaustive, random, model, evolutionary };

template <>
struct Keywords<StrategyKind> {
  static constexpr std::array names{"exhaustive", "random", "model", "evolutionary"};
};

/// Chooses what to measure next.
class Strategy {
 public:
  virtual ~Strategy() = default;

  /// Up to `count` configurations that it has neither given nor been told of. None once the set is spent.
  virtual std::vector<Configuration> ask(std::size_t count) = 0;

  /// Keeps it from giving a configuration that is being measured for another reason.
  virtual void exclude(const Configuration& configuration) = 0;

  /// A configuration's time, or nothing for a failure. Results come in any order, also ones that it never asked for.
  virtual void tell(const Configuration& configuration, std::optional<double> time_ms) = 0;

  /// How many configurations it can have unanswered now and still choose well. Nothing if results do not steer it.
  virtual std::optional<std::size_t> patience() const { return std::nullopt; }
};

/// The strategy with that name, or nothing for "". Throws InputError for an unknown one.
std::optional<StrategyKind> named_strategy(const std::string& name);

/// Throws InputError for a budget that allows nothing.
void check_budget(std::optional<std::uint64_t> budget);

/// The strategy for a run that names none: exhaustive if `budget` covers a set of that `size`, else the model.
StrategyKind default_strategy(std::optional<std::uint64_t> size, std::optional<std::uint64_t> budget);

/// Whether a set of that `size` is too large to be searched with no budget and no time limit.
constexpr bool needs_a_limit(std::optional<std::uint64_t> size, std::optional<StrategyKind> named) {
  return (!size || *size > 5000) && named != StrategyKind::exhaustive;
}

/// Whether results and priors steer it.
constexpr bool learns(StrategyKind kind) { return kind == StrategyKind::model || kind == StrategyKind::evolutionary; }

/// Throws InputError if the set is too large for an exhaustive search.
void require_listed(const ConfigurationSet& set);

/// `set` must outlive the strategy. Throws as require_listed does for an exhaustive search.
std::unique_ptr<Strategy> make_strategy(StrategyKind kind, const ConfigurationSet& set, std::uint64_t seed,
                                        const std::vector<Prior>& priors = {});

}  // namespace cltune
