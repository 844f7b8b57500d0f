#include "measure/speed_monitor.hpp"

#include <algorithm>

#include "core/estimate.hpp"
#include "core/steadiness.hpp"
#include "measure/screening.hpp"
#include "support/text.hpp"

namespace cltune {
namespace {

constexpr double stall_factor = 1.5;
// A GPU serves processes in slices of a millisecond or more.
constexpr double least_delay_ms = 1;
// Any machine has a hiccup now and then.
constexpr std::size_t least_incidents = 3;
constexpr std::size_t launches_per_hiccup = 500;
// A reading beyond this is a stall of the control, and correcting by it would make up times that no launch has had.
constexpr double largest_correction = 8;

double share_of(std::size_t incidents, std::size_t all) {
  const bool counts = incidents >= least_incidents + all / launches_per_hiccup;
  return counts ? static_cast<double>(incidents) / static_cast<double>(all) : 0;
}

}  // namespace

void SpeedMonitor::add_reading(std::size_t device, double time_ms, double reference_ms) {
  Readings& readings = devices_[device];
  noise_.add(time_ms, reference_ms * readings.latest);
  const double slowdown = differs(time_ms, reference_ms) ? time_ms / reference_ms : 1;
  readings.latest = std::clamp(slowdown, 1 / largest_correction, largest_correction);
  readings.least = std::min(readings.least, slowdown);
  readings.most = std::max(readings.most, slowdown);
}

void SpeedMonitor::add_samples(const std::vector<double>& samples_ms) {
  noise_.add(samples_ms);
  const std::size_t count = samples_ms.size();
  for (std::size_t k = 0; count > 1 && k < count; ++k) {
    const double beside = std::max(k > 0 ? samples_ms[k - 1] : 0, k + 1 < count ? samples_ms[k + 1] : 0);
    stalls_ += samples_ms[k] > stall_factor * beside + timer_noise_ms ? 1 : 0;
    ++samples_;
  }
}

void SpeedMonitor::add_series(const std::vector<double>& samples_ms) {
  add_samples(samples_ms);
  if (samples_ms.size() < least_samples_for_interval) return;
  const auto [fast, slow] = middle_range(samples_ms);
  if (differs(slow, fast)) series_swing_ = std::max(series_swing_, (slow - timer_noise_ms) / fast);
}

void SpeedMonitor::add_state(const DeviceState& state, bool repeated) {
  host_clock_ |= state.host_clock;
  if (repeated && state.overhead_ms) overheads_ms_.push_back(*state.overhead_ms);
  if (!state.clock) return;
  clocks_mhz_.insert(state.clock->mhz);
  throttle_reasons_.insert(state.clock->throttle_reasons.begin(), state.clock->throttle_reasons.end());
}

double SpeedMonitor::slowdown(std::size_t device) const {
  return devices_.contains(device) ? devices_.at(device).latest : 1;
}

double SpeedMonitor::worst_slowdown() const {
  double worst = devices_.empty() ? 1 : 0;
  for (const auto& device : devices_) worst = std::max(worst, device.second.latest);
  return worst;
}

std::pair<double, double> SpeedMonitor::slowdown_range(std::size_t device) const {
  return devices_.contains(device) ? std::pair(devices_.at(device).least, devices_.at(device).most)
                                   : std::pair(1.0, 1.0);
}

Steadiness SpeedMonitor::steadiness() const {
  Steadiness run{.swing = series_swing_,
                 .stalled = share_of(stalls_, samples_),
                 .throttling = join({throttle_reasons_.begin(), throttle_reasons_.end()}, ", "),
                 .host_clock = host_clock_};
  for (const auto& device : devices_) run.swing = std::max(run.swing, device.second.most / device.second.least);
  if (!overheads_ms_.empty()) {
    const double usual_ms = *std::min_element(overheads_ms_.begin(), overheads_ms_.end());
    const auto is_delayed = [&](double overhead_ms) {
      return overhead_ms > 2 * std::max(usual_ms, 0.0) + least_delay_ms;
    };
    run.delayed = share_of(std::count_if(overheads_ms_.begin(), overheads_ms_.end(), is_delayed), overheads_ms_.size());
  }
  if (!clocks_mhz_.empty()) {
    run.least_clock_mhz = *clocks_mhz_.begin();
    run.most_clock_mhz = *clocks_mhz_.rbegin();
  }
  run.steady = !is_disturbed(run);
  return run;
}

}  // namespace cltune
