#include "cli/ranks.hpp"

#include <algorithm>
#include <thread>

#include "base/parallel.hpp"

namespace cltune::cli {
namespace {

// A machine's ranks take its devices in turn, and share its cores unless each is bound to its own.
std::unique_ptr<Station> open_station(Rig& rig, const cluster::Transport::Place& place) {
  const std::vector<DeviceInfo> devices = rig.devices_for_ranks();
  const auto neighbours = static_cast<std::size_t>(place.local_ranks);
  const bool bound = usable_cores() * neighbours <= std::thread::hardware_concurrency();
  return rig.station(devices[static_cast<std::size_t>(place.local_rank) % devices.size()], bound ? 1 : neighbours);
}

}  // namespace

Session::Recruit RankZero::recruit(const TunerOptions& options) {
  return [this, options](Rig& rig) {
    const cluster::Setup setup{options.device, options.timeout.count(), options.cache, options.guard_bytes,
                               options.builders};
    const auto open = [&](const cluster::Setup&) { return open_station(rig, transport_->place()); };
    return root_.recruit(setup, open, Stop(options.cancel), options.on_warning);
  };
}

ExitCode serve_as_rank(const std::string& worker_program) {
  std::unique_ptr<cluster::Transport> transport;
  try {
    transport = cluster::join_job();
  } catch (const DeviceError&) {
    return done;  // Rank 0 meets the same and says so, or else the launcher notices the gap.
  }
  // Rank 0 decides when to stop, so this one does not heed the flag that signals raise.
  TunerOptions own{.worker = worker_program};
  std::optional<Rig> rig;
  cluster::serve_rank(*transport, [&](const cluster::Setup& setup) {
    own.device = setup.device;
    own.timeout = std::chrono::duration<double>(setup.timeout_s);
    own.cache = setup.cache;
    own.guard_bytes = setup.guard_bytes;
    own.builders = setup.builders;
    return open_station(rig.emplace(own), transport->place());
  });
  return done;
}

}  // namespace cltune::cli
