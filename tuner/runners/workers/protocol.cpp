#include "runners/workers/protocol.hpp"

#include "runners/wire_fields.hpp"

namespace cltune {

CLTUNE_WIRE_FIELDS(Activity, phase, running, waiting)
CLTUNE_WIRE_FIELDS(Discovery, devices, problems, versions)

namespace protocol {

using cltune::serialize;  // cereal finds it here by argument-dependent lookup.

CLTUNE_WIRE_FIELDS(ListDevices, language)
CLTUNE_WIRE_FIELDS(Open, address, settings, measures, only_builds_for)
CLTUNE_WIRE_FIELDS(Build, source, options, for_others, probe_bytes)
CLTUNE_WIRE_FIELDS(Run, job, initial, expected, produced, live_arrays)
CLTUNE_WIRE_FIELDS(ArrayHandle, id, size, type)
CLTUNE_WIRE_FIELDS(InternalError, what)
CLTUNE_WIRE_FIELDS(Done, outcome, reusable, inspection)
CLTUNE_WIRE_FIELDS(VerifyQuestion, words, buffers)
CLTUNE_WIRE_FIELDS(VerifyAnswer, refusal)

std::string encode(const Request& request) { return wire::encode(request); }
std::string encode(const Reply& reply) { return wire::encode(reply); }
std::optional<Request> decode_request(const std::string& bytes) { return wire::decode<Request>(bytes); }
std::optional<Reply> decode_reply(const std::string& bytes) { return wire::decode<Reply>(bytes); }

}  // namespace protocol
}  // namespace cltune
