#pragma once

#include <memory>
#include <optional>

#include "runners/mpi/transport.hpp"

namespace cltune::mpi {

/// This process's rank, if an MPI launcher started it as one of several. Reads only the environment.
std::optional<int> launched_rank();

/// A warning if Slurm started several copies of this program with no way for them to find each other.
std::optional<std::string> unconnected_tasks_warning();

/// Loads the MPI module and joins the job. Throws DeviceError, saying what to do, if that fails.
std::unique_ptr<Transport> join_job();

}  // namespace cltune::mpi
