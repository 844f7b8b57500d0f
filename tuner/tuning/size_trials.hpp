#pragma once

#include <optional>
#include <string>

#include "tuning/finals.hpp"

/// A winner that has passed at one size only is served at that size only, so every run tries its finalists at
/// the problems of space/awkward_problem.hpp. db/standing.hpp says what follows from the trials.
///
/// A trial that another tuning has made is not launched again. It is stored with this tuning too, so that deleting or
/// leaving out the other one loses no evidence.
namespace cltune {

/// Makes and stores the trials. The finals' order stands either way. Returns a warning if any trial has failed.
/// With `force`, a stored trial that failed, but not by a wrong output, is made again.
std::optional<std::string> try_awkward_sizes(RunResults& results, Scheduler& scheduler, WinnerCheck& check,
                                             const std::vector<Finalist>& finalists, bool force, bool only_the_winner);

}  // namespace cltune
