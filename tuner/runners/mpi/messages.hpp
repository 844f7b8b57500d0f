#pragma once

#include <variant>

#include "core/time_limits.hpp"
#include "runners/runner.hpp"

/// What rank 0 and the other ranks say to each other.
namespace cltune::mpi {

/// The options of a run that a rank needs to open its device. Answered by Hello.
struct Setup {
  std::string device;  ///< Empty for the rank's own $CLTUNE_DEVICE.
  TimeLimits limits;
  CacheMode cache = CacheMode::cold;
  std::uint64_t guard_bytes = 0;
  std::optional<std::size_t> builders;
  Language language = Language::opencl;
};

/// The array that a reference's kernels are to fill.
struct ProducedArray {
  ScalarType type = ScalarType::f32;
  std::uint64_t size = 0;
};

/// Answered by Result. Message::arrays holds the initial arrays, and then the expected arrays.
struct Assignment {
  std::uint64_t ticket = 0;
  Job job;
  std::optional<ProducedArray> produced;
};

/// Answered by Goodbye, the rank's last message.
struct Close {};

using Request = std::variant<Setup, Assignment, RunnerCommand, Close>;

struct Hello {
  std::optional<RunnerInfo> runner;
  std::string error;  ///< Why the rank has no runner.
};

/// Message::arrays holds the produced array, if the job has one.
struct Result {
  std::uint64_t ticket = 0;
  RunnerAnswer answer;
};

struct Goodbye {};

using Response = std::variant<Hello, Result, Goodbye>;

std::string encode(const Request& request);
std::string encode(const Response& response);

/// Both throw std::bad_optional_access if the bytes do not hold such a message.
Request decode_request(const std::string& bytes);
Response decode_response(const std::string& bytes);

}  // namespace cltune::mpi
