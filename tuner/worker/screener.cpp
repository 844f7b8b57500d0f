#include "worker/screener.hpp"

#include <utility>

namespace cltune {

Screener::Screener(const LocalDevice& device, const std::string& source)
    : device_(device), pool_(device.worker_settings, device.info, device.settings, source, device.builders) {}

Screener::~Screener() {
  if (begun_) device_.worker->discard();  // Its answer must not be taken for that of a later job.
}

void Screener::submit(Ticket ticket, std::string options, std::function<Work()> make) {
  pool_.request(options);
  queued_.push_back({ticket, std::move(make)});
  queued_options_.push_back(std::move(options));
}

std::pair<Screener::Ticket, Outcome> Screener::next(std::optional<double> best_ms) {
  if (!begun_) {
    pool_.staff();
    device_.worker->await_open();
    note_activity(device_.worker_settings.sheet, "building");
    begin(pool_.choose(queued_options_), best_ms);
  }
  const Begun begun = *std::exchange(begun_, std::nullopt);
  Outcome outcome = begun.choice.failure ? Outcome{begun.choice.failure} : device_.worker->finish();
  if (begun.choice.unbuilt) pool_.observe(outcome.build_ms);
  outcome.build_ms += begun.choice.build_ms;
  return {begun.ticket, std::move(outcome)};
}

void Screener::prefetch(std::optional<double> best_ms) {
  pool_.staff();
  if (const auto choice = pool_.choose_built(queued_options_)) begin(*choice, best_ms);
}

void Screener::begin(const BuildPool::Choice& choice, std::optional<double> best_ms) {
  const Queued chosen = std::move(queued_[choice.index]);
  queued_.erase(queued_.begin() + static_cast<std::ptrdiff_t>(choice.index));
  queued_options_.erase(queued_options_.begin() + static_cast<std::ptrdiff_t>(choice.index));
  Begun begun{chosen.ticket, choice, {}};
  if (!choice.failure) {
    Work work = chosen.make();
    work.job.best_ms = best_ms;
    begun.data = std::move(work.data);
    device_.worker->begin(work.job, begun.data, work.live_arrays);
  }
  begun_ = std::move(begun);
}

void Screener::end() {
  if (const auto begun = std::exchange(begun_, std::nullopt); begun && !begun->choice.failure) device_.worker->finish();
  queued_.clear();
  queued_options_.clear();
  pool_.dismiss();
}

Outcome Screener::run(const Work& work) {
  if (work.job.task == Task::sample) {
    // A driver that is tearing a builder's context down is not at rest.
    note_activity(device_.worker_settings.sheet, "ending the builders");
    pool_.await_dismissed();
  }
  return device_.worker->run(work.job, work.data, work.live_arrays);
}

}  // namespace cltune
