#pragma once

#include <optional>

#include "cli/arguments.hpp"
#include "runners/job_factory.hpp"
#include "search/recording.hpp"

namespace cltune::cli {

/// The space that `simulate --space` sets beside a table, so that the search sees each row's launch.
class SimulatedSpace {
 public:
  /// Throws InputError if the space cannot be read, or does not have the table's parameters. `recording` and `rows`
  /// must outlive it.
  SimulatedSpace(const Arguments& arguments, const Recording& recording, const std::vector<NamedResult>& rows);
  SimulatedSpace(const SimulatedSpace&) = delete;
  SimulatedSpace& operator=(const SimulatedSpace&) = delete;

  /// They last as long as this object.
  const Launches& launches() const { return launches_; }

 private:
  Space space_;
  std::optional<JobFactory> factory_;
  Launches launches_;
};

}  // namespace cltune::cli
