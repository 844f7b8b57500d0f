#pragma once

#include "runners/mpi/messages.hpp"
#include "runners/mpi/transport.hpp"

namespace cltune::mpi {

/// Starts the runner for a rank's device. Throws Error if the rank has no device.
using StartRunner = std::function<std::unique_ptr<Runner>(const Setup&)>;

/// The main loop of every rank but 0: serves rank 0's requests until Close arrives.
void serve_rank(Transport& transport, const StartRunner& start);

/// Sets `runner` to the result of `start`, and returns the Hello that describes the runner or the error.
Hello start_and_describe(int rank, const Setup& setup, const StartRunner& start, std::unique_ptr<Runner>& runner);

}  // namespace cltune::mpi
