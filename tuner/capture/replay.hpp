#pragma once

#include <memory>
#include <optional>
#include <string>

#include "runners/job_factory.hpp"
#include "runners/workers/worker.hpp"

namespace cltune::capture {

/// Launches a space as `cltune run` would, but one launch at a time and with the outputs at hand.
class Replay {
 public:
  /// Reads the space at `path`. Throws InputError.
  Replay(Worker& worker, const DeviceInfo& device, const std::string& path);

  /// The default configuration's buffers.
  const BufferPlan& buffer(std::size_t index) const { return planned_.plan.buffers[index]; }

  /// Makes later launches use a local size other than the default's, if the space has one.
  void use_another_local_size();

  /// A buffer's contents after one launch. `initial`, unless null, replaces its fill. Throws Rejected.
  std::shared_ptr<SharedArray> output(std::size_t index, const std::shared_ptr<SharedArray>& initial = nullptr);

  /// Why the launch fails its checks, if it does. Outputs get each of the two poisons that a run uses.
  std::optional<Failure> verify();

 private:
  Outcome run(const Job& job, const JobData& data);

  Worker& worker_;
  DeviceInfo device_;
  Space space_;
  JobFactory factory_;
  JobFactory::Planned planned_;
};

}  // namespace cltune::capture
