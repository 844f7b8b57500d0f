#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "core/configuration_set.hpp"
#include "core/resources.hpp"

/// What a table of results shows about its parameters. It knows neither devices nor words; advice.hpp has those.
namespace cltune {

struct ResultTable {
  struct Row {
    ValueIndices configuration;
    std::optional<double> score;  ///< Absent for a failure.
    Resources resources;
  };

  std::vector<std::vector<Value>> lists;
  std::vector<Row> rows;
  ValueIndices winner;

  /// Whether the constraints allow the winner with another value of one parameter, which its list need not hold.
  std::function<bool(std::size_t parameter, const Value& value)> allows_instead;
};

/// A list at whose end the winner stands, and along which the scores still fall.
struct ListEnd {
  std::size_t parameter = 0;
  Value neighbour;  ///< The value before the end.
  Value next;       ///< The one after it, in the list's own pattern.
  double gain = 1;  ///< How many times worse the best result with the neighbour is.
};

/// On recorded spaces, a longer list gains in over eight cases of ten after a last step of this much.
inline constexpr double promising_gain = 1.15;

/// The ends whose last step has gained at least `least_gain`, the largest gain first.
std::vector<ListEnd> list_ends(const ResultTable& table, double least_gain);

/// The value that follows the last of some ascending or descending numbers. Nothing if it is not above 0, or is no
/// integer among integers.
std::optional<Value> next_in_pattern(const std::vector<Value>& values);

/// A parameter whose values give the same scores, whatever the other parameters are.
struct IdleParameter {
  std::size_t parameter = 0;
  std::size_t comparisons = 0;
  double usual_difference = 0;  ///< The median, as a share.
};

/// Differences up to the share `tolerance` count as none.
std::vector<IdleParameter> idle_parameters(const ResultTable& table, double tolerance);

/// A trait of the resources that the slow results have, and that the winner lacks.
struct Suspicion {
  std::size_t with = 0;
  std::size_t without = 0;
  double factor = 1;                                   ///< Between the two medians.
  const ResultTable::Row* example = nullptr;           ///< The median result with the trait.
  std::optional<std::pair<std::size_t, Value>> cause;  ///< A parameter's value that mostly comes with it.
};

/// `has_trait` gives nothing for resources that do not tell.
std::optional<Suspicion> suspicion_of(const ResultTable& table,
                                      const std::function<std::optional<bool>(const Resources&)>& has_trait);

}  // namespace cltune
