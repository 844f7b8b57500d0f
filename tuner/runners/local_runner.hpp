#pragma once

#include "runners/runner.hpp"
#include "runners/workers/build_pool.hpp"
#include "support/time_sheet.hpp"

namespace cltune {

/// A runner for a device of this machine. Its thread waits for `worker`, which may have listed the devices already and
/// so has its driver started. `sheet`, unless it is null, is told what the device is doing.
std::unique_ptr<Runner> make_local_runner(std::unique_ptr<Worker> worker, DeviceInfo device, DeviceSettings settings,
                                          BuilderLimits builders, TimeSheet* sheet);

}  // namespace cltune
