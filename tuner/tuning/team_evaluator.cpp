#include "tuning/team_evaluator.hpp"

#include <fmt/core.h>

#include <algorithm>

#include <cltune/error.hpp>

namespace cltune {
namespace {

constexpr std::chrono::milliseconds stop_latency{20};

}  // namespace

TeamEvaluator::TeamEvaluator(const Space& space, Problem problem, const std::vector<Station*>& stations,
                             Parameters baseline, const WorkerSettings& settings,
                             std::function<void(const std::string&)> on_warning)
    : problem_(std::move(problem)),
      stop_(settings.stop),
      sheet_(settings.sheet),
      on_warning_(std::move(on_warning)),
      maker_(space, stations.front()->info().device, std::move(baseline), settings,
             [this](const Work& work) { return await(work); }) {
  for (Station* station : stations) members_.push_back({station});
}

TeamEvaluator::~TeamEvaluator() { TeamEvaluator::end_screening(); }

Width TeamEvaluator::width() const {
  Width width{0, 0};
  for (const auto& member : members_) {
    if (member.broken) continue;
    ++width.devices;
    width.configurations += width_for(member.station->info().builders).configurations;
  }
  return width;
}

void TeamEvaluator::submit(const Parameters& parameters) {
  WorkMaker::Planned planned = maker_.plan(parameters, problem_);
  if (planned.failure) {
    screened_.emplace_back(std::nullopt, Screened{parameters, {std::move(planned.failure)}});
  } else {
    queued_.push_back({parameters, std::move(planned.plan.options)});
  }
}

Evaluator::Screened TeamEvaluator::next(std::optional<double> best_ms) {
  best_ms_ = best_ms;
  for (hand_out(); screened_.empty(); hand_out()) receive(stop_latency);
  auto [member, screened] = std::move(screened_.front());
  screened_.pop_front();
  judge_ = member.value_or(judge_);  // Should this one be vetted, that member has its build.
  return std::move(screened);
}

TeamEvaluator::Ticket TeamEvaluator::give(std::size_t member, Work work) {
  members_[member].station->give(std::move(work),
                                 [mailbox = mailbox_, ticket = ++tickets_, member](StationAnswer answer) {
                                   mailbox->post({ticket, member, std::move(answer)});
                                 });
  return tickets_;
}

// The least busy member gets the oldest configuration whose build it has, or else the oldest whose build none has.
void TeamEvaluator::hand_out() {
  while (!queued_.empty()) {
    const auto fullness = [](const Member& member) {
      const std::size_t room = width_for(member.station->info().builders).configurations;
      return member.broken ? 1 : static_cast<double>(member.load) / static_cast<double>(room);
    };
    const auto member = std::min_element(members_.begin(), members_.end(),
                                         [&](const Member& a, const Member& b) { return fullness(a) < fullness(b); });
    if (fullness(*member) >= 1) return;
    const auto is_new = [&](const Queued& one) {
      return std::none_of(members_.begin(), members_.end(),
                          [&](const Member& any) { return any.builds.contains(one.options); });
    };
    auto chosen = std::find_if(queued_.begin(), queued_.end(),
                               [&](const Queued& one) { return member->builds.contains(one.options); });
    if (chosen == queued_.end()) chosen = std::find_if(queued_.begin(), queued_.end(), is_new);
    if (chosen == queued_.end()) chosen = queued_.begin();
    Queued queued = std::move(*chosen);
    queued_.erase(chosen);

    Work work = maker_.make(Task::screen, maker_.plan(queued.parameters, problem_));
    note_activity(sheet_, "planning");
    work.job.best_ms = best_ms_;
    ++member->load;
    member->builds.insert(queued.options);
    given_[give(static_cast<std::size_t>(member - members_.begin()), std::move(work))] = std::move(queued);
  }
}

// Files a screening's answer, and returns any other.
std::optional<TeamEvaluator::Letter> TeamEvaluator::receive(std::chrono::microseconds patience) {
  stop_.check();
  note_activity(sheet_, "waiting for the devices");
  auto letter = mailbox_->take(patience);
  note_activity(sheet_, "planning");
  if (!letter) return std::nullopt;
  if (letter->answer.kind == StationAnswer::Kind::broken) leave_out(letter->member, letter->answer.error);
  auto screening = given_.extract(letter->ticket);
  if (!screening) return letter;
  --members_[letter->member].load;
  if (letter->answer.kind == StationAnswer::Kind::done) {
    screened_.emplace_back(letter->member,
                           Screened{std::move(screening.mapped().parameters), std::move(letter->answer.outcome)});
  } else {
    queued_.push_front(std::move(screening.mapped()));
  }
  return std::nullopt;
}

void TeamEvaluator::leave_out(std::size_t member, const std::string& error) {
  if (std::exchange(members_[member].broken, true)) return;
  const std::string& place = members_[member].station->info().place;
  // Another card's samples must not be ranked with this one's.
  if (width().devices == 0 || (sampled_ && member == judge_)) throw DeviceError(fmt::format("{}: {}", place, error));
  if (on_warning_) on_warning_(fmt::format("{} is left out, and the others take its work: {}", place, error));
}

void TeamEvaluator::end_screening() {
  if (std::exchange(ended_, true)) return;
  for (const auto& member : members_) member.station->end_screening();
  queued_.clear();
  given_.clear();
  screened_.clear();
  judge_ = 0;
}

Outcome TeamEvaluator::verify(const Parameters& parameters, const Problem& problem) {
  return run(Task::verify, parameters, problem);
}

Outcome TeamEvaluator::sample(const Parameters& parameters) {
  Outcome outcome = run(Task::sample, parameters, problem_);
  sampled_ = true;
  return outcome;
}

Outcome TeamEvaluator::run(Task task, const Parameters& parameters, const Problem& problem) {
  const WorkMaker::Planned planned = maker_.plan(parameters, problem);
  return planned.failure ? Outcome{planned.failure} : await(maker_.make(task, planned));
}

Outcome TeamEvaluator::await(const Work& work) {
  for (;;) {
    while (members_[judge_].broken) judge_ = (judge_ + 1) % members_.size();
    const Ticket ticket = give(judge_, work);
    std::optional<Letter> letter;
    while (!letter || letter->ticket != ticket) {
      // The others go on meanwhile, unless their work would need the very reference that is being made.
      if (work.job.task != Task::produce) hand_out();
      letter = receive(stop_latency);
    }
    if (letter->answer.kind == StationAnswer::Kind::done) return std::move(letter->answer.outcome);
  }
}

}  // namespace cltune
