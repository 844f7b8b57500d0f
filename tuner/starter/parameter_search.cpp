#include "starter/parameter_search.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <shared_mutex>

#include "core/values.hpp"
#include "platform/parallel.hpp"
#include "runners/job_factory.hpp"
#include "runners/local_devices.hpp"
#include "space/constraints/enumeration.hpp"
#include "space/plan/planner.hpp"
#include "space/source/source.hpp"
#include "starter/experiments.hpp"
#include "support/text.hpp"

namespace cltune {
namespace {

using Clock = std::chrono::steady_clock;
using Kind = Candidate::Kind;

constexpr std::chrono::seconds usual_search_time{60};
constexpr std::size_t most_macros = 100;
// A launch with the wrong tie runs past its buffers, and should harm no other memory.
constexpr std::uint64_t most_slack_bytes = 256 << 20;

constexpr const char* out_of_time = "the search ran out of time; raise --time";
constexpr const char* blind_check =
    "the outputs stay the same if a part of the input is lost, as a maximum does, so a value that skips data could win";
constexpr const char* other_results = "other values give other results";

bool has_run(Status status) { return status != Status::build_failed && status != Status::unfit; }

[[noreturn]] void refuse_default(Status status) {
  throw InputError("with guessed arguments, the default configuration " +
                   (status == Status::wrong_result ? "does not give the same outputs twice"
                                                   : fmt::format("fails ({})", keyword(status))));
}

class ParameterSearch {
 public:
  ParameterSearch(const SearchedSpace& searched, RunOptions options, Clock::time_point deadline,
                  const std::function<void(const Candidate&)>& tell)
      : searched_(searched), options_(std::move(options)), tell_(tell), conditionals_(searched.space.source) {
    shared_.deadline = deadline;
  }

  FoundParameters run() {
    // A draft that reads far beyond its guessed buffers should crash, and not compare spare memory.
    if (!searched_.drafted_macros) options_.most_slack_bytes = most_slack_bytes;
    shared_.is_on_host = shares_cores(searched_.device.type);
    shared_.launcher = devices_.open_worker(searched_.device);
    plan_originals();
    Bench bench(*this);
    read_source(*bench.worker);
    try {
      if (searched_.drafted_macros) try_the_draft(bench);
      is_blind_ = !bench.experiments.notices_lost_inputs(searched_.drafted_macros.has_value());
    } catch (const OutOfTime&) {
      // Each candidate then says so.
    }
    for (Candidate& range : extents_of(Kind::range)) {
      settle(bench, found_.candidates.emplace_back(range));
      is_free_[range.axis] = !found_.candidates.back().values.empty();
    }
    next_ = found_.candidates.size();
    std::ranges::copy(extents_of(Kind::local_size), std::back_inserter(found_.candidates));
    for (const auto& [name, value] : macros_) {
      if (!searched_.drafted_macros || searched_.drafted_macros->contains(name))
        found_.candidates.push_back({Kind::macro, name, std::stoll(value)});
    }
    settle_the_rest(bench);

    std::erase_if(found_.candidates, [](const Candidate& one) { return one.values.empty() && one.why_none.empty(); });
    MacroValues parameters;
    for (const Candidate& one : found_.candidates) {
      if (!one.values.empty() || searched_.drafted_macros) parameters[one.name] = std::to_string(one.own);
    }
    found_.divisions = exact_divisions(conditionals_, kernel_, parameters, macros_);
    found_.geometries = originals_.geometries;
    return std::move(found_);
  }

 private:
  // A worker must end on the thread that started it.
  struct Bench {
    explicit Bench(ParameterSearch& search)
        : devices(search.options_, Language::opencl, /*one_queue=*/true),
          worker(devices.open_worker(search.searched_.device)),
          experiments(*worker, search.shared_) {}

    LocalDevices devices;
    std::unique_ptr<Worker> worker;
    Experiments experiments;
  };

  void plan_originals() {
    const Space& space = searched_.space;
    const Domain domain(Scope(space, space.problem, searched_.device));
    own_ = baseline_of(domain, Enumeration(domain));
    const auto produce = [&](const Job& job, const JobData& data) {
      Outcome outcome = shared_.launcher->outcome_of(job, data);
      if (outcome.failure() != nullptr) refuse_default(outcome.failure()->status);
      return outcome;
    };
    JobFactory factory(space, searched_.device, own_, options_.timeout, Stop(options_.cancel), produce);
    for (std::size_t k = 0; k < searched_.problems; ++k) {
      auto planned = factory.plan(space, own_, k == 0 ? space.problem : Problem{{searched_.index, k}});
      if (planned.failure) throw InputError(planned.failure->detail);
      const LaunchPlan& plan = originals_.jobs.emplace_back(factory.job_for(Task::verify, planned, {})).job.plan;
      originals_.geometries.push_back(geometry_of(plan.chunks.front().steps.front(), searched_.is_tied_to_groups));
    }
    kernel_ = first_plan().chunks.front().steps.front().kernel;
  }

  const LaunchPlan& first_plan() const { return originals_.jobs.front().job.plan; }

  bool has_partial_results() const {
    return std::ranges::any_of(first_plan().checks, [](const CheckPlan& check) { return check.reduce.has_value(); });
  }

  void read_source(Worker& worker) {
    conditionals_.resolve(worker, first_plan().options);
    MacroValues given;
    for (const auto& macro : searched_.space.macros) {
      if (own_.contains(macro.name)) given[macro.name] = to_text(own_.at(macro.name));
    }
    macros_ = numeric_macros(conditionals_, kernel_, given);
    const expr::Names& taken = searched_.space.slots.names;
    std::erase_if(macros_, [&](const auto& macro) {
      const std::string& name = macro.first;
      return !given.contains(name) && (std::ranges::count(taken, name) > 0 || is_reserved_in_spaces(name));
    });
    while (macros_.size() > most_macros) macros_.erase(std::prev(macros_.end()));
    std::set<std::string> names;
    for (const auto& macro : macros_) names.insert(macro.first);
    const std::string source = with_guards(searched_.space.source, names);
    for (JobWithData& original : originals_.jobs) original.job.source = source;
    code_ = code_of_kernel(conditionals_, kernel_, macros_);
    divisions_ = exact_divisions(conditionals_, kernel_, macros_, macros_);
    requires_local_size_ = std::ranges::count(code_, "reqd_work_group_size") > 0;
  }

  // No program has shown that a draft's launch works, or that it needs all of its range. Idle work-items would let a
  // wrong tie pass, so the experiments do without them.
  void try_the_draft(Bench& bench) {
    if (const auto failure = bench.experiments.failure_of({Kind::range, "", 1}, Tie(), 1)) refuse_default(*failure);
    Geometry& geometry = originals_.geometries.front();
    for (std::size_t axis = 0; axis < geometry.range.size(); ++axis) {
      const Candidate range{Kind::range, "", 2, axis};
      Tie alone;
      alone.range[axis] = 1;
      Geometry whole = geometry;
      while (geometry.range[axis] > 1 && !bench.experiments.failure_of(range, alone, 1))
        geometry = scaled(geometry, range, alone, 1).value();
      is_free_[axis] = geometry.range[axis] == 1;
      if (is_free_[axis]) geometry = std::move(whole);
    }
  }

  // A limit acts only on a problem that is larger.
  bool is_beyond_the_draft(const Candidate& candidate) const {
    const auto is_reached = [&](const auto& size) { return size.second <= candidate.own; };
    return searched_.drafted_macros && is_free_macro(candidate) &&
           std::ranges::any_of(searched_.space.problem, is_reached);
  }

  std::vector<Candidate> extents_of(Kind kind) const {
    // The program reads as many partial results as it has launched workgroups.
    if (searched_.drafted_macros || (kind == Kind::range ? has_partial_results() : requires_local_size_)) return {};
    return extent_candidates(kind, searched_.space, code_, originals_.geometries);
  }

  // Nearly all of an experiment's time goes to its build, so each builder gets candidates of its own.
  void settle_the_rest(Bench& first) {
    const auto work = [&](Bench& bench) {
      for (std::size_t k = next_++; k < found_.candidates.size(); k = next_++) settle(bench, found_.candidates[k]);
    };
    const std::size_t count = std::min(experiment_threads(options_), found_.candidates.size() - next_);
    std::shared_mutex working;
    on_threads(count, [&](std::size_t thread) {
      {
        const std::shared_lock lock(working);
        std::optional<Bench> own;
        work(thread == 0 ? first : own.emplace(*this));
      }
      // This thread may have restarted the launcher, which would end with it.
      const std::lock_guard until_all_have_ended(working);
    });
  }

  void settle(Bench& bench, Candidate& candidate) {
    std::vector<std::int64_t> steps = steps_from(candidate, code_);
    try {
      if (Clock::now() > shared_.deadline) throw OutOfTime();
      if (candidate.kind == Kind::macro && std::ranges::count(code_, candidate.name) == 0) {
        std::erase_if(steps, [&](std::int64_t value) { return !changes_the_code(bench, candidate, value); });
        if (steps.empty()) return;
      }
      candidate.why_none = is_blind_ ? blind_check : try_steps(bench, candidate, steps);
    } catch (const OutOfTime&) {
      candidate.why_none = out_of_time;
    }
    if (!candidate.why_none.empty()) candidate.values.clear();
    const std::lock_guard lock(telling_);
    tell_(candidate);
  }

  bool changes_the_code(Bench& bench, const Candidate& candidate, std::int64_t value) const try {
    Conditionals other(originals_.jobs.front().job.source);
    other.resolve(*bench.worker, bench.experiments.options_for(candidate, value));
    return code_of_kernel(other, kernel_, macros_) != code_;
  } catch (const InputError&) {
    return false;
  }

  bool keeps_divisions_exact(const Candidate& candidate, std::int64_t value) const {
    MacroValues changed = macros_;
    if (candidate.kind == Kind::macro) changed[candidate.name] = std::to_string(value);
    return std::ranges::all_of(divisions_, [&](const Division& one) { return one.is_exact(changed); });
  }

  // Sets the candidate's tie and values, or returns why it is no parameter.
  std::string try_steps(Bench& bench, Candidate& candidate, const std::vector<std::int64_t>& steps) const {
    std::string why_none =
        steps.empty() ? "it can be neither halved nor doubled" : "other values leave a remainder in a division";
    std::vector<std::int64_t> passed;
    std::vector<std::int64_t> hopeful;  // They may work once other parameters change too.
    std::optional<Tie> tie;
    bool needs_tie = false;
    for (const std::int64_t value : steps) {
      if (!keeps_divisions_exact(candidate, value)) {
        if (value > 0) hopeful.push_back(value);
        continue;
      }
      const std::optional<Status> failure = find_tie(bench, candidate, value, tie);
      if (!failure) {
        passed.push_back(value);
        if (value == 0) tie.reset();  // Zero shows nothing of how a launch scales.
        continue;
      }
      why_none = has_run(*failure) ? other_results : "other values do not build, or do not fit the device";
      if (!passed.empty() || value == 0) continue;
      if (candidate.kind == Kind::range) break;
      needs_tie = has_run(*failure);
      if (needs_tie && !requires_local_size_) break;
    }
    candidate.tie = tie.value_or(Tie());
    // A limit or a count of iterations can be doubled without effect. But a required local size may have a minimum.
    if (passed.empty() || (needs_tie && candidate.tie.local == Tie().local)) return why_none;
    if (is_beyond_the_draft(candidate)) return "it may be a limit that a small problem does not reach";
    if (candidate.tie != Tie()) std::erase(passed, 0);
    if (needs_tie) hopeful.push_back(candidate.own / 2);  // That minimum is mostly another macro.
    hopeful.insert(hopeful.end(), passed.begin(), passed.end());
    candidate.values = values_towards(candidate, hopeful);
    std::string doubt;
    if (!is_free_macro(candidate)) passed.resize(1);
    for (auto value = passed.begin(); value != passed.end() && doubt.empty(); ++value)
      doubt = doubt_on_fresh_data(bench, candidate, *value);
    return doubt.empty() && is_free_macro(candidate) ? try_ends(bench, candidate, passed) : doubt;
  }

  static std::string doubt_on_fresh_data(Bench& bench, const Candidate& candidate, std::int64_t value) {
    const auto agreement = bench.experiments.on_fresh_data(candidate, value);
    if (agreement == Experiments::Agreement::differs) return "other values give other results on other data";
    const bool is_unproven = agreement == Experiments::Agreement::unknown && is_free_macro(candidate);
    return is_unproven ? "the kernel cannot be compared with itself on other data" : "";
  }

  // A macro that the launch does not follow may just as well be a limit, or a count of iterations.
  static bool is_free_macro(const Candidate& candidate) {
    return candidate.kind == Kind::macro && candidate.tie == Tie();
  }

  // Shortens the list until each end has passed, or cannot run unless other parameters change too. Returns why the
  // macro is no parameter after all, or "".
  std::string try_ends(Bench& bench, Candidate& candidate, const std::vector<std::int64_t>& passed) const {
    std::vector<std::int64_t>& values = candidate.values;
    for (const bool is_least : {true, false}) {
      for (;; values.erase(is_least ? values.begin() : values.end() - 1)) {
        const std::int64_t end = is_least ? values.front() : values.back();
        if (end == candidate.own || std::ranges::count(passed, end) > 0 || !keeps_divisions_exact(candidate, end))
          break;
        try {
          const auto failure = bench.experiments.failure_of(candidate, candidate.tie, end);
          if (failure && has_run(*failure)) continue;
          if (std::string doubt = failure ? "" : doubt_on_fresh_data(bench, candidate, end); !doubt.empty())
            return doubt;
          break;
        } catch (const OutOfTime&) {
          continue;
        }
      }
    }
    return "";
  }

  // What a draft's own formulas give for a value. Empty for any other space.
  Extents drafted_local_size(const Candidate& candidate, std::int64_t value) const {
    if (!searched_.drafted_macros) return {};
    Scope scope(searched_.space, searched_.space.problem, searched_.device);
    Parameters changed = own_;
    changed[candidate.name] = value;
    try {
      scope.bind(changed);
      return make_plan(scope, searched_.space.test).chunks.front().steps.front().local;
    } catch (const InputError&) {
      return {};
    }
  }

  // Sets `tie` to the first that passes, or holds the value to it if it is set.
  std::optional<Status> find_tie(Bench& bench, const Candidate& candidate, std::int64_t value,
                                 std::optional<Tie>& tie) const {
    if (tie) return bench.experiments.failure_of(candidate, *tie, value);
    const Geometry& geometry = originals_.geometries.front();
    std::optional<std::array<int, 3>> local;
    if (requires_local_size_ && candidate.kind == Kind::macro) {
      const auto built =
          bench.worker->inspect(originals_.jobs.front().job.source, {bench.experiments.options_for(candidate, value)});
      if (std::holds_alternative<Failure>(built)) return Status::build_failed;
      for (const Signature& signature : std::get<Inspection>(built).signatures) {
        if (signature.kernel == kernel_) local = local_tie(geometry, candidate, value, signature.required_local);
      }
      if (!local) return Status::unfit;
    } else if (const Extents stated = drafted_local_size(candidate, value);
               !stated.empty() && stated != geometry.local) {
      local = local_tie(geometry, candidate, value, stated);
      if (!local) return Status::unfit;
    }
    Status status = Status::unfit;
    for (Tie one : ties_to_try(geometry, candidate, value, local, is_free_)) {
      for (std::size_t axis = 0; searched_.drafted_macros && axis < is_free_.size(); ++axis) {
        if (is_free_[axis]) one.range[axis] = -one.local[axis];  // The draft keeps its number of work-items.
      }
      if (status == Status::build_failed) break;
      if (has_partial_results() && one.range != Tie().range) continue;
      const auto failure = bench.experiments.failure_of(candidate, one, value);
      if (!failure) {
        tie = one;
        return std::nullopt;
      }
      if (*failure != Status::unfit) status = *failure;
    }
    return status;
  }

  const SearchedSpace& searched_;
  RunOptions options_;
  const std::function<void(const Candidate&)>& tell_;
  Conditionals conditionals_;
  Parameters own_;
  LocalDevices devices_{options_, Language::opencl, /*one_queue=*/true};
  SharedBench shared_;
  OriginalLaunches& originals_ = shared_.originals;
  std::string kernel_;
  MacroValues macros_;
  Tokens code_;
  std::vector<Division> divisions_;
  bool requires_local_size_ = false;
  bool is_blind_ = false;
  std::array<bool, 3> is_free_{};

  FoundParameters found_;
  std::atomic<std::size_t> next_ = 0;
  std::mutex telling_;
};

}  // namespace

std::vector<Candidate> FoundParameters::parameters() const {
  std::vector<Candidate> kept;
  std::ranges::copy_if(candidates, std::back_inserter(kept), [](const Candidate& one) { return !one.values.empty(); });
  return kept;
}

Clock::time_point end_of_search(const RunOptions& options) {
  return Clock::now() + std::chrono::duration_cast<Clock::duration>(options.time.value_or(usual_search_time));
}

FoundParameters find_parameters(const SearchedSpace& searched, RunOptions options, Clock::time_point deadline,
                                const std::function<void(const Candidate&)>& tell) {
  return ParameterSearch(searched, std::move(options), deadline, tell).run();
}

}  // namespace cltune
