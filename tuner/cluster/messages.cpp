#include "cluster/messages.hpp"

#include "worker/wire_fields.hpp"

namespace cltune {

CLTUNE_WIRE_FIELDS(StationInfo, device, place, builders)
CLTUNE_WIRE_FIELDS(StationAnswer, kind, outcome, error)

namespace cluster {

CLTUNE_WIRE_FIELDS(Setup, device, timeout_s, cache, guard_bytes, builders)
CLTUNE_WIRE_FIELDS(Assignment, ticket, job, product)
CLTUNE_WIRE_FIELDS(Hello, station, error)
CLTUNE_WIRE_FIELDS(Result, ticket, answer)

std::string encode(const Request& request) { return wire::encode(request); }
std::string encode(const Response& response) { return wire::encode(response); }
Request decode_request(const std::string& bytes) { return wire::decode<Request>(bytes); }
Response decode_response(const std::string& bytes) { return wire::decode<Response>(bytes); }

}  // namespace cluster
}  // namespace cltune
