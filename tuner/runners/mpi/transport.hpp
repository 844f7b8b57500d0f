#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace cltune::mpi {

/// Frames of bytes between the ranks of a job, in order for each pair. This is all that the MPI module provides.
/// Any thread may use it, but only one at a time.
class Transport {
 public:
  struct Place {
    int rank = 0;
    int ranks = 1;
    int local_rank = 0;  ///< Among the ranks on the same machine.
    int local_ranks = 1;
  };

  struct Frame {
    int from = 0;
    std::string bytes;
  };

  /// Finalises MPI, which waits for every other rank. All frames must have been received.
  virtual ~Transport() = default;

  /// Makes the destructor skip finalising MPI. The launcher then ends the other ranks, and reports a failed job.
  virtual void abandon() = 0;

  virtual Place place() const = 0;

  /// Starts sending a frame of under 2 GiB.
  virtual void send(int to, std::string bytes) = 0;

  /// Advances the pending sends to a rank, and returns how many frames are still pending.
  virtual std::size_t unsent(int to) = 0;

  /// A frame, if one has begun to arrive.
  virtual std::optional<Frame> receive() = 0;
};

/// The module's one exported function, which joins the job. The caller owns the result, which is null if the MPI
/// library lacks thread support.
using Join = Transport* (*)();
inline constexpr const char* join_symbol = "cltune_join_mpi_1";

}  // namespace cltune::mpi
