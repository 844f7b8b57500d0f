#pragma once

#include "runners/runner.hpp"
#include "runners/workers/build_pool.hpp"
#include "support/time_sheet.hpp"

namespace cltune {

/// A runner for a device of this machine, with a thread that drives `worker`. The worker may have started its driver
/// already, to list the devices. If `sheet` is not null, it records what the device is doing.
std::unique_ptr<Runner> make_local_runner(std::unique_ptr<Worker> worker, DeviceInfo device, DeviceSettings settings,
                                          BuilderLimits builders, TimeSheet* sheet);

}  // namespace cltune
