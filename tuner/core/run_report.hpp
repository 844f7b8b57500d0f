#pragma once

#include <cltune/tuning_types.hpp>

#include "core/advice.hpp"
#include "core/ceilings.hpp"
#include "core/race_check.hpp"
#include "core/resources.hpp"

namespace cltune {

/// A Report, with what only cltune's own front ends show.
struct RunReport : Report {
  RaceCheck race_check;  ///< Of the winner. Its detail is empty if no check was wanted.
  Resources resources;   ///< Of the winner.
  std::optional<CeilingShare> ceiling;
  std::vector<Advice> advice;
  Parameters next_values;                     ///< What RunOptions::widens would add to each list now.
  std::map<std::string, Json> widened_lists;  ///< What it has made of them, as a space spells that.
};

}  // namespace cltune
