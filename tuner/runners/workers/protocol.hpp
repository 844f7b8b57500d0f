#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/job.hpp"
#include "core/outcome.hpp"
#include "device/device.hpp"

namespace cltune {

/// What a worker is about to do, so that the process that watches it can choose a deadline.
struct Activity {
  Phase phase = Phase::setup;
  bool running = false;  ///< The user's kernels are running, rather than being compiled or prepared for.
  bool waiting = false;  ///< Another process has the device. No deadline applies.
};

}  // namespace cltune

/// The messages between the tuning process and a worker. Each request gets any number of Activity notices, and then one
/// answer.
namespace cltune::protocol {

/// The argument that makes the cltune program a worker. It names the protocol's version, since a library may start a
/// program from another release.
inline constexpr const char* worker_argument = "--worker-protocol-8";

/// Answered by Discovery.
struct ListDevices {
  Language language = Language::opencl;
};

/// Answered by Opened. Comes before any Build or Run. A worker that has the same request's device open keeps it.
struct Open {
  DeviceAddress address;
  DeviceSettings settings;
  bool measures = false;                      ///< False for a worker whose times count for nothing.
  std::optional<DeviceInfo> only_builds_for;  ///< If set, a worker for this CUDA device does without the driver.
};

/// Answered by Done, with an inspection.
struct Build {
  std::string source;
  BuildOptions options;
  bool for_others = false;  ///< Another worker is to load the program from the binary cache.
  std::size_t probe_bytes = 0;
};

/// A SharedArray, whose descriptor travels with the request.
struct ArrayHandle {
  std::uint64_t id = 0;
  std::uint64_t size = 0;
  ScalarType type = ScalarType::f32;
};

/// Answered by Done. The descriptors come in the order of the handles.
struct Run {
  Job job;
  std::vector<std::optional<ArrayHandle>> initial;
  std::vector<ArrayHandle> expected;
  std::optional<ArrayHandle> produced;
  std::vector<std::uint64_t> live_arrays;  ///< The worker unmaps every array that is not listed.
};

/// During a Run, the worker calls the tuning process's VerifyFunction. The descriptors come in the order of the
/// handles.
struct VerifyQuestion {
  std::vector<std::string> words;
  std::vector<ArrayHandle> buffers;
};

/// The tuning process's answer to VerifyQuestion.
struct VerifyAnswer {
  std::optional<std::string> refusal;
};

/// The worker frees the run's buffers and arrays, and forgets its verdicts. Answered by Done, whose `reusable` says
/// whether the worker may wait for another run.
struct EndRun {};

/// An array's handle. Its descriptor is added to `descriptors`.
inline ArrayHandle handle_of(const SharedArray& array, std::vector<int>& descriptors) {
  descriptors.push_back(array.descriptor());
  return {array.id(), array.view().size, array.view().type};
}

using Request = std::variant<ListDevices, Open, Build, Run, VerifyAnswer, EndRun>;

struct Opened {};

struct Done {
  Outcome outcome;
  bool reusable = true;  ///< False if the worker must be replaced.
  Inspection inspection;
};

/// A bug in cltune made the request fail.
struct InternalError {
  std::string what;
};

/// Any request may be answered by EnvironmentFault or InternalError.
using Reply = std::variant<Activity, Discovery, Opened, Done, EnvironmentFault, InternalError, VerifyQuestion>;

std::string encode(const Request& request);
std::string encode(const Reply& reply);

/// Both return nullopt if the bytes do not hold such a message.
std::optional<Request> decode_request(const std::string& bytes);
std::optional<Reply> decode_reply(const std::string& bytes);

}  // namespace cltune::protocol
