#include "worker/worker.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <system_error>
#include <utility>

#include <cltune/error.hpp>

#include "base/text.hpp"

namespace cltune {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constexpr Seconds driver_patience{120};
constexpr std::chrono::milliseconds stop_latency{20};
constexpr Seconds long_wait{2};

std::string activity_name(Activity activity) {
  if (activity.waiting) return "waiting for other runs";
  switch (activity.phase) {
    case Phase::plan: return "starting the driver";
    case Phase::build: return "building";
    case Phase::setup: return "preparing buffers";
    case Phase::launch: return activity.running ? "launching" : "building";
    case Phase::verify: break;
  }
  return "verifying";
}

// NVIDIA's driver opens eight hardware channels for each context. That is most of its start and end, and the part that
// processes cannot do at the same time. One queue uses one channel.
std::vector<std::string> driver_hints(const WorkerSettings& settings) {
  constexpr const char* channels = "CUDA_DEVICE_MAX_CONNECTIONS";
  if (!settings.one_queue || std::getenv(channels) != nullptr) return {};
  return {fmt::format("{}=1", channels)};
}

[[noreturn]] void driver_failed(const Failure& failure) {
  throw DeviceError(fmt::format("the OpenCL driver does not start: {}\n{}Check the driver with `clinfo`.",
                                failure.detail, failure.log.empty() ? "" : failure.log + "\n"));
}

}  // namespace

void Worker::start() {
  if (process_) return;
  try {
    auto [ours, theirs] = Channel::create();
    process_ = std::make_unique<Process>(std::vector<std::string>{settings_.program, protocol::worker_argument}, "",
                                         theirs.descriptor(), driver_hints(settings_));
    channel_ = std::move(ours);
  } catch (const std::system_error& error) {
    throw DeviceError(fmt::format("cannot start '{}' as a worker: {}; set CLTUNE_WORKER to the cltune program",
                                  settings_.program, error.code().message()));
  }
  requests_sent_ = 0;
  opening_ = device_.has_value();
  if (device_) channel_->send(protocol::encode(protocol::Request(*device_)));
}

void Worker::discard() {
  process_.reset();
  channel_.reset();
}

Discovery Worker::discover() {
  start();
  channel_->send(protocol::encode(protocol::Request(protocol::ListDevices{})));
  const auto answer = await(Phase::plan);
  if (const auto* failure = std::get_if<Failure>(&answer)) driver_failed(*failure);
  return std::get<Discovery>(std::get<protocol::Reply>(answer));
}

void Worker::open(protocol::Open request) {
  if (device_) discard();
  start();
  device_ = std::move(request);
  opening_ = true;
  channel_->send(protocol::encode(protocol::Request(*device_)));
}

void Worker::await_open() {
  start();
  if (!opening_) return;
  const auto answer = await(Phase::plan);
  opening_ = false;
  if (const auto* failure = std::get_if<Failure>(&answer)) driver_failed(*failure);
  const std::string error = std::get<protocol::Opened>(std::get<protocol::Reply>(answer)).error;
  if (error.empty()) return;
  discard();
  throw DeviceError(
      fmt::format("cannot open the device: {}. It may be busy or out of memory; `cltune devices` lists "
                  "the others",
                  error));
}

std::variant<protocol::Reply, Failure> Worker::await(Phase phase) {
  Activity activity{phase};
  for (auto since = Clock::now();;) {
    note_activity(settings_.sheet, activity_name(activity));
    if (settings_.stop.requested()) {
      discard();
      throw Interrupted{};
    }
    if (!channel_->ready(stop_latency)) {
      if (activity.waiting) {
        if (settings_.on_long_wait && Clock::now() - since > long_wait) std::exchange(settings_.on_long_wait, {})();
        continue;
      }
      const Seconds limit = activity.running ? settings_.timeout : std::max(settings_.timeout, driver_patience);
      // Looking once more covers the case that it was this process that stood still.
      if (Clock::now() - since > limit && !channel_->ready({})) return give_up(activity, limit);
      continue;
    }
    const auto packet = channel_->receive();
    auto reply = packet ? protocol::decode_reply(packet->bytes) : std::nullopt;
    if (!reply) return give_up(activity, std::nullopt);
    if (!std::holds_alternative<Activity>(*reply)) return std::move(*reply);
    activity = std::get<Activity>(*reply);
    since = Clock::now();
  }
}

Failure Worker::give_up(Activity activity, std::optional<Seconds> passed_limit) {
  process_->kill();
  const std::string ending = process_->wait();
  Failure failure{Status::crashed, activity.phase, "", std::nullopt, std::string(trim(process_->take_output()))};
  discard();
  const std::string doing = activity.phase == Phase::launch ? "launching" : activity_name(activity);
  if (passed_limit) {
    failure.status = Status::timed_out;
    failure.detail = fmt::format("{} took more than {:g} s; a larger --timeout allows more",
                                 activity.running ? "one launch" : activity_name(activity), passed_limit->count());
  } else {
    failure.detail = fmt::format("the worker ended with {} while {}", ending.empty() ? "exit code 0" : ending, doing);
    if (activity.phase == Phase::launch) failure.detail += "; does the kernel stay inside its buffers?";
  }
  return failure;
}

void Worker::send() {
  await_open();
  process_->take_output();
  ++requests_sent_;
  channel_->send(request_, descriptors_);
}

protocol::Done Worker::receive() {
  auto answer = await(Phase::setup);
  if (auto* failure = std::get_if<Failure>(&answer)) return {{std::move(*failure)}, false};
  auto done = std::get<protocol::Done>(std::get<protocol::Reply>(std::move(answer)));
  printed_ = process_->take_output();
  if (!done.sound) discard();
  return done;
}

std::optional<Outcome> Worker::build(const std::string& source, const std::string& options) {
  request_ = protocol::encode(protocol::Request(protocol::Build{source, options}));
  descriptors_.clear();
  send();
  protocol::Done done = receive();
  return done.sound ? std::optional(std::move(done.outcome)) : std::nullopt;
}

Outcome Worker::run(const Job& job, const JobData& data, const std::vector<std::uint64_t>& live_arrays) {
  begin(job, data, live_arrays);
  return finish();
}

void Worker::begin(const Job& job, const JobData& data, const std::vector<std::uint64_t>& live_arrays) {
  protocol::Run request{.job = job, .live_arrays = live_arrays};
  descriptors_.clear();
  const auto handle = [&](const SharedArray& array) {
    descriptors_.push_back(array.descriptor());
    return protocol::ArrayHandle{array.id(), array.view().size, array.view().type};
  };
  for (const auto& array : data.initial) {
    request.initial.push_back(array ? std::optional(handle(*array)) : std::nullopt);
  }
  for (const auto& array : data.expected) request.expected.push_back(handle(*array));
  if (data.product) request.product = handle(*data.product);
  request_ = protocol::encode(protocol::Request(std::move(request)));
  send();
}

Outcome Worker::finish() {
  protocol::Done done = receive();
  // A wrong result gets no second chance, which a kernel with a race could pass: its inputs were seen to be whole.
  if (!done.sound && requests_sent_ > 1 && done.outcome.status() != Status::wrong_result) {
    send();
    done = receive();
  }
  return std::move(done.outcome);
}

}  // namespace cltune
