#include "runners/mpi/messages.hpp"

#include "runners/wire_fields.hpp"

namespace cltune {

CLTUNE_WIRE_FIELDS(TimeLimits, launch, chosen_build)
CLTUNE_WIRE_FIELDS(RunnerInfo, device, place, builders)
CLTUNE_WIRE_FIELDS(BuildAhead, source, options, is_last, many_follow)
CLTUNE_WIRE_FIELDS(Forecast, source, options)
CLTUNE_WIRE_FIELDS(Proceed, best_ms)
CLTUNE_WIRE_FIELDS(EndScreening, abandon, another_follows)
CLTUNE_WIRE_FIELDS(Unusable, cause, internal)

namespace mpi {

using cltune::serialize;  // cereal finds it here by argument-dependent lookup.

CLTUNE_WIRE_FIELDS(ProducedArray, type, size)
CLTUNE_WIRE_FIELDS(Setup, device, limits, cache, guard_bytes, builders, language)
CLTUNE_WIRE_FIELDS(Assignment, ticket, job, produced)
CLTUNE_WIRE_FIELDS(Hello, runner, error)
CLTUNE_WIRE_FIELDS(Result, ticket, answer)

std::string encode(const Request& request) { return wire::encode(request); }
std::string encode(const Response& response) { return wire::encode(response); }
Request decode_request(const std::string& bytes) { return wire::decode<Request>(bytes).value(); }
Response decode_response(const std::string& bytes) { return wire::decode<Response>(bytes).value(); }

}  // namespace mpi
}  // namespace cltune
