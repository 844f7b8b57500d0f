#pragma once

#include "base/wire.hpp"
#include "model/job.hpp"
#include "model/outcome.hpp"

/// How the model's types travel between processes.
namespace cltune {

CLTUNE_WIRE_FIELDS(DeviceInfo, name, vendor, platform, driver, type, limits, address)
CLTUNE_WIRE_FIELDS(DeviceSettings, cache, guard_bytes, binary_cache, compare_on_device)
CLTUNE_WIRE_FIELDS(BufferPlan, name, type, size, access, memory, streamed)
CLTUNE_WIRE_FIELDS(ValueArgument, type, bytes)
CLTUNE_WIRE_FIELDS(StepPlan, kernel, global, local, arguments)
CLTUNE_WIRE_FIELDS(ChunkPlan, first, count, steps)
CLTUNE_WIRE_FIELDS(LaunchPlan, options, buffers, chunks, stream, checks, requires_group_size)
CLTUNE_WIRE_FIELDS(Job, task, source, plan, best_ms, produced)
CLTUNE_WIRE_FIELDS(Failure, status, phase, detail, code, log)
CLTUNE_WIRE_FIELDS(TimelineEvent, name, queue, chunk, start_ms, end_ms)
CLTUNE_WIRE_FIELDS(Outcome, failure, samples_ms, timeline, checks, build_log, build_ms)

}  // namespace cltune
