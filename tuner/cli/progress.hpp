#pragma once

#include <chrono>

#include <cltune/tuner.hpp>

namespace cltune::cli {

/// Shows a run's progress: a bar on a terminal, and elsewhere a line now and then.
class ProgressDisplay {
 public:
  explicit ProgressDisplay(bool quiet);

  void operator()(const Progress& progress);

 private:
  bool bar_;
  std::chrono::steady_clock::time_point shown_;
};

}  // namespace cltune::cli
