#pragma once

#include "runners/mpi/messages.hpp"
#include "runners/mpi/transport.hpp"

namespace cltune::mpi {

/// Opens a rank's device. Throws Error if it has none.
using StartRunner = std::function<std::unique_ptr<Runner>(const Setup&)>;

/// The life of every rank but 0: it does what rank 0 asks, until that closes it.
void serve_rank(Transport& transport, const StartRunner& open);

/// What a rank says of its station, which `open` makes.
Hello open_and_greet(int rank, const Setup& setup, const StartRunner& open, std::unique_ptr<Runner>& runner);

}  // namespace cltune::mpi
