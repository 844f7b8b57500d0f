#pragma once

#include "api/runtime/launch_preparer.hpp"
#include "api/runtime/miss_tuner.hpp"
#include "space/plan/empty_problem.hpp"

namespace cltune {

/// The device that an application launches on.
struct ApplicationDevice {
  Language language = Language::opencl;
  _cl_context* context = nullptr;
  _cl_device_id* device = nullptr;
  std::optional<int> cuda_ordinal;  ///< If absent, the thread's current device.
};

/// What a call says that decides its launch.
struct LaunchRequest {
  std::span<const NamedSize> sizes;
  const CallValues* values = nullptr;  ///< Only a program with `from_call` takes any.
  bool declines_a_miss = false;        ///< The caller tunes on a miss itself. A miss that was once accepted is none.
};

/// All that the Kernel of C++, of C and of Python does. launch_cache.hpp explains how a call becomes a launch. The
/// functions throw what Kernel's do, and give nothing for a miss that the request declines.
class KernelState {
 public:
  KernelState(const std::string& space, const ApplicationDevice& device, const KernelOptions::Data& options);

  const Program& program() const { return program_; }
  Device& device() const { return *device_; }

  /// A child of fork() has none of the parent's threads, neither the tuner's nor the driver's. Ending or releasing
  /// anything there would wait for them for ever, so the child must not destroy this object.
  bool is_in_own_process() const { return origin_.is_this_process(); }

  std::optional<SharedEvent> enqueue(const LaunchRequest& request, const ApplicationCall& call);
  std::optional<Winner> winner(const LaunchRequest& request);

  /// Makes the next calls look up again, since there are new results.
  void forget_answers();

  /// The same after the caller has tuned a problem, whose buffers may then change with its configuration.
  void forget_answers_and_buffers(const Problem& problem);

  void wait();

 private:
  std::size_t leader_of(const ProblemLaunches& known) const { return known.race ? known.race->leader(*device_) : 0; }
  SharedEvent enqueue_nothing(const ApplicationCall& call);
  ProblemLaunches* launches_for(const LaunchRequest& request, bool with_winners, std::unique_lock<std::mutex>& lock);
  void set_key(const LaunchRequest& request);
  std::optional<std::vector<LaunchCandidate>> prepare(const SizesKey& key, const LaunchRequest& request,
                                                      bool with_winners);

  const ProcessOfOrigin origin_;
  const Program program_;
  const std::unique_ptr<Device> device_;
  const EmptyProblems empty_problems_{program_, device_->info()};
  const bool waits_for_tuning_;
  const std::optional<std::string> database_;
  LaunchPreparer preparer_;

  std::mutex launch_mutex_;
  ApplicationLauncher launcher_;
  SizesKey key_;  // It keeps its room from call to call.
  LaunchCache cache_;
  std::size_t generation_ = 0;

  std::optional<MissTuner> tuner_;  // Declared last, so that its thread ends first.
};

}  // namespace cltune
