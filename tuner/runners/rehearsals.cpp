#include "runners/rehearsals.hpp"

#include <algorithm>
#include <mutex>

#include "device/binary_cache.hpp"
#include "platform/parallel.hpp"
#include "runners/launch_parts.hpp"

namespace cltune {
namespace {

// PoCL generates other code for a grid that is at least this long along an axis.
constexpr std::uint64_t least_large_grid = 65535;

// About what a rehearsal adds besides its launch: looking the program up in the cache, and preparing buffers.
constexpr double rehearsal_overhead_ms = 20;

// PoCL loads its library of built-in functions in the first build of each process.
constexpr double start_of_a_process_ms = 700;

// At the end of a batch some cores wait for the others, but results and the run's time limit wait for all of it.
constexpr std::chrono::seconds time_of_a_batch{2};

// Each process has its own copy of the buffers.
constexpr double share_of_the_memory = 0.25;

bool is_large(const StepPlan& step) {
  return !step.global.empty() && std::ranges::max(step.global) >= least_large_grid;
}

std::string program_of(const Job& job, const DeviceInfo& device) {
  return program_key(device, job.source, job.plan.build());
}

// Jobs with the same text here need the same code.
std::string code_of(const Job& job, const DeviceInfo& device) {
  std::string code = program_of(job, device);
  for (const StepPlan& step : job.plan.chunks.front().steps)
    code += " " + step.kernel + (is_large(step) ? " large " : " small ") +
            format_sizes(step.local.empty() ? step.global : step.local);
  return code;
}

// A small part of the launch that needs the same code as the whole.
std::optional<LaunchPlan> part_to_rehearse(const Job& job, const DeviceInfo& device) {
  if (job.plan.loops) {
    LaunchPlan first_pass = job.plan;
    first_pass.loops->most_passes = 1;
    return first_pass;
  }
  if (job.plan.chunks.front().steps.size() != 1) return std::nullopt;
  const StepPlan& step = job.plan.chunks.front().steps.front();
  const double share = is_large(step) ? 1.1 * least_large_grid / static_cast<double>(step.global.back()) : 0;
  auto part = part_of(job, share, device);
  return part && is_large(part->chunks.front().steps.front()) == is_large(step) ? part : std::nullopt;
}

Job rehearsal_of(const Job& job, const DeviceInfo& device) {
  Job rehearsal{Task::rehearse, job.source, part_to_rehearse(job, device).value_or(job.plan)};
  rehearsal.plan.checks.clear();
  return rehearsal;
}

}  // namespace

Rehearsals::Rehearsals(Worker& worker, DeviceInfo device, DeviceSettings settings, std::size_t cores, bool many_follow)
    : worker_(worker),
      device_(std::move(device)),
      settings_(std::move(settings)),
      cores_(cores),
      many_follow_(many_follow) {}

// The jobs of a new program go to one process, so that only that one builds it.
std::vector<Rehearsals::Turn> Rehearsals::turns_for(const std::vector<Waiting>& waiting) const {
  std::vector<Turn> turns;
  std::map<std::string, std::size_t> places;
  std::set<std::string> taken;
  for (const Waiting& one : waiting) {
    const std::string code = code_of(*one.job, device_);
    if (compiled_.contains(code) || !taken.insert(code).second) continue;
    const std::string program = program_of(*one.job, device_);
    const auto [place, is_new] = places.try_emplace(programs_.contains(program) ? code : program, turns.size());
    (is_new ? turns.emplace_back() : turns[place->second]).push_back(one);
  }
  return turns;
}

void Rehearsals::prepare(const std::vector<Waiting>& waiting) {
  const Job& first = *waiting.front().job;
  if (has_failed_ || gain_ms_.value_or(1) <= 0 || compiled_.contains(code_of(first, device_))) return;
  const std::vector<Turn> turns = turns_for(waiting);
  const double room = share_of_the_memory * static_cast<double>(device_.limits.global_mem_size) / first.plan.bytes();
  const auto processes = std::min(turns.size(), static_cast<std::size_t>(std::min(static_cast<double>(cores_), room)));
  const bool pays = many_follow_ || !others_.empty() ||
                    gain_ms_.value_or(0) * static_cast<double>(turns.size()) > start_of_a_process_ms;
  if (processes < 2 || !pays) return;
  // A process ends with the thread that started it.
  while (others_.size() + 1 < processes) {
    const WorkerSettings& own = worker_.settings();
    others_.emplace_back(WorkerSettings{own.program, own.limits, own.one_queue, own.stop, own.front_end})
        .open({device_.address.value(), settings_, /*measures=*/false});
  }

  std::mutex mutex;
  std::size_t next = 0;
  const auto end = std::chrono::steady_clock::now() + time_of_a_batch;
  on_threads(processes, [&](std::size_t process) {
    Worker& worker = process == 0 ? worker_ : others_[process - 1];
    std::unique_lock lock(mutex);
    while (!has_failed_ && next < turns.size() && std::chrono::steady_clock::now() < end) {
      for (const auto& [job, data] : turns[next++]) {
        lock.unlock();
        const std::optional<Outcome> outcome = worker.rehearse(rehearsal_of(*job, device_), *data);
        lock.lock();
        has_failed_ |= !outcome;
        if (!outcome) return;
        note(*job, *outcome, /*is_a_rehearsal=*/true);
        compiled_[code_of(*job, device_)] = outcome->build_ms;
      }
    }
  });
  if (has_failed_) others_.clear();
}

void Rehearsals::note(const Job& job, const Outcome& outcome, bool is_a_rehearsal) {
  programs_.insert(program_of(job, device_));
  if (outcome.failure()) return;
  // Compiling is shared among the cores, but a launch takes them all. A screening's time says nothing of a part's.
  const double launch_ms = !is_a_rehearsal && part_to_rehearse(job, device_) ? 0 : outcome.times_ms().front();
  const double gain_ms =
      outcome.build_ms - (outcome.build_ms + rehearsal_overhead_ms) / static_cast<double>(cores_) - launch_ms;
  gain_ms_ = (3 * gain_ms_.value_or(gain_ms) + gain_ms) / 4;
}

void Rehearsals::complete(const Job& job, Outcome& outcome) {
  const auto [code, is_new] = compiled_.try_emplace(code_of(job, device_));
  if (is_new) note(job, outcome, /*is_a_rehearsal=*/false);
  outcome.build_ms += std::exchange(code->second, 0);
}

}  // namespace cltune
