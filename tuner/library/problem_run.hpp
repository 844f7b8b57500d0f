#pragma once

#include <functional>
#include <memory>

#include <cltune/tuner.hpp>

#include "base/time_sheet.hpp"
#include "space/space.hpp"
#include "tuning/evaluator.hpp"

namespace cltune {

/// One device model, and how to measure on it.
struct Target {
  DeviceInfo device;
  std::size_t count = 1;  ///< Of identical devices.
  TimeSheet* sheet = nullptr;
  std::function<std::unique_ptr<Evaluator>(Parameters baseline)> make_evaluator;
};

/// Checks one problem, chooses a strategy, and tunes it into the database. Fills in the parts of the report that come
/// from measuring. Throws Interrupted if it is cancelled before it measures.
Report run_problem(const Space& space, const Problem& problem, const TunerOptions& options, const Target& target);

}  // namespace cltune
