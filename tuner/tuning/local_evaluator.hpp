#pragma once

#include <deque>
#include <map>

#include "tuning/evaluator.hpp"
#include "tuning/work_maker.hpp"

namespace cltune {

/// Measures on one device of this machine, on the caller's thread.
class LocalEvaluator final : public Evaluator {
 public:
  /// `space` and `device` must outlive it. A reference's kernels are built with the macros of `baseline`.
  LocalEvaluator(const Space& space, Problem problem, const LocalDevice& device, Parameters baseline);

  Width width() const override;
  void submit(const Parameters& parameters) override;
  Screened next(std::optional<double> best_ms) override;
  void end_screening() override;
  Outcome verify(const Parameters& parameters, const Problem& problem) override;
  Outcome sample(const Parameters& parameters) override;

 private:
  Outcome run(Task task, const Parameters& parameters, const Problem& problem);

  Problem problem_;
  const LocalDevice& device_;
  WorkMaker maker_;
  Screener screener_;
  std::map<Screener::Ticket, Parameters> queued_;
  Screener::Ticket tickets_ = 0;
  std::deque<Screened> unfit_;
  bool first_ = true;
};

}  // namespace cltune
