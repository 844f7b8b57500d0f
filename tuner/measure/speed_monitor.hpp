#pragma once

#include <cmath>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include <cltune/types.hpp>

#include "core/outcome.hpp"
#include "measure/noise.hpp"

namespace cltune {

/// Works out from a run's times how fast its devices are going, and whether they hold that speed. A *slowdown* is a
/// configuration's time now, over its time when the run began.
class SpeedMonitor {
 public:
  /// Takes a time of a configuration that took `reference_ms` at a slowdown of 1.
  void add_reading(std::size_t device, double time_ms, double reference_ms);

  /// Takes samples of one configuration, in the order of measurement, and looks for stalls among them.
  void add_samples(const std::vector<double>& samples_ms);

  /// Takes a finalist's samples, which are many enough to show a swing too.
  void add_series(const std::vector<double>& samples_ms);

  /// `repeated` says that the launch was not a configuration's first, whose overhead includes loading the program.
  void add_state(const DeviceState& state, bool repeated);

  /// By the device's latest reading, but within a factor of 8. Exactly 1 on a steady device.
  double slowdown(std::size_t device) const;

  /// The same for the slowest device.
  double worst_slowdown() const;

  /// The least and the greatest slowdown that a device has had.
  std::pair<double, double> slowdown_range(std::size_t device) const;

  /// Of all the samples and readings so far.
  const Noise& noise() const { return noise_; }

  /// All but `measured_again`.
  Steadiness steadiness() const;

 private:
  struct Readings {
    double latest = 1;
    double least = HUGE_VAL;
    double most = 0;
  };

  std::map<std::size_t, Readings> devices_;
  Noise noise_;
  double series_swing_ = 1;
  std::size_t samples_ = 0;
  std::size_t stalls_ = 0;
  std::vector<double> overheads_ms_;
  std::set<int> clocks_mhz_;
  std::set<std::string> throttle_reasons_;
  bool host_clock_ = false;
};

}  // namespace cltune
