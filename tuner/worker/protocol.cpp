#include "worker/protocol.hpp"

#include "worker/wire_fields.hpp"

namespace cltune {

CLTUNE_WIRE_FIELDS(Discovery, devices, problems)

namespace protocol {

CLTUNE_WIRE_FIELDS(Open, address, settings, measures)
CLTUNE_WIRE_FIELDS(Build, source, options)
CLTUNE_WIRE_FIELDS(Run, job, initial, expected, product, live_arrays)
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
