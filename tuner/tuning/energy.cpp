#include "tuning/energy.hpp"

namespace cltune {

void add_energy(Scheduler& scheduler, const Space& space, const Parameters& parameters,
                std::chrono::milliseconds window, Outcome& outcome) {
  if (!space.needs_energy() || outcome.failure()) return;
  Outcome measured = scheduler.measure_energy(space, parameters, window);
  if (measured.failure()) {
    outcome.verdict = std::move(measured.verdict);
    return;
  }
  std::get<Metrics>(outcome.verdict)[energy_metric] = std::get<Metrics>(measured.verdict).at(energy_metric);
  outcome.device_state.energy_sensor = std::move(measured.device_state.energy_sensor);
}

}  // namespace cltune
