#include "tuning/tune_range.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <set>
#include <span>
#include <utility>

#include "core/values.hpp"
#include "db/evidence.hpp"
#include "db/writer.hpp"
#include "lookup/prediction.hpp"
#include "space/constraints/enumeration.hpp"
#include "space/plan/planner.hpp"

namespace cltune {
namespace {

using Seconds = std::chrono::duration<double>;

// The shares of the time and the budget after which the searches, and then the comparison of their best, must end.
constexpr double searching_share = 0.7;
constexpr double comparing_share = 0.96;
// A search's finals come after its own time limit.
constexpr double screening_share = 0.9;
constexpr std::size_t largest_pool = 48;
// Searches with few results show a slow device or a small budget, where a large pool would reach few sizes.
constexpr std::size_t results_for_each_pooled = 16;
constexpr std::size_t least_sizes_for_an_estimate = 6;
// A prediction needs the times of losers too, since those may win at the next size.
constexpr std::size_t least_compared_samples = 2;
// Each problem offers this many of its best results to the pool, so that there are several launches to choose from.
constexpr std::size_t offered_at_each_problem = 128;
// However late it is, a search gets this share of the whole time.
constexpr double least_search_share = 0.02;
// A search is worth starting only if the time and the budget allow it this many results.
constexpr double least_search_results = 4 * portfolio_size;
// The first search has nothing to start from, and its problem is the largest, whose data take longest to make.
constexpr double shares_of_the_first_search = 2;
// A search starts with the best of the earlier searches: one for every so many results that each of those had.
constexpr std::size_t results_for_each_start = 3;
constexpr std::size_t most_starts = 32;
// The sequence of problems starts with the two ends of the ranges, which the user named.
constexpr std::size_t named_ends = 2;

// How many problems a stage visits: a fixed number, and some more for each size that varies.
struct ProblemCount {
  std::size_t fixed;
  std::size_t per_range;

  std::size_t among(std::size_t available, const SizeRanges& ranges) const {
    return std::min(available, fixed + per_range * ranges.size());
  }
};
// Each search goes on from those before it, and refines what leads at its own problem. So many short searches serve a
// range better than a few long ones.
constexpr ProblemCount searched_problems{7, 2};
constexpr ProblemCount compared_problems{24, 16};
constexpr ProblemCount portfolio_problems{32, 24};
constexpr std::size_t most_portfolio_problems = 112;

// The significant bits of a problem's sizes. A size of few bits is round: a multiple of a large power of two.
constexpr int unrounded_bits = std::numeric_limits<double>::digits;
constexpr int round_bits = 5;
constexpr int rounder_bits = 3;
constexpr int power_of_two_bits = 1;

// The Thue-Morse sequence, over pairs of positions. It has no period, so round sizes favour no part of a range.
bool is_round_position(std::size_t position) { return std::popcount(position / 2) % 2 == 0; }

class RangeTuning {
 public:
  RangeTuning(const Space& space, const DeviceInfo& device, const RunOptions& options, const TuneProblem& tune)
      : space_(space), device_(device), options_(options), tune_(tune) {}

  RangeReport run(const SizeRanges& ranges, const Problem& others) {
    const std::vector<Problem> problems =
        problems_in(ranges, others, portfolio_problems.among(most_portfolio_problems, ranges));
    search(problems, searched_problems.among(problems.size(), ranges));
    const std::vector<Parameters> pooled =
        pool(losses_by_problem(),
             std::clamp(static_cast<std::size_t>(spent_) / results_for_each_pooled, portfolio_size, largest_pool));
    const std::size_t compared =
        measure(pooled, std::span(problems).first(compared_problems.among(problems.size(), ranges)), comparing_share);
    // Only the pool is known at every problem so far, and a problem's data take too long to make again for one more.
    std::vector<Losses> of_the_pool = losses();
    for (Losses& here : of_the_pool)
      std::erase_if(here, [&](const auto& entry) { return std::ranges::count(pooled, entry.first) == 0; });
    report_.portfolio = choose_portfolio(of_the_pool, portfolio_size);
    if (!report_.interrupted && !report_.portfolio.empty()) {
      options_.audience.note(fmt::format("Timing a portfolio of {} at up to {}",
                                         count_of(report_.portfolio.size(), "configuration"),
                                         count_of(problems.size(), "size")));
    }
    measure(report_.portfolio, std::span(problems).subspan(compared), 1);
    const std::vector<Losses> measured = losses();
    std::erase_if(report_.portfolio, [&](const Parameters& parameters) {
      return is_wrong(parameters) ||
             std::ranges::none_of(measured, [&](const Losses& one) { return one.contains(parameters); });
    });
    report_.sizes = measured.size();
    report_.is_cut_short =
        visited_.size() < problems.size() && (time_left(1).count() <= 0 || budget_left(1) < portfolio_size);
    read([&](const db::Reader& reader, const db::SpaceRow& row) {
      if (report_.sizes >= least_sizes_for_an_estimate)
        report_.served = served_sizes(reader, restore_revision(row), device_, options_.cache);
    });
    if (!report_.interrupted && report_.sizes > 0) {
      db::Connection connection(options_.database, db::Connection::Mode::write);
      db::record_range(connection, space_, device_, options_.cache, problems.size() > 1 ? problems[1] : problems[0],
                       problems[0]);
    }
    return std::move(report_);
  }

 private:
  // Half are round and half are not, all over the range, since a kernel may take another path for each kind. Where
  // the constraints allow nothing at a problem, a rounder one takes its place.
  std::vector<Problem> problems_in(const SizeRanges& ranges, const Problem& others, std::size_t count) const {
    std::vector<Problem> problems;
    for (std::size_t position = 0; position < 2 * count && problems.size() < count; ++position) {
      for (const int bits :
           {is_round_position(position) ? round_bits : unrounded_bits, rounder_bits, power_of_two_bits}) {
        Problem problem = problem_in(ranges, others, position, bits);
        if (position >= named_ends && !has_a_configuration(problem)) continue;
        if (std::ranges::count(problems, problem) == 0) problems.push_back(std::move(problem));
        break;
      }
    }
    return problems;
  }

  bool has_a_configuration(const Problem& problem) const {
    try {
      const Domain domain(Scope(space_, problem, device_), Stop(options_.cancel));
      return domain.default_configuration() || !Enumeration(domain).probes(1).empty();
    } catch (const InputError&) {
      return false;
    }
  }

  Seconds time_left(double share) const {
    return options_.time ? share * *options_.time - Seconds(std::chrono::steady_clock::now() - began_) : Seconds::max();
  }

  std::uint64_t budget_left(double share) const {
    if (!options_.budget) return std::numeric_limits<std::uint64_t>::max();
    return static_cast<std::uint64_t>(std::max(std::ceil(share * static_cast<double>(*options_.budget)) - spent_, 0.0));
  }

  // How many more searches the budget allows, and the time too, at the pace so far. The largest problem alone says
  // little of that.
  double affordable_searches() const {
    auto results = static_cast<double>(budget_left(searching_share));
    if (options_.time && report_.searched.size() >= named_ends)
      results = std::min(results, spent_ * (time_left(searching_share) / (*options_.time - time_left(1))));
    return std::floor(results / least_search_results);
  }

  void search(std::vector<Problem> untried, std::size_t count) {
    for (std::size_t k = 0; k < count && !report_.interrupted; ++k) {
      const double share = k < named_ends ? 1 : searching_share;
      if (k > 0 && (time_left(share).count() <= 0 || budget_left(share) == 0)) break;
      const double others = std::min(std::max(affordable_searches() - 1, k + 1 < named_ends ? 1.0 : 0.0),
                                     static_cast<double>(count - k - 1));
      RunOptions options = options_;
      if (options.time) {
        const double own = k == 0 ? shares_of_the_first_search : 1;
        options.time = screening_share *
                       std::max(time_left(searching_share) * own / (own + others), least_search_share * *options.time);
      }
      if (options.budget)
        options.budget =
            std::max<std::uint64_t>(budget_left(searching_share) / static_cast<std::uint64_t>(1 + others), 1);
      const std::size_t starts =
          static_cast<std::size_t>(spent_) / std::max<std::size_t>(results_for_each_start * k, 1);
      const std::map<Problem, Losses> known = losses_by_problem();
      const auto next = k < named_ends ? untried.begin() : least_like(untried, known);
      const Shortlist shortlist{pool(known, std::min(starts, most_starts)), /*then_search=*/true,
                                /*another_search_follows=*/others > 0};
      // The user named the two ends, so a mistake there ends the run.
      if (auto report = attempt(*next, options, shortlist, /*must_work=*/k < named_ends))
        report_.searched.push_back(std::move(*report));
      untried.erase(next);
    }
  }

  // The most promising configurations so far. Those with the same launch rise and fall together from size to size, so
  // each launch's best come early.
  std::vector<Parameters> pool(const std::map<Problem, Losses>& known, std::size_t count) const {
    std::vector<Losses> problems;
    for (const auto& [problem, here] : known) {
      problems.push_back(favouring_variety(here, [&, &at = problem](const Parameters& parameters) {
        std::string launches;
        const LaunchPlan plan = valid_plan(space_, at, device_, parameters).value();
        for (const auto& step : plan.chunks.front().steps)
          launches += fmt::format("{} {};", fmt::join(step.global, ","), fmt::join(step.local, ","));
        return launches;
      }));
    }
    return leaders_in_turn(problems, count);
  }

  // Goes through the problems until that share of the time or the budget is spent. Returns how many it has finished.
  std::size_t measure(std::vector<Parameters> configurations, std::span<const Problem> problems, double share) {
    std::size_t k = 0;
    for (; k < problems.size() && !report_.interrupted && time_left(share).count() > 0; ++k) {
      std::erase_if(configurations, [&](const Parameters& parameters) { return is_wrong(parameters); });
      if (configurations.empty() || budget_left(share) < configurations.size()) break;
      RunOptions options = options_;
      options.force = options_.force && !visited_.contains(problems[k]);
      options.audience.note = Audience().note;
      options.least_samples = std::max(options.least_samples, least_compared_samples);
      if (options.time) options.time = time_left(share);
      const auto report = attempt(problems[k], options, {configurations, /*then_search=*/false}, /*must_work=*/false);
      for (const auto& rejection : report ? report->rejections : std::vector<Rejection>()) {
        const bool is_verdict = rejection.status != Status::unfit && rejection.status != Status::timed_out;
        if (!is_verdict || std::ranges::count(configurations, rejection.parameters) == 0) continue;
        report_.wrong.push_back(rejection);
        report_.wrong.back().detail = "at " + to_text(problems[k]) + ": " + rejection.detail;
      }
      if (report && report->search_end == SearchEnd::time) break;
    }
    return k;
  }

  std::optional<RunReport> attempt(const Problem& problem, RunOptions& options, const Shortlist& shortlist,
                                   bool must_work) {
    options.audience.warn = [&](const Diagnostic& warning) {
      if (warnings_.insert(warning.render(options_.audience.front_end)).second) options_.audience.warn(warning);
    };
    try {
      RunReport report = tune_(problem, options, shortlist);
      visited_.insert(problem);
      spent_ += static_cast<double>(report.measured);
      report_.interrupted = report.interrupted;
      return report;
    } catch (const InputError& error) {
      if (must_work) throw;
      if (!std::exchange(has_left_one_out_, true))
        options_.audience.warn(
            diagnostic_of(error).after("leaving out " + to_text(problem) + ", and any other size like it: "));
      return std::nullopt;
    }
  }

  bool is_wrong(const Parameters& parameters) const {
    return std::ranges::any_of(report_.wrong,
                               [&](const Rejection& rejection) { return rejection.parameters == parameters; });
  }

  void read(const std::function<void(const db::Reader&, const db::SpaceRow&)>& use) const {
    const auto connection = db::open_to_read(options_.database);
    if (!connection) return;
    const db::Transaction one_view(*connection, db::Connection::Mode::read);
    const db::Reader reader(*connection);
    if (const auto row = reader.space(space_.name, space_.fingerprint)) use(reader, *row);
  }

  // Of the best results at each problem so far, without any configuration that was wrong somewhere.
  std::map<Problem, Losses> losses_by_problem() const {
    std::map<Problem, Losses> problems;
    read([&](const db::Reader& reader, const db::SpaceRow& row) {
      db::EvidenceReader evidence(space_, reader.connection(), row.id);
      std::set<Parameters> wrong;
      for (Parameters& parameters : evidence.failed_configurations(Problem())) {
        if (refutation_elsewhere(evidence.of(parameters)) != nullptr) wrong.insert(std::move(parameters));
      }
      const auto devices = reader.devices();
      for (const auto& tuning : reader.tunings(row.id)) {
        if (tuning.cache != options_.cache || !visited_.contains(tuning.problem) ||
            !same_device(devices.at(tuning.device), device_))
          continue;
        Losses here;
        std::optional<double> best;
        for (auto& result : reader.ranked_results(tuning.id)) {
          const auto score = result.score();
          if (!score || here.size() == offered_at_each_problem) break;
          if (wrong.contains(result.parameters) || !valid_plan(space_, tuning.problem, device_, result.parameters))
            continue;
          best = best.value_or(*score);
          here[std::move(result.parameters)] = std::max(times_worse(*score, *best), 1.0);
        }
        if (!here.empty()) problems[tuning.problem] = std::move(here);
      }
    });
    return problems;
  }

  std::vector<Losses> losses() const {
    std::vector<Losses> problems;
    for (auto& entry : losses_by_problem()) problems.push_back(std::move(entry.second));
    return problems;
  }

  const Space& space_;
  const DeviceInfo& device_;
  const RunOptions& options_;
  const TuneProblem& tune_;
  const std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  double spent_ = 0;  // Of the budget.
  std::set<Problem> visited_;
  std::set<std::string> warnings_;
  bool has_left_one_out_ = false;
  RangeReport report_;
};

}  // namespace

RangeReport tune_range(const Space& space, const DeviceInfo& device, const SizeRanges& ranges, const Problem& others,
                       const RunOptions& options, const TuneProblem& tune) {
  return RangeTuning(space, device, options, tune).run(ranges, others);
}

}  // namespace cltune
