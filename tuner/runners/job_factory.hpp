#pragma once

#include <functional>
#include <map>
#include <optional>

#include "core/outcome.hpp"
#include "measure/host_data.hpp"
#include "runners/twins.hpp"
#include "space/space.hpp"

namespace cltune {

/// Turns a space's configurations into jobs for one device: their plans, inputs and references.
class JobFactory {
 public:
  /// Runs a reference's kernels on the device.
  using Produce = std::function<Outcome(const Job&, const JobData&)>;

  struct Planned {
    Scope scope;
    const Test* test;
    LaunchPlan plan;
    std::optional<Failure> failure;  ///< Set if the device cannot take the plan.
  };

  /// `space` must outlive it. A reference's kernels are built with the macros of `baseline`.
  JobFactory(const Space& space, DeviceInfo device, Parameters baseline, std::chrono::duration<double> timeout,
             Stop stop, Produce produce);

  /// `space` is the factory's own, the same with another test, or an earlier program with no checks and no generator.
  /// The plan may have the options of another configuration that makes the same program.
  Planned plan(const Space& space, const Parameters& parameters, const Problem& problem);

  /// A text that only twins have in common, for a plan of the factory's own space that the device can take.
  std::string twin_key(const Planned& planned) const { return twins_.key(planned.scope, planned.plan); }

  /// Whether the plan's arrays are cached, so that job_for() would compute nothing.
  bool has_data(const Planned& planned) const {
    return host_data_.has_arrays(planned.scope, *planned.test, planned.plan);
  }

  /// The plan's job with its inputs and references, computing any that are not at hand. A reference that turns out to
  /// hold complex numbers changes the plan's check. Throws InputError.
  JobWithData job_for(Task task, Planned& planned, std::optional<double> best_ms);

 private:
  /// The scope for the program of its configuration's source. The factory's space must have a generator.
  Scope with_own_source(const Scope& scope);
  void run_reference(const Scope& scope, const CheckSpec& check, std::size_t checked, const JobData& data);

  const Space& space_;
  DeviceInfo device_;
  Parameters baseline_;
  Produce produce_;
  CommandLimits limits_;
  HostData host_data_;
  TwinFinder twins_{space_};
  std::map<std::string, Program> generated_;  ///< By the values that the source depends on.
};

}  // namespace cltune
