#include "runners/workers/worker.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <system_error>
#include <thread>
#include <utility>

#include <cltune/error.hpp>

#include "device/driver_words.hpp"
#include "platform/lasting_child.hpp"
#include "runners/workers/worker_keeper.hpp"
#include "support/text.hpp"

namespace cltune {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constexpr Seconds long_wait{2};
constexpr std::chrono::milliseconds longest_clearing{1000};

bool is_building(Activity activity) {
  return activity.phase == Phase::build || (activity.phase == Phase::launch && !activity.running);
}

bool is_stalled_build(const Ending& ending) {
  const auto* outcome = std::get_if<Outcome>(&ending);
  return outcome != nullptr && outcome->status() == Status::timed_out && outcome->failure()->phase == Phase::build;
}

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

// NVIDIA's driver opens eight hardware channels for each context. That takes most of a context's start-up and teardown
// time, and processes cannot do it in parallel. A single queue needs only one channel.
std::vector<std::string> driver_hints(const WorkerSettings& settings) {
  constexpr const char* channels = "CUDA_DEVICE_MAX_CONNECTIONS";
  if (!settings.one_queue || std::getenv(channels) != nullptr) return {};
  return {fmt::format("{}=1", channels)};
}

std::vector<std::string> surroundings_of(const std::vector<std::string>& command,
                                         const std::vector<std::string>& hints) {
  std::vector<std::string> all = inheritance();
  all.insert(all.end(), command.begin(), command.end());
  all.insert(all.end(), hints.begin(), hints.end());
  return all;
}

EnvironmentFault as_environment_fault(const Failure& failure) {
  return {failure.detail + (failure.log.empty() ? "" : "\n" + failure.log)};
}

// Why a worker did not answer a request that involves no configuration.
std::string cause_in(const protocol::Reply& reply) {
  if (const auto* fault = std::get_if<EnvironmentFault>(&reply)) return fault->cause;
  return as_environment_fault(std::get<Failure>(std::get<protocol::Done>(reply).outcome.verdict)).cause;
}

// The descriptors of the job's arrays are added to `descriptors`.
protocol::Run request_for(const Job& job, const JobData& data, std::vector<int>& descriptors) {
  protocol::Run run{.job = job, .live_arrays = data.live_arrays};
  const auto handle = [&](const SharedArray& array) { return protocol::handle_of(array, descriptors); };
  for (const auto& array : data.initial) run.initial.push_back(array ? std::optional(handle(*array)) : std::nullopt);
  for (const auto& array : data.expected) run.expected.push_back(handle(*array));
  if (data.produced) run.produced = handle(*data.produced);
  return run;
}

[[noreturn]] void driver_failed(const protocol::Reply& reply, Language language) {
  throw DeviceError(fmt::format("the {} driver does not start: {}\nCheck the driver with `{}`.", title_of(language),
                                cause_in(reply), language == Language::cuda ? "nvidia-smi" : "clinfo"));
}

}  // namespace

Worker::~Worker() {
  // A GPU's driver takes a tenth of a second to clear up after a process, which the command need not wait for.
  const bool is_left_to_end = settings_.front_end == FrontEnd::command && device_ && device_->measures;
  if (!(settings_.is_kept || is_left_to_end) || !process_ || opening_ || std::uncaught_exceptions() > 0) return;
  try {
    // The answer is awaited, so that the device's memory is free when the run returns.
    send(protocol::EndRun{});
    const auto packet = channel_->ready(longest_clearing) ? channel_->receive() : std::nullopt;
    const auto reply = packet ? protocol::decode_reply(packet->bytes) : std::nullopt;
    const auto* done = reply ? std::get_if<protocol::Done>(&*reply) : nullptr;
    if (done == nullptr || !done->reusable) return;
    settings_.is_kept ? worker_keeper::keep({std::move(process_), std::move(channel_), std::move(surroundings_)})
                      : process_->abandon();
  } catch (const std::exception&) {
    discard();  // The next run starts a worker of its own.
  }
}

void Worker::start() {
  if (process_) return;
  std::vector<std::string> command = settings_.launcher;
  command.insert(command.end(), {settings_.program, protocol::worker_argument});
  const std::vector<std::string> hints = driver_hints(settings_);
  if (settings_.is_kept) surroundings_ = surroundings_of(command, hints);
  auto kept = worker_keeper::take(surroundings_);
  // A kept process has had jobs, which may be the cause of a later failure.
  jobs_sent_ = kept ? 1 : 0;
  try {
    if (kept) {
      process_ = std::move(kept->process);
      channel_ = std::move(kept->channel);
    } else {
      auto ends = Channel::create();
      const auto spawn = [&] { return std::make_unique<Process>(command, "", ends.second.descriptor(), hints); };
      process_ = settings_.is_kept ? start_lasting_child(spawn) : spawn();
      channel_ = std::move(ends.first);
    }
  } catch (const std::system_error& error) {
    throw DeviceError(fmt::format("cannot start '{}' as a worker: {}; set CLTUNE_WORKER to the cltune program",
                                  settings_.program, error.code().message()));
  }
  has_launched_ = false;
  opening_ = device_.has_value();
  if (device_) send(*device_);
}

Outcome Worker::outcome_of(const Job& job, const JobData& data) {
  Ending ending = run(job, data);
  if (const auto* fault = std::get_if<EnvironmentFault>(&ending)) throw DeviceError(fault->cause);
  return std::get<Outcome>(std::move(ending));
}

void Worker::close() {
  channel_.reset();
  for (const auto since = Clock::now(); process_ && !process_->ended() && Clock::now() - since < long_wait;)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  discard();
}

void Worker::discard() {
  process_.reset();
  channel_.reset();
}

Discovery Worker::discover(Language language) {
  start();
  send(protocol::ListDevices{language});
  const protocol::Reply reply = await(Phase::plan);
  if (!process_ && jobs_sent_ > 0) return discover(language);  // A kept process was already dying.
  if (!std::holds_alternative<Discovery>(reply)) driver_failed(reply, language);
  return std::get<Discovery>(reply);
}

void Worker::open(protocol::Open request) {
  start();
  device_ = std::move(request);
  opening_ = true;
  send(*device_);
}

void Worker::await_open() {
  start();
  if (!opening_) return;
  const protocol::Reply reply = await(Phase::plan);
  opening_ = false;
  if (std::holds_alternative<protocol::Opened>(reply)) return;
  if (!process_) driver_failed(reply, language());
  discard();
  throw DeviceError(
      fmt::format("cannot open the device: {}. It may be busy or out of memory; `cltune devices` lists the others",
                  cause_in(reply)));
}

// While it opens the device, a worker builds only cltune's own kernels.
Seconds Worker::limit_of(Activity activity) const {
  if (activity.running) return settings_.limits.launch;
  return is_building(activity) && !opening_ ? settings_.limits.build() : settings_.limits.other();
}

// The answer to the last request. If the worker dies or hangs instead, it is discarded, and the reply says why.
protocol::Reply Worker::await(Phase phase, const VerifyFunction& verify) {
  Activity activity{phase};
  for (auto since = Clock::now(), heard = since;;) {
    if (settings_.on_activity) settings_.on_activity(activity_name(activity));
    if (settings_.stop.requested()) {
      discard();
      throw Interrupted{};
    }
    if (!channel_->ready(stop_latency)) {
      process_->limit_output();
      if (activity.waiting) {
        if (settings_.on_long_wait && Clock::now() - since > long_wait) std::exchange(settings_.on_long_wait, {})();
        continue;
      }
      // A worker repeats its notice for as long as the driver says that a launch has not begun. If the notices stop,
      // the driver's answer is waiting for a running kernel.
      const bool blocked =
          activity.phase == Phase::launch && Clock::now() - heard > std::max(settings_.limits.launch, long_wait);
      const Activity late = blocked ? Activity{Phase::launch, /*running=*/true} : activity;
      // Poll once more, in case this process was suspended and the worker has answered meanwhile.
      if (Clock::now() - since > limit_of(late) && !channel_->ready({})) return explain_end(late, limit_of(late));
      continue;
    }
    auto packet = channel_->receive();
    auto reply = packet ? protocol::decode_reply(packet->bytes) : std::nullopt;
    if (!reply) return explain_end(activity, std::nullopt);
    if (const auto* bug = std::get_if<protocol::InternalError>(&*reply))
      throw std::logic_error("in a worker: " + bug->what);
    if (const auto* question = std::get_if<protocol::VerifyQuestion>(&*reply)) {
      // An observed launch asks again and again while it runs. Only the time for the answers extends its deadline.
      const auto spent = activity.running ? Clock::now() - since : Clock::duration();
      if (spent > limit_of(activity)) return explain_end(activity, limit_of(activity));
      answer(*question, std::move(packet->descriptors), verify);
      heard = Clock::now();
      since = heard - spent;
      continue;
    }
    if (!std::holds_alternative<Activity>(*reply)) return std::move(*reply);
    const Activity before = std::exchange(activity, std::get<Activity>(*reply));
    has_launched_ |= activity.phase == Phase::launch;
    heard = Clock::now();
    if (before.phase != Phase::launch || before.running || !is_building(activity)) since = heard;
  }
}

void Worker::answer(const protocol::VerifyQuestion& question, std::vector<Descriptor> descriptors,
                    const VerifyFunction& verify) {
  try {
    std::vector<std::shared_ptr<SharedArray>> buffers;
    buffers.reserve(question.buffers.size());
    for (const auto& [id, size, type] : question.buffers)
      buffers.push_back(
          std::make_shared<SharedArray>(std::move(descriptors.at(buffers.size())), id, type, size, /*writable=*/true));
    send(protocol::VerifyAnswer{verify(question.words, buffers)});
  } catch (...) {
    discard();
    throw;
  }
}

protocol::Reply Worker::explain_end(Activity activity, std::optional<Seconds> passed_limit) {
  // After its channel closes, give the worker a moment to exit by itself, so that its own exit status is reported.
  for (const auto since = Clock::now(); !passed_limit && !process_->ended() && Clock::now() - since < long_wait;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  const bool ended_by_itself = process_->ended();
  process_->kill();
  const ProcessEnd end = process_->wait();
  end_was_unclear_ = !end.known;
  Failure failure{Status::crashed, activity.phase, "", std::nullopt, std::string(trim(process_->take_output()))};
  discard();
  if (passed_limit && is_building(activity) && !opening_) {
    const std::string detail = fmt::format("building took more than {:g} s; a larger {} allows more",
                                           passed_limit->count(), spelling(Option::build_timeout, settings_.front_end));
    // The stored build time tells a later run whether its own limit is longer.
    return protocol::Done{{.verdict = Failure{Status::timed_out, Phase::build, detail, std::nullopt, failure.log},
                           .build_ms = 1000 * passed_limit->count()},
                          /*reusable=*/false};
  }
  if (passed_limit) {
    failure.status = Status::timed_out;
    failure.detail = fmt::format("{} took more than {:g} s; a larger {} allows more",
                                 activity.running ? "one launch" : activity_name(activity), passed_limit->count(),
                                 spelling(Option::timeout, settings_.front_end));
  } else {
    failure.detail = fmt::format("the worker ended with {} while {}", end.text,
                                 activity.phase == Phase::launch ? "launching" : activity_name(activity));
  }
  // PoCL 6 leaves declared arrays out of the local memory that it reports, and aborts if they do not fit.
  if (end.aborted && shows(failure.log, DriverSign::too_much_local_memory)) {
    failure = {Status::unfit, Phase::setup, "its bytes of local memory exceed the device's", std::nullopt, failure.log};
    return protocol::Done{{failure}, /*reusable=*/false};
  }
  const bool nothing_of_the_kernel_ran = activity.phase == Phase::setup && !has_launched_;
  if ((ended_by_itself && end.external_cause) || nothing_of_the_kernel_ran) return as_environment_fault(failure);
  if (!passed_limit && activity.phase == Phase::launch) failure.detail += "; does the kernel stay inside its buffers?";
  return protocol::Done{{failure}, /*reusable=*/false};
}

// Sends a request and waits for the answer. Discards the worker process unless it is fit for more work.
Ending Worker::exchange(const protocol::Request& request, const std::vector<int>& descriptors,
                        const VerifyFunction& verify, Inspection* inspection) {
  await_open();
  process_->take_output();
  ++jobs_sent_;
  channel_->send(protocol::encode(request), descriptors);
  protocol::Reply reply = await(Phase::setup, verify);
  auto* done = std::get_if<protocol::Done>(&reply);
  if (done != nullptr && process_) done->outcome.printed = process_->take_output();
  if (done == nullptr || !done->reusable) discard();
  if (done == nullptr) return std::get<EnvironmentFault>(reply);
  if (inspection != nullptr) *inspection = std::move(done->inspection);
  return std::move(done->outcome);
}

// Whether the machine can still build and launch a kernel that no cache holds.
bool Worker::runs_a_trivial_kernel() try {
  const protocol::Open& device = device_.value();
  const std::string source = fmt::format("{} {{ *cltune_out = {}u % 255; }}", probe_heading(language()),
                                         static_cast<std::uint32_t>(Clock::now().time_since_epoch().count()));
  // A worker that has ended stays so, since that tells the callers how its job went.
  Worker replacement(settings_);
  if (!process_) replacement.open({device.address, device.settings, /*measures=*/false, device.only_builds_for});
  const protocol::Build build{source, {"", {probe_kernel}}, /*for_others=*/false, device.only_builds_for ? 0U : 1U};
  const Ending ending = (process_ ? *this : replacement).exchange(build, {});
  const auto* outcome = std::get_if<Outcome>(&ending);
  return outcome != nullptr && outcome->failure() == nullptr;
} catch (const DeviceError&) {
  return false;
}

// Some drivers say only in words that the machine has run out of something. A user's source can put the same words into
// a log, so the machine is blamed only if it also fails without that source.
Ending Worker::request(const protocol::Request& request, const std::vector<int>& descriptors,
                       const VerifyFunction& verify, Inspection* inspection) {
  Ending ending = exchange(request, descriptors, verify, inspection);
  const auto* outcome = std::get_if<Outcome>(&ending);
  const Failure* failure = outcome != nullptr ? outcome->failure() : nullptr;
  if (failure == nullptr || !shows(failure->log, DriverSign::exhaustion) || runs_a_trivial_kernel()) return ending;
  discard();
  return as_environment_fault(*failure);
}

std::variant<Inspection, Failure> Worker::inspect(const std::string& source, const BuildOptions& options,
                                                  std::size_t probe_bytes) {
  Inspection inspection;
  const Ending ending =
      request(protocol::Build{source, options, /*for_others=*/false, probe_bytes}, {}, {}, &inspection);
  if (const auto* fault = std::get_if<EnvironmentFault>(&ending)) throw DeviceError(fault->cause);
  if (const Failure* failure = std::get<Outcome>(ending).failure()) return *failure;
  return inspection;
}

std::optional<Outcome> Worker::build(const std::string& source, const BuildOptions& options) {
  Ending ending = request(protocol::Build{source, options, /*for_others=*/true}, {});
  return process_ || is_stalled_build(ending) ? std::optional(std::get<Outcome>(std::move(ending))) : std::nullopt;
}

std::optional<Outcome> Worker::rehearse(const Job& job, const JobData& data) try {
  std::vector<int> descriptors;
  const protocol::Request message = request_for(job, data, descriptors);
  Ending ending = exchange(message, descriptors);
  return process_ ? std::optional(std::get<Outcome>(std::move(ending))) : std::nullopt;
} catch (const DeviceError&) {
  return std::nullopt;  // If the cause lasts, the screening meets it too, and reports it.
}

Ending Worker::run(const Job& job, const JobData& data) {
  std::vector<int> descriptors;
  const protocol::Request message = request_for(job, data, descriptors);
  Ending ending = request(message, descriptors, data.verify_function);
  if (is_stalled_build(ending)) return ending;
  const auto* outcome = std::get_if<Outcome>(&ending);
  // Never retry a wrong result: its inputs were verified to be intact, and a kernel with a race could pass a retry.
  const bool may_have_other_cause =
      outcome == nullptr || ((jobs_sent_ > 1 || end_was_unclear_) && outcome->status() != Status::wrong_result);
  return !process_ && may_have_other_cause ? request(message, descriptors, data.verify_function) : std::move(ending);
}

}  // namespace cltune
