#pragma once

#include <variant>

#include "worker/station.hpp"

/// What rank 0 and the other ranks say to each other.
namespace cltune::cluster {

/// The options of a run that a rank needs to open its device. Answered by Hello.
struct Setup {
  std::string device;  ///< Empty for the rank's own $CLTUNE_DEVICE.
  double timeout_s = 10;
  CacheMode cache = CacheMode::cold;
  std::uint64_t guard_bytes = 0;
  std::optional<std::size_t> builders;
};

/// The array that a reference's kernels are to fill.
struct Product {
  ScalarType type = ScalarType::f32;
  std::uint64_t size = 0;
};

/// Answered by Result. Its parcel holds the initial arrays, and then the expected ones.
struct Assignment {
  std::uint64_t ticket = 0;
  Job job;
  std::optional<Product> product;
};

struct EndScreening {};

/// Answered by Goodbye, the rank's last message.
struct Close {};

using Request = std::variant<Setup, Assignment, EndScreening, Close>;

struct Hello {
  std::optional<StationInfo> station;
  std::string error;  ///< Why it has none.
};

/// Its parcel holds the product, if there is one.
struct Result {
  std::uint64_t ticket = 0;
  StationAnswer answer;
};

struct Goodbye {};

using Response = std::variant<Hello, Result, Goodbye>;

std::string encode(const Request& request);
std::string encode(const Response& response);

/// They throw wire::Malformed.
Request decode_request(const std::string& bytes);
Response decode_response(const std::string& bytes);

}  // namespace cltune::cluster
