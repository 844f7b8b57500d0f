#include "tuning/data_races.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <future>

#include "core/values.hpp"
#include "platform/host.hpp"
#include "runners/local_devices.hpp"
#include "space/awkward_problem.hpp"
#include "space/source/source.hpp"
#include "support/text.hpp"

namespace cltune {
namespace {

using Kind = WatchReport::Kind;

// To find races, Oclgrind keeps about 50 bytes for each byte of the buffers.
constexpr double most_bytes_for_races = 8 << 20;
constexpr double most_bytes_for_all_groups = 1 << 20;
constexpr double share_of_the_timeout = 0.3;

// The source with its work-items numbered from the other end. That cannot change what a kernel without a race computes.
// Reversing the groups too would make a kernel wait for ever that relies on the order in which they start.
std::string in_reverse_order(const std::string& source, bool groups_too) {
  return fmt::format(R"(
size_t cltune_local_id(uint d) {{ return get_local_size(d) - 1 - get_local_id(d); }}
size_t cltune_group_id(uint d) {{ return {0} ? get_num_groups(d) - 1 - get_group_id(d) : get_group_id(d); }}
size_t cltune_global_id(uint d) {{
  return {0} ? get_global_size(d) - 1 - get_global_id(d) : get_global_id(d) - get_local_id(d) + cltune_local_id(d);
}}
#undef get_local_id
#undef get_group_id
#undef get_global_id
#define get_local_id cltune_local_id
#define get_group_id cltune_group_id
#define get_global_id cltune_global_id
#line 1
{1})",
                     static_cast<int>(groups_too), source);
}

// Whether the source learns a work-item's place only from the three functions that in_reverse_order replaces.
bool can_be_reversed(const std::string& source) {
  return std::ranges::none_of(identifiers_of(source), [](const std::string& name) {
    const auto has = [&](std::string_view part) { return name.find(part) != std::string::npos; };
    return has("sub_group") || has("_linear_id") || name.starts_with("work_group_") || name.starts_with("__builtin_") ||
           name == "asm" || name.starts_with("__asm");
  });
}

std::string at_problem(const Problem& problem) { return problem.empty() ? "" : " at " + to_text(problem); }

RaceCheck not_checked(const std::string& cause, RaceCheck::Ending ending = RaceCheck::Ending::not_possible) {
  return {ending, "Not checked for data races: " + cause};
}

class RaceSearch {
 public:
  RaceSearch(Scheduler& scheduler, const RaceCandidate& candidate, const RaceSettings& settings)
      : scheduler_(scheduler),
        scope_(candidate.scope),
        parameters_(candidate.parameters),
        round_problem_(candidate.round_problem),
        settings_(settings) {}

  RaceFindings under_the_watcher() {
    RaceFindings findings{.check = not_checked("no problem at which it works is small enough for " + watcher_)};
    std::vector<std::string> clean;
    bool has_excused_a_race = false;
    const auto launches = small_launches();
    const Watch watch = space_.test.allows_races ? Watch::accesses : Watch::races_and_accesses;
    scheduler_.time_sheet().begin("looking for races");
    // A watcher keeps at most one core busy, so its runs overlap.
    std::vector<std::future<WatchedRun>> runs;
    runs.reserve(launches.size());
    for (const auto& one : launches)
      runs.push_back(std::async(is_cuda_ || usable_cores() > 1 ? std::launch::async : std::launch::deferred,
                                [&] { return simulate(one.second, watch); }));
    for (std::size_t k = 0; k < launches.size(); ++k) {
      const auto& [problem, launch] = launches[k];
      const WatchedRun run = runs[k].get();
      if (const auto race = harmful_race(run, launch)) return {failure_of(*race, problem)};
      if (const WatchReport* access = first_of(run, Kind::invalid_access)) return judge_access(*access, problem);
      if (run.outcome.status() == Status::timed_out && findings.check.ending == RaceCheck::Ending::passed)
        return findings;
      if (run.outcome.failure()) return {.check = why_unfinished(run, problem)};
      if (!problem.empty()) clean.push_back(to_text(problem));
      has_excused_a_race |= !run.reports.empty();
      findings.check = {
          RaceCheck::Ending::passed,
          fmt::format("{} found no {}invalid access in it{}{}", watcher_,
                      space_.test.allows_races ? ""
                                               : fmt::format("{}data race{} or ", has_excused_a_race ? "harmful " : "",
                                                             is_cuda_ ? " in shared memory" : ""),
                      clean.empty() ? "" : " at ", join(clean, " and at "))};
    }
    // Beside data that may be indices, the inputs keep their tuned lengths, and a read past their ends cannot show.
    const bool may_hide_accesses =
        scaling_space_.test.data_problem && findings.check.ending == RaceCheck::Ending::passed;
    if (auto failure = may_hide_accesses ? invalid_access_when_tuned(nullptr) : std::nullopt)
      return {std::move(failure)};
    return findings;
  }

  std::optional<Failure> provoked_on_the_device() {
    if (scheduler_.device().type != DeviceType::cpu || space_.test.allows_races || !space_.verified())
      return std::nullopt;
    const Outcome outcome = scheduler_.provoke(parameters_);
    return outcome.status() == Status::wrong_result ? *outcome.failure() : in_reverse_on_the_device();
  }

 private:
  std::optional<Failure> in_reverse_on_the_device() {
    if (space_.generator || !mentions_local_memory(space_.source) || !can_be_reversed(space_.source))
      return std::nullopt;
    Space reversed = space_;
    reversed.source = in_reverse_order(space_.source, /*groups_too=*/false);
    const Outcome outcome = scheduler_.verify(reversed, parameters_, scope_.problem());
    if (outcome.status() != Status::wrong_result) return std::nullopt;
    Failure failure = std::get<Failure>(outcome.verdict);
    failure.detail.insert(0, "wrong when each group's work-items run in reverse order (a missing barrier?): ");
    return failure;
  }

  // A kernel may take one path at round sizes and another at odd ones, so there is a launch for each, where it works.
  std::vector<std::pair<Problem, JobWithData>> small_launches() {
    std::vector<std::pair<Problem, JobWithData>> launches;
    std::set<Problem> tried;
    const auto add = [&](const Problem& problem) {
      auto launch = tried.insert(problem).second ? prepare(problem, most_bytes_for_races) : std::nullopt;
      if (launch) launches.emplace_back(problem, std::move(*launch));
    };
    add(round_problem_);
    if (launches.empty()) add(problem_like_the_tuned(scope_, parameters_, Tiles::of_all_parameters));
    add(awkward_problem_for_races(scope_, parameters_).value_or(round_problem_));
    // The time may suffice only for the smaller one.
    std::ranges::stable_sort(launches, {}, [](const auto& one) { return one.second.job.plan.bytes(); });
    return launches;
  }

  // Of a large problem, the first and the last group are quick to simulate, and make most invalid accesses. The others
  // are simulated, for as long as the time lasts, only if an access was `seen` at a small problem.
  std::optional<Failure> invalid_access_when_tuned(const WatchReport* seen) {
    const auto tuned = prepare(scope_.problem(), most_watched_bytes);
    if (!tuned) return std::nullopt;
    const LaunchPlan& plan = tuned->job.plan;
    if (!is_cuda_ && plan.bytes() > most_bytes_for_all_groups) {
      // The groups that are left out can leave a later step with bad indices.
      const bool takes_any = plan.chunks.front().steps.size() == 1 && !plan.loops;
      if (!takes_any && seen == nullptr) return std::nullopt;
      for (const WatchReport& report : simulate(*tuned, Watch::accesses_of_end_groups).reports) {
        if (takes_any || report.summary == seen->summary) return failure_of(report, scope_.problem());
      }
      if (seen == nullptr) return std::nullopt;
    }
    const WatchedRun run = simulate(*tuned, Watch::accesses);
    if (run.reports.empty()) return std::nullopt;
    return failure_of(run.reports.front(), scope_.problem());
  }

  // Only the tuned problem itself can show that an access is invalid there, since a kernel may rely on anything that
  // holds of its sizes.
  RaceFindings judge_access(const WatchReport& access, const Problem& problem) {
    const Failure failure = failure_of(access, problem);
    if (problem == scope_.problem()) return {failure};
    if (auto tuned = invalid_access_when_tuned(&access)) return {std::move(tuned)};
    return {.failed_trial = {{problem, trial_occasion(scaling_space_.test), failure.status,
                              watcher_ + " found " + access.summary}},
            .check = {RaceCheck::Ending::failed_elsewhere, failure.detail + ", so it is not served at such sizes"}};
  }

  // The launch at a problem, if its buffers are small enough and the real device gives the right output there.
  std::optional<JobWithData> prepare(const Problem& problem, double most_bytes) try {
    const bool is_tuned = problem == scope_.problem();
    JobFactory::Planned planned = scheduler_.plan(is_tuned ? space_ : scaling_space_, parameters_, problem);
    if (planned.failure || planned.plan.bytes() > most_bytes) return std::nullopt;
    JobWithData launch = scheduler_.job_for(Task::verify, planned);
    if (!is_tuned && scheduler_.await(launch.job, launch.data).failure()) return std::nullopt;
    return launch;
  } catch (const InputError&) {
    return std::nullopt;  // Its inputs or references cannot be made there.
  }

  WatchedRun simulate(const JobWithData& launch, Watch watch) const {
    const std::string path = settings_.watcher.value_or("");
    return is_cuda_ ? run_under_sanitizer(path, settings_.worker, settings_.device, watch, launch.job, launch.data)
                    : run_under_oclgrind(path, settings_.worker, settings_.device, watch, launch.job, launch.data);
  }

  static const WatchReport* first_of(const WatchedRun& run, Kind kind) {
    const auto found = std::ranges::find(run.reports, kind, &WatchReport::kind);
    return found != run.reports.end() ? &*found : nullptr;
  }

  std::optional<WatchReport> harmful_race(const WatchedRun& run, JobWithData launch) const {
    if (const WatchReport* race = first_of(run, Kind::write_write_race)) return *race;
    const WatchReport* race = first_of(run, Kind::read_write_race);
    if (race == nullptr) return std::nullopt;
    Status status = run.outcome.status();
    if (status == Status::ok && !is_cuda_ && can_be_reversed(launch.job.source)) {
      launch.job.source = in_reverse_order(launch.job.source, /*groups_too=*/true);
      // In `if (x > *most) *most = x`, the order decides how many work-items write.
      const WatchedRun reversed = simulate(launch, Watch::races_and_accesses);
      if (const WatchReport* writes = first_of(reversed, Kind::write_write_race)) return *writes;
      status = reversed.outcome.status();
      if (status == Status::ok && space_.verified()) return std::nullopt;
    }
    const auto suspect = std::ranges::find_if(run.reports, [](const WatchReport& report) {
      return report.kind == Kind::read_write_race && !report.looks_deliberate;
    });
    if (suspect != run.reports.end()) return *suspect;
    return status == Status::wrong_result ? std::optional(*race) : std::nullopt;
  }

  Failure failure_of(const WatchReport& report, const Problem& problem) const {
    const bool is_race = report.kind != Kind::invalid_access;
    return {
        is_race ? Status::wrong_result : Status::out_of_bounds, Phase::verify,
        fmt::format("{} found {}{}{}", watcher_, report.summary, problem.empty() ? "" : " (" + to_text(problem) + ")",
                    is_race ? R"(; if that is meant, give the space "allow_races": true)" : ""),
        std::nullopt, report.text};
  }

  RaceCheck why_unfinished(const WatchedRun& run, const Problem& problem) const {
    if (!run.machine_fault.empty())
      return not_checked(watcher_ + " does not work here: " + first_line(run.machine_fault),
                         RaceCheck::Ending::unavailable);
    const Failure* failure = run.outcome.failure();
    if (failure->status != Status::timed_out)
      return not_checked(
          fmt::format("{} cannot run it ({}: {})", watcher_, keyword(failure->status), first_line(failure->detail)));
    return not_checked(fmt::format("{} found nothing in {:.2g} s, but did not finish{}", watcher_,
                                   settings_.worker.limits.launch.count(), at_problem(problem)),
                       RaceCheck::Ending::too_slow);
  }

  Scheduler& scheduler_;
  const Scope& scope_;
  const Parameters& parameters_;
  const Problem& round_problem_;
  const RaceSettings& settings_;
  const Space& space_ = scheduler_.space();
  const bool is_cuda_ = space_.language == Language::cuda;
  const std::string watcher_ = watcher_name(space_.language);
  const Space scaling_space_ = with_scaling_test(space_, scope_, parameters_, settings_.baseline);
};

}  // namespace

RaceCandidate::RaceCandidate(const Scope& tuned, const Parameters& configuration)
    : scope(tuned),
      parameters(configuration),
      round_problem(problem_like_the_tuned(tuned, configuration, Tiles::of_the_workgroup)) {}

std::optional<RaceSettings> race_settings(const RunOptions& options, const DeviceInfo& device, Parameters baseline) {
  if (device.type == DeviceType::simulator || environment(watcher_variable(device.language())) == "off")
    return std::nullopt;
  WorkerSettings worker = worker_settings(options);
  worker.limits = {share_of_the_timeout * options.timeout, options.timeout};
  return RaceSettings{device, find_watcher(device.language()), std::move(worker), std::move(baseline)};
}

RaceCheck without_watcher(Language language) {
  return not_checked(fmt::format("{} is not installed", watcher_name(language)), RaceCheck::Ending::unavailable);
}

RaceFindings look_for_races(Scheduler& scheduler, const RaceCandidate& candidate, const RaceSettings& settings) {
  RaceSearch search(scheduler, candidate, settings);
  RaceFindings findings = settings.watcher ? search.under_the_watcher()
                                           : RaceFindings{.check = without_watcher(settings.device.language())};
  scheduler.time_sheet().begin("planning");
  if (!findings.failure && !findings.failed_trial && findings.check.ending != RaceCheck::Ending::passed)
    findings.failure = search.provoked_on_the_device();
  return findings;
}

}  // namespace cltune
