#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "worker/screener.hpp"

namespace cltune {

/// What became of some work that a station was given.
struct StationAnswer {
  enum class Kind : std::uint8_t {
    done,     ///< `outcome` holds the result.
    dropped,  ///< Screening ended before its turn.
    broken,   ///< The device cannot be used, and `error` says why. All later work gets the same answer.
  };

  Kind kind = Kind::done;
  Outcome outcome;
  std::string error;
};

struct StationInfo {
  DeviceInfo device;
  std::string place;  ///< For people: "device 0:1" or "rank 3".
  std::size_t builders = 0;
};

/// One device that works by itself, in a thread of this process or in another MPI rank. No call waits for the device.
class Station {
 public:
  using Reply = std::function<void(StationAnswer)>;

  virtual ~Station() = default;

  virtual const StationInfo& info() const = 0;

  /// `reply` is called once, on any thread, unless the station is destroyed first. Screenings queue, and are measured
  /// as their builds end, against the latest `best_ms`. Any other task goes before them.
  virtual void give(Work work, Reply reply) = 0;

  /// Drops the queued screenings, and ends the builders. A later screening starts afresh.
  virtual void end_screening() = 0;
};

using Stations = std::vector<std::unique_ptr<Station>>;

/// A station for a device of this machine, with a worker of its own in place of the one that `device` names.
std::unique_ptr<Station> make_local_station(LocalDevice device);

}  // namespace cltune
