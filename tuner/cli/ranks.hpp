#pragma once

#include "cli/arguments.hpp"
#include "cluster/launch.hpp"
#include "cluster/root.hpp"
#include "library/session.hpp"

/// `cltune run` under mpirun.
namespace cltune::cli {

/// Rank 0's part. Every other rank ends when this does.
class RankZero {
 public:
  /// Joins the job. Throws DeviceError.
  RankZero() = default;

  /// For a session that does not outlive this.
  Session::Recruit recruit(const TunerOptions& options);

 private:
  std::unique_ptr<cluster::Transport> transport_ = cluster::join_job();
  cluster::Root root_{*transport_};
};

/// Any other rank's part. It takes its options from rank 0, prints nothing, and leaves the job's exit code to it.
ExitCode serve_as_rank(const std::string& worker_program);

}  // namespace cltune::cli
