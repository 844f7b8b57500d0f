#pragma once

#include <chrono>
#include <functional>
#include <list>
#include <memory>
#include <string>
#include <vector>

#include "core/job.hpp"
#include "space/scope.hpp"
#include "support/stop.hpp"

namespace cltune {

/// Makes the inputs and the expected outputs of a space's plans. Each array is made once, and made again only for a
/// configuration or a problem that changes what it depends on.
class HostData {
 public:
  /// Runs a reference's kernels for the configuration that the scope is bound to, and fills `data.produced` with the
  /// buffer `checked`. Throws InputError.
  using RunKernels =
      std::function<void(const Scope&, const KernelReference&, std::size_t checked, const JobData& data)>;

  HostData(RunKernels run_kernels, std::chrono::duration<double> command_limit, Stop stop)
      : run_kernels_(std::move(run_kernels)), command_limit_(command_limit), stop_(stop) {}

  /// The arrays for the plan that `scope` gave. Throws InputError.
  JobData for_plan(const Scope& scope, const LaunchPlan& plan);

  /// Whether all the plan's arrays are cached, so that for_plan would compute nothing.
  bool has_arrays(const Scope& scope, const LaunchPlan& plan) const;

  /// The ids of the cached arrays.
  std::vector<std::uint64_t> live_arrays() const;

 private:
  using Array = std::shared_ptr<SharedArray>;

  Array cached(const std::string& key, const std::function<Array()>& make);
  void evict();
  Array make_expected(const Scope& scope, const CheckSpec& check, const LaunchPlan& plan, const JobData& data) const;

  RunKernels run_kernels_;
  std::chrono::duration<double> command_limit_;
  Stop stop_;
  std::list<std::pair<std::string, Array>> arrays_;  ///< Most recently used first.
  std::uint64_t largest_plan_bytes_ = 0;
};

/// The bytes of host memory that a plan's inputs and references take.
double host_bytes(const Space& space, const LaunchPlan& plan);

}  // namespace cltune
