#pragma once

#include <cstddef>
#include <optional>

#include <cltune/types.hpp>

#include "model/outcome.hpp"
#include "search/feed.hpp"

namespace cltune {

/// What measures one space at one problem for the tuning loop. Any call may throw Interrupted.
class Evaluator {
 public:
  struct Screened {
    Parameters parameters;
    Outcome outcome;
  };

  virtual ~Evaluator() = default;

  /// What it takes to keep all its workers busy.
  virtual Width width() const = 0;

  /// Queues a configuration for screening, so that work on it can start early.
  virtual void submit(const Parameters& parameters) = 0;

  /// Screens one queued configuration, not always the oldest: a verified launch, and then as many samples as it
  /// deserves beside `best_ms`.
  virtual Screened next(std::optional<double> best_ms) = 0;

  /// Drops what is still queued. After it, nothing else competes for the machine.
  virtual void end_screening() = 0;

  /// Verifies one launch at `problem`, on the host.
  virtual Outcome verify(const Parameters& parameters, const Problem& problem) = 0;

  /// One more sample of a configuration that was verified.
  virtual Outcome sample(const Parameters& parameters) = 0;
};

}  // namespace cltune
