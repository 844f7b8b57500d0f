#include "tuning/run_reporter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/values.hpp"
#include "support/text.hpp"

namespace cltune {
namespace {

constexpr std::size_t failures_before_a_note = 8;

}  // namespace

std::string RunReporter::text_of(const ValueIndices& configuration) const {
  return in_words(results_.domain().parameters_of(configuration));
}

void RunReporter::screening_begins() {
  began_ = led_since_ = std::chrono::steady_clock::now();
  if (!options_.force || source_.kept() == 0) return;
  options_.audience.warn(
      fmt::format("not measuring {} again: a wrong output stands, since a race can pass by luck. If its cause "
                  "was outside the space and its source, clear it with `cltune delete`",
                  count_of(source_.kept(), "configuration")));
}

void RunReporter::screened(const ValueIndices& configuration, const Outcome& outcome,
                           const std::optional<ValueIndices>& leader) {
  leader_ = leader;
  if (leader == configuration) led_since_ = std::chrono::steady_clock::now();
  if (options_.on_progress) uncommitted_.push_back(progress_after(configuration, outcome));
  if (outcome.failure() && !leader) mention_if_common(*outcome.failure(), configuration);
}

Progress RunReporter::progress_after(const ValueIndices& configuration, const Outcome& outcome) {
  const auto now = std::chrono::steady_clock::now();
  Progress progress{.parameters = results_.domain().parameters_of(configuration),
                    .status = outcome.status(),
                    .measured = source_.queue().answered(),
                    .planned = options_.auto_stop && source_.is_search() ? std::nullopt : source_.planned(),
                    .build_ms = outcome.build_ms};
  if (!outcome.failure()) {
    progress.time_ms = results_.entries().at(configuration).time.median;
    progress.samples_ms = outcome.times_ms();
  }
  if (progress.planned) progress.time_left = time_left_.update(progress.measured, *progress.planned);
  if (options_.time) {
    const TimeLeft::Seconds until_limit = std::max(*options_.time - (now - began_), {});
    progress.time_left = std::min(progress.time_left.value_or(until_limit), until_limit);
  }
  if (leader_) {
    const RunResults::Entry& best = results_.entries().at(*leader_);
    progress.best = results_.domain().parameters_of(*leader_);
    progress.best_ms = best.time.median;
    progress.best_objective = results_.with_objective(best).objective;
    progress.best_has_stood = now - led_since_;
  }
  return progress;
}

// One mistake can fail most configurations, and the summary that would name it can be minutes away. Each status
// is counted apart, because unfit configurations need no build, and so may all come before the first failed build.
void RunReporter::mention_if_common(const Failure& failure, const ValueIndices& configuration) {
  const bool is_last = source_.queue().answered() == source_.planned();
  if (++failures_without_a_leader_[failure.status] != failures_before_a_note || is_last) return;
  options_.audience.note(
      fmt::format("No configuration is correct yet, and the search goes on. {} are {}, such as {}:\n  {}",
                  failures_before_a_note, keyword(failure.status), text_of(configuration), first_line(failure.detail)));
}

void RunReporter::postponed(const ValueIndices& configuration, const EnvironmentFault& fault) {
  options_.audience.warn(text_of(configuration) +
                         " is left for a later run, because of a fault of this machine: " + fault.cause);
}

void RunReporter::failures_agree(const Failure& failure, std::size_t count) {
  const std::string what =
      failure.status != Status::wrong_result
          ? fmt::format("configurations from all over the space failed to {} in the same way:\n  {}\n",
                        failure.status == Status::build_failed ? "build" : "launch", first_line(failure.detail))
          : "launches from all over the space gave the same wrong output. Suspect the check's "
            "reference and tolerance, or code that every configuration shares. ";
  options_.audience.warn(
      fmt::format("{}: stopped early, since {} {}Only the first few count as measured. Run again to measure the rest",
                  results_.domain().scope().program().path, count, what));
}

void RunReporter::committed() {
  for (const auto& progress : std::exchange(uncommitted_, {})) options_.on_progress(progress);
}

void RunReporter::finals_begin(SearchEnd search_end) {
  if (const ProposalQueue& proposals = source_.queue(); search_end == SearchEnd::auto_stop) {
    const std::string what = proposals.has_a_best()
                                 ? fmt::format("gained less than {:g}% on the best", 100 * ProposalQueue::least_gain)
                                 : "all failed. Run again to try more, or add a constraint";
    options_.audience.note(
        fmt::format("The search stops, since the last {} configurations {}.", proposals.results_without_gain(), what));
  }
  if (results_.twins() > 0) {
    options_.audience.note(fmt::format("No time was spent on {} with the same program and launch as another.",
                                       count_of(results_.twins(), "configuration")));
  }
  if (options_.on_finals) options_.on_finals();
}

void RunReporter::ended(SearchEnd search_end, const Finals& finals) {
  report_ = {{.verified = results_.writer().is_verified(),
              .interrupted = search_end == SearchEnd::interrupted,
              .steadiness = finals.steadiness,
              .valid = source_.set().size(),
              .search_end = search_end},
             finals.race_check};
  results_.summarise_into(report_);
  if (finals.reused && !finals.steadiness.steady)
    options_.audience.note("The stored finals are shown again, and so is the device's state during them.");
  if (report_.interrupted && !finals.finalists.empty()) mention_stored_winner(finals.finalists.front().configuration);

  const auto& baseline = source_.default_configuration();
  if (baseline && results_.is_ok(*baseline)) {
    report_.default_timing = results_.timing(*baseline, results_.entries().at(*baseline));
  } else if (baseline && results_.entries().contains(*baseline) && !finals.finalists.empty()) {
    options_.audience.note("The default configuration failed, so there is no speed-up to show: " + text_of(*baseline));
  }
  for (const Finalist& finalist : finals.finalists) {
    Timing timing = results_.timing(finalist.configuration, finalist);
    timing.tied = !report_.ranking.empty() && finalist.tied;
    if (finalist.configuration == baseline) report_.default_timing = timing;
    report_.ranking.push_back(std::move(timing));
  }
}

// Look-ups compare stored times, which this run may have scaled in memory.
void RunReporter::mention_stored_winner(const ValueIndices& best_so_far) const {
  const auto stored = results_.writer().reader().ranking(results_.writer().tuning(), 1);
  const auto winner = stored.empty() ? std::nullopt : results_.domain().find(stored.front().parameters);
  if (!winner || winner == best_so_far || !results_.is_ok(*winner)) return;
  options_.audience.note(fmt::format("Until a run ends, look-ups still give the {}: {}",
                                     stored.front().finalist ? "winner of the last finals" : "best stored result",
                                     to_text(stored.front().parameters)));
}

}  // namespace cltune
