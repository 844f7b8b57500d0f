#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "base/keywords.hpp"
#include "space/enumeration.hpp"

namespace cltune {

enum class StrategyKind : std::uint8_t { exhaustive, random };

template <>
struct Keywords<StrategyKind> {
  static constexpr std::array names{"exhaustive", "random"};
};

/// Chooses what to measure next.
class Strategy {
 public:
  virtual ~Strategy() = default;

  /// Up to `count` valid configurations that it has neither given nor been told of. None once the space is spent.
  virtual std::vector<Configuration> ask(std::size_t count) = 0;

  /// Keeps it from giving a configuration that is being measured for another reason.
  virtual void exclude(const Configuration& configuration) = 0;

  /// A configuration's time, or nothing for a failure.
  virtual void tell(const Configuration& configuration, std::optional<double> time_ms) = 0;
};

/// `enumeration` must outlive the strategy. Throws InputError for an exhaustive search of a space too large to list.
std::unique_ptr<Strategy> make_strategy(StrategyKind kind, const Enumeration& enumeration, std::uint64_t seed);

}  // namespace cltune
