#pragma once

#include <deque>
#include <map>
#include <utility>

#include "runners/runner.hpp"
#include "tests/fixtures.hpp"

namespace cltune::test {

/// Time that passes only when a scheduler waits, and then jumps to the next event.
class SimulatedClock {
 public:
  double now() const { return now_; }

  void after(double seconds, std::function<void()> event) { events_.emplace(now_ + seconds, std::move(event)); }

  void advance() {
    if (events_.empty()) throw std::logic_error("the scheduler waits for an answer that will never come");
    auto next = events_.extract(events_.begin());
    now_ = next.key();
    next.mapped()();
  }

 private:
  double now_ = 0;
  std::multimap<double, std::function<void()>> events_;
};

/// A device that runs one job at a time on a simulated clock, and one screening for each Proceed.
class SimulatedRunner final : public Runner {
 public:
  double seconds_per_job = 1;
  bool newest_first = false;
  std::function<RunnerAnswer(const Job&)> answer = [](const Job&) { return timed(1); };

  std::vector<Job> jobs;  ///< Every job that it has started.
  Strings built_ahead;
  std::vector<Strings> forecasts;
  int last_requests = 0;

  explicit SimulatedRunner(SimulatedClock& clock, std::size_t builders = 0, const DeviceInfo& device = gpu())
      : clock_(clock), info_{device, "some device", builders} {}

  std::size_t queued() const { return screenings_.size(); }
  bool busy() const { return busy_; }

  const RunnerInfo& info() const override { return info_; }

  void give(Job job, JobData /*data*/, Reply reply) override {
    (job.task == Task::screen ? screenings_ : urgent_).emplace_back(std::move(job), std::move(reply));
    start_next();
  }

  void tell(RunnerCommand command) override {
    if (const auto* ahead = std::get_if<BuildAhead>(&command)) {
      for (const BuildOptions& options : ahead->options) built_ahead.push_back(options.text);
      last_requests += ahead->is_last ? 1 : 0;
    } else if (const auto* forecast = std::get_if<Forecast>(&command)) {
      forecasts.emplace_back();
      for (const BuildOptions& options : forecast->options) forecasts.back().push_back(options.text);
    } else if (const auto* proceed = std::get_if<Proceed>(&command)) {
      permission_ = *proceed;
      start_next();
    } else {
      for (const auto& dropped : std::exchange(screenings_, {})) dropped.second(Dropped{});
    }
  }

 private:
  void start_next() {
    if (busy_ || (urgent_.empty() && (screenings_.empty() || !permission_))) return;
    auto& queue = urgent_.empty() ? screenings_ : urgent_;
    const auto chosen = newest_first ? queue.end() - 1 : queue.begin();
    Job& job = jobs.emplace_back(std::move(chosen->first));
    if (job.task == Task::screen) job.best_ms = std::exchange(permission_, std::nullopt)->best_ms;
    busy_ = true;
    clock_.after(seconds_per_job, [this, job, reply = chosen->second] {
      busy_ = false;
      reply(answer(job));
      start_next();
    });
    queue.erase(chosen);
  }

  SimulatedClock& clock_;
  RunnerInfo info_;
  std::deque<std::pair<Job, Reply>> screenings_;
  std::deque<std::pair<Job, Reply>> urgent_;
  std::optional<Proceed> permission_;
  bool busy_ = false;
};

}  // namespace cltune::test
