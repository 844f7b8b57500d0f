#pragma once

#include "cluster/messages.hpp"
#include "cluster/transport.hpp"

namespace cltune::cluster {

/// Opens a rank's device. Throws Error if it has none.
using OpenStation = std::function<std::unique_ptr<Station>(const Setup&)>;

/// The life of every rank but 0: it does what rank 0 asks, until that closes it.
void serve_rank(Transport& transport, const OpenStation& open);

/// What a rank says of its station, which `open` makes.
Hello open_and_greet(int rank, const Setup& setup, const OpenStation& open, std::unique_ptr<Station>& station);

}  // namespace cltune::cluster
