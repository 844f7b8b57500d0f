// The only code that uses MPI. It is a module of its own, loaded only under mpirun, so nothing else needs the library.
#include <mpi.h>

#include <list>
#include <vector>

#include "runners/mpi/transport.hpp"

namespace cltune::mpi {
namespace {

// MPI's default for an error, to end the job, is the right one here: a rerun resumes.
class MpiTransport final : public Transport {
 public:
  MpiTransport() {
    MPI_Comm_rank(MPI_COMM_WORLD, &place_.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &place_.ranks);
    MPI_Comm machine = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, place_.rank, MPI_INFO_NULL, &machine);
    MPI_Comm_rank(machine, &place_.local_rank);
    MPI_Comm_size(machine, &place_.local_ranks);
    MPI_Comm_free(&machine);
    sending_.resize(static_cast<std::size_t>(place_.ranks));
  }

  ~MpiTransport() override {
    if (!abandoned_) MPI_Finalize();
  }

  void abandon() override { abandoned_ = true; }
  Place place() const override { return place_; }

  void send(int to, std::string bytes) override {
    Sending& frame = sending_[to].emplace_back(Sending{std::move(bytes)});
    MPI_Isend(frame.bytes.data(), static_cast<int>(frame.bytes.size()), MPI_BYTE, to, 0, MPI_COMM_WORLD,
              &frame.request);
  }

  std::size_t unsent(int to) override {
    sending_[to].remove_if([](Sending& frame) {
      int gone = 0;
      MPI_Test(&frame.request, &gone, MPI_STATUS_IGNORE);
      return gone != 0;
    });
    return sending_[to].size();
  }

  std::optional<Frame> receive() override {
    int found = 0;
    MPI_Status status{};
    // Open MPI looks first and makes progress afterwards, so what one probe fetches shows only in the next.
    for (int tries = 0; tries < 2 && found == 0; ++tries)
      MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, &status);
    if (found == 0) return std::nullopt;
    int size = 0;
    MPI_Get_count(&status, MPI_BYTE, &size);
    Frame frame{status.MPI_SOURCE, std::string(static_cast<std::size_t>(size), '\0')};
    MPI_Recv(frame.bytes.data(), size, MPI_BYTE, frame.from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return frame;
  }

 private:
  struct Sending {
    std::string bytes;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  Place place_;
  bool abandoned_ = false;
  std::vector<std::list<Sending>> sending_;
};

}  // namespace
}  // namespace cltune::mpi

extern "C" __attribute__((visibility("default"))) cltune::mpi::Transport* cltune_join_mpi_1() {
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
  return provided >= MPI_THREAD_SERIALIZED ? new cltune::mpi::MpiTransport : nullptr;
}
