#pragma once

#include <optional>
#include <vector>

#include "reference/host_data.hpp"
#include "tuning/evaluator.hpp"
#include "worker/build_pool.hpp"

namespace cltune {

/// A device on this machine, and the worker that has it open.
struct LocalDevice {
  DeviceInfo info;
  DeviceSettings settings;
  WorkerSettings worker_settings;
  std::optional<std::size_t> builders;
  Worker* worker = nullptr;
};

/// Measures in a local worker, while a pool of others builds ahead.
class LocalEvaluator final : public Evaluator {
 public:
  /// `space` and `device` must outlive it. A reference's kernels are built with the macros of `baseline`.
  LocalEvaluator(const Space& space, Problem problem, const LocalDevice& device, Parameters baseline);

  ~LocalEvaluator() override;

  std::size_t width() const override;
  void submit(const Parameters& parameters) override;
  Screened next(std::optional<double> best_ms) override;
  void end_screening() override;
  Outcome verify(const Parameters& parameters, const Problem& problem) override;
  Outcome sample(const Parameters& parameters) override;

 private:
  struct Planned {
    Scope scope;
    LaunchPlan plan;
    std::optional<Failure> failure;
  };

  /// A screening that the worker has been given, unless its build is known to fail.
  struct Begun {
    Parameters parameters;
    BuildPool::Choice choice;
    JobData data;
  };

  void begin_screening(const BuildPool::Choice& choice, std::optional<double> best_ms);
  Planned plan(const Parameters& parameters, const Problem& problem) const;
  JobData data_for(const Planned& planned);
  Outcome run(Task task, const Planned& planned);
  void run_reference(const Scope& scope, const KernelReference& reference, std::size_t checked, const JobData& data);

  const Space& space_;
  Problem problem_;
  const LocalDevice& device_;
  Parameters baseline_;
  HostData host_data_;
  BuildPool pool_;
  std::vector<Parameters> queued_;
  std::vector<std::string> queued_options_;
  std::vector<Screened> unfit_;
  std::optional<Begun> begun_;
  bool first_ = true;
};

}  // namespace cltune
