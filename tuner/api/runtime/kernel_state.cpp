#include "api/runtime/kernel_state.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <filesystem>
#include <functional>

#include "cuda/discovery.hpp"
#include "opencl/discovery.hpp"

namespace cltune {
namespace {

// Turns what the launcher throws into the library's own errors.
template <class Action>
auto with_public_errors(const std::string& name, Action action) try {
  return action();
} catch (const Rejected& rejected) {
  const Failure& failure = rejected.failure;
  if (failure.phase == Phase::launch) throw InputError(name + ": " + failure.detail);  // An expression has failed.
  throw DeviceError(fmt::format("{}: {}{}{}", name, failure.detail, failure.log.empty() ? "" : "\n", failure.log));
} catch (const DriverError& error) {
  throw DeviceError(name + ": " + error.text);
} catch (const std::system_error& error) {
  throw DeviceError(name + ": " + error.what());
}

// For code whose errors do not name the space.
template <class Action>
auto naming_the_space(const std::string& name, Action action) {
  return with_public_errors(name, [&] {
    try {
      return action();
    } catch (const InputError& error) {
      throw InputError(name + ": " + error.what());
    }
  });
}

std::unique_ptr<Device> adopt(const ApplicationDevice& device, Language of_space) {
  if (device.language == of_space)
    return of_space == Language::cuda ? cuda::open_device(device.cuda_ordinal)
                                      : adopt_device(device.context, device.device);
  throw InputError(of_space == Language::cuda
                       ? "this is a space for CUDA, so give its Kernel no OpenCL context or device"
                       : "this is a space for OpenCL, so give its Kernel a context and a device");
}

// A service often has no home folder, and so no default database. Only tuning needs one.
std::optional<std::string> own_database(const KernelOptions::Data& options) try {
  return std::filesystem::absolute(options.database.empty() ? db::default_path() : options.database);
} catch (const DatabaseError&) {
  if (options.shipped.empty() && (options.on_miss == OnMiss::tune || options.on_miss == OnMiss::tune_in_background))
    throw;
  return std::nullopt;
}

// The options' files seem to lie in a folder that does not exist, so that no real file is taken for one of them.
Program read_program(const std::string& space, const KernelOptions::Data& options) {
  if (options.program) return *options.program;
  if (!options.files.contains(inner_path(space)))
    return load_program(std::filesystem::absolute(space.empty() ? "." : space));
  const std::string folder = "<embedded>/";
  std::map<std::string, std::string> files;
  for (const auto& [name, bytes] : options.files) files[folder + name] = bytes;
  for (const auto& path : options.shipped) files.erase(folder + inner_path(path));
  return load_program(folder + inner_path(space), std::move(files));
}

std::vector<ShippedDatabase> shipped_databases(const KernelOptions::Data& options) {
  std::vector<ShippedDatabase> shipped;
  for (const auto& path : options.shipped) {
    const auto file = options.files.find(inner_path(path));
    shipped.push_back(file != options.files.end()
                          ? ShippedDatabase{path, file->second}
                          : ShippedDatabase{std::filesystem::absolute(path.empty() ? "." : path)});
  }
  return shipped;
}

// Values differ in their keys wherever they differ in their kinds or their bits.
void add_to_key(const expr::Value& value, SizesKey& key) {
  key.push_back(static_cast<std::int64_t>(value.kind()));
  if (value.kind() == expr::Value::Kind::list) {
    key.push_back(std::ssize(value.list()));
    for (const expr::Value& item : value.list()) add_to_key(item, key);
  } else if (value.is_integral()) {
    key.insert(key.end(),
               {static_cast<std::int64_t>(value.integral()), static_cast<std::int64_t>(value.integral() >> 64)});
  } else {
    key.push_back(std::bit_cast<std::int64_t>(value.floating()));
  }
}

}  // namespace

KernelState::KernelState(const std::string& space, const ApplicationDevice& device, const KernelOptions::Data& options)
    : program_(read_program(space, options)),
      device_(naming_the_space(program_.name, [&] { return adopt(device, program_.language); })),
      waits_for_tuning_(options.on_miss == OnMiss::tune),
      database_(own_database(options)),
      preparer_(program_, *device_, {program_, database_, shipped_databases(options)}, options),
      launcher_(*device_, {program_, /*replaces_scratch=*/options.on_miss != OnMiss::guess}) {
  if (!database_ || (!waits_for_tuning_ && options.on_miss != OnMiss::tune_in_background)) return;
  TuningCommand command{program_.path,
                        {},
                        *database_,
                        {"--device=" + (device.language == Language::cuda ? id_of(device_->info().address.value())
                                                                          : selector_of(device.device)),
                         "--cache=" + keyword(options.cache.value_or(CacheMode::cold))}};
  if (options.files.contains(inner_path(space))) {
    command.space = inner_path(space);
    command.files = options.files;
  }
  tuner_.emplace(std::move(command), options.time_limit, std::bind_front(&KernelState::forget_answers, this));
}

std::optional<SharedEvent> KernelState::enqueue(const LaunchRequest& request, const ApplicationCall& call) {
  std::unique_lock lock(launch_mutex_);
  ProblemLaunches* known = launches_for(request, /*with_winners=*/false, lock);
  if (known == nullptr) return std::nullopt;
  return naming_the_space(program_.name, [&] {
    if (known->is_empty()) return enqueue_nothing(call);
    const std::size_t leader = leader_of(*known);
    const auto turn = known->race ? known->race->turn() : std::nullopt;
    LaunchEvents events = launcher_.enqueue(known->launch(turn.value_or(leader)), call, turn.has_value());
    if (turn) known->race->add(*turn, events);
    return std::move(events.end);
  });
}

std::optional<Winner> KernelState::winner(const LaunchRequest& request) {
  std::unique_lock lock(launch_mutex_);
  ProblemLaunches* known = launches_for(request, /*with_winners=*/true, lock);
  if (known == nullptr) return std::nullopt;
  if (!known->is_empty()) return known->winner(leader_of(*known));
  throw InputError(program_.name +
                   ": the problem is empty, so it has no configuration, and enqueue() launches nothing");
}

void KernelState::wait() {
  if (tuner_) tuner_->wait();
}

// OpenCL has no buffer of no bytes, so the buffers may be null.
SharedEvent KernelState::enqueue_nothing(const ApplicationCall& call) {
  for (const KernelArgument& given : call.arguments) {
    if (given.kind == KernelArgument::Kind::buffer || given.kind == KernelArgument::Kind::device_memory)
      position_of_buffer(program_.buffers, given.name);
  }
  return launcher_.enqueue_nothing(call);
}

// Releases the lock while it looks up, tunes and builds, so that launches at other problems go on.
ProblemLaunches* KernelState::launches_for(const LaunchRequest& request, bool with_winners,
                                           std::unique_lock<std::mutex>& lock) {
  for (;;) {
    set_key(request);
    ProblemLaunches* known = cache_.find(key_);
    if (known != nullptr && (!with_winners || known->is_empty() || known->winner(0))) return known;
    const SizesKey key = key_;
    const std::size_t generation = generation_;
    lock.unlock();
    auto prepared = prepare(key, request, with_winners);
    lock.lock();
    // If a tuning has ended meanwhile, the answer may be out of date.
    if (generation == generation_) return prepared ? &cache_.keep(key, std::move(*prepared)) : nullptr;
  }
}

void KernelState::set_key(const LaunchRequest& request) {
  const std::span<const NamedSize> sizes = request.sizes;
  key_.clear();
  std::size_t found = 0;
  for (const auto& size : program_.problem) {
    const auto given =
        std::find_if(sizes.begin(), sizes.end(), [&](const NamedSize& one) { return one.name == size.first; });
    key_.push_back(given != sizes.end() ? given->value : size.second);
    found += given != sizes.end() && given->value >= 0 ? 1 : 0;
  }
  if (request.values != nullptr) {
    for (const auto& given : *request.values) add_to_key(given.second, key_);
  }
  if (found == sizes.size()) return;
  for (const auto& [name, value] : sizes) {
    with_sizes(program_.problem, {{std::string(name), 0}}, program_.name);
    if (value < 0)
      throw InputError(fmt::format("{}: the size '{}' is {}, which is negative", program_.name, name, value));
  }
  throw InputError(program_.name + ": a size is given twice");
}

std::optional<std::vector<LaunchCandidate>> KernelState::prepare(const SizesKey& key, const LaunchRequest& request,
                                                                 bool with_winners) {
  Problem problem = program_.problem;
  std::size_t position = 0;
  for (auto& size : problem) size.second = key[position++];
  const CallValues values = request.values != nullptr ? *request.values : CallValues();
  if (empty_problems_.contains(problem, values)) return std::vector<LaunchCandidate>();
  const auto attempt = [&](bool declines_a_miss) {
    return with_public_errors(program_.name,
                              [&] { return preparer_.prepare(problem, values, with_winners, declines_a_miss); });
  };
  if (auto prepared = attempt(tuner_ || request.declines_a_miss); prepared || !tuner_) return prepared;
  tuner_->request(problem);
  if (waits_for_tuning_) tuner_->wait(&problem);
  return attempt(false);
}

void KernelState::forget_answers() {
  const std::lock_guard lock(launch_mutex_);
  cache_.clear();
  ++generation_;
}

void KernelState::forget_answers_and_buffers(const Problem& problem) {
  preparer_.forget_contract(problem);
  forget_answers();
}

}  // namespace cltune
