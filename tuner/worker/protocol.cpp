#include "worker/protocol.hpp"

#include "base/wire.hpp"

namespace cltune {

CLTUNE_WIRE_FIELDS(DeviceInfo, name, vendor, platform, driver, type, limits, address)
CLTUNE_WIRE_FIELDS(DeviceSettings, cache, guard_bytes, binary_cache, compare_on_device)
CLTUNE_WIRE_FIELDS(BufferPlan, name, type, size, access, memory, streamed)
CLTUNE_WIRE_FIELDS(ValueArgument, type, bytes)
CLTUNE_WIRE_FIELDS(StepPlan, kernel, global, local, arguments)
CLTUNE_WIRE_FIELDS(ChunkPlan, first, count, steps)
CLTUNE_WIRE_FIELDS(LaunchPlan, options, buffers, chunks, stream, checks)
CLTUNE_WIRE_FIELDS(Job, task, source, plan, best_ms, produced)
CLTUNE_WIRE_FIELDS(Failure, status, phase, detail, code, log)
CLTUNE_WIRE_FIELDS(TimelineEvent, name, queue, chunk, start_ms, end_ms)
CLTUNE_WIRE_FIELDS(Outcome, failure, samples_ms, timeline, checks, build_log, build_ms)

namespace protocol {

CLTUNE_WIRE_FIELDS(Open, address, settings, measures)
CLTUNE_WIRE_FIELDS(Build, source, options)
CLTUNE_WIRE_FIELDS(Run, job, initial, expected, product, live_arrays)
CLTUNE_WIRE_FIELDS(Devices, list)
CLTUNE_WIRE_FIELDS(Opened, error)
CLTUNE_WIRE_FIELDS(Done, outcome, sound)

namespace {

template <class Message>
std::optional<Message> decode(const std::string& bytes) {
  try {
    return wire::decode<Message>(bytes);
  } catch (const wire::Malformed&) {
    return std::nullopt;
  }
}

}  // namespace

std::string encode(const Request& request) { return wire::encode(request); }
std::string encode(const Reply& reply) { return wire::encode(reply); }
std::optional<Request> decode_request(const std::string& bytes) { return decode<Request>(bytes); }
std::optional<Reply> decode_reply(const std::string& bytes) { return decode<Reply>(bytes); }

}  // namespace protocol
}  // namespace cltune
