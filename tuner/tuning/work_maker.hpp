#pragma once

#include <functional>
#include <optional>

#include "reference/host_data.hpp"
#include "worker/screener.hpp"

namespace cltune {

/// Turns a space's configurations into work for a device model: plans, inputs and references.
class WorkMaker {
 public:
  /// Runs a reference's kernels on a device.
  using Produce = std::function<Outcome(const Work&)>;

  struct Planned {
    Scope scope;
    LaunchPlan plan;
    std::optional<Failure> failure;  ///< If the device cannot take it.
  };

  /// `space` must outlive it. A reference's kernels are built with the macros of `baseline`.
  WorkMaker(const Space& space, DeviceInfo device, Parameters baseline, const WorkerSettings& settings,
            Produce produce);

  Planned plan(const Parameters& parameters, const Problem& problem) const;

  /// Computes whatever arrays are not at hand. Throws InputError.
  Work make(Task task, const Planned& planned);

 private:
  void run_reference(const Scope& scope, const KernelReference& reference, std::size_t checked, const JobData& data);

  const Space& space_;
  DeviceInfo device_;
  Parameters baseline_;
  TimeSheet* sheet_;
  Produce produce_;
  HostData host_data_;
};

}  // namespace cltune
