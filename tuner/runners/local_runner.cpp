#include "runners/local_runner.hpp"

#include <fmt/core.h>

#include <deque>
#include <thread>
#include <utility>

#include <cltune/error.hpp>

#include "measure/screening.hpp"
#include "platform/host.hpp"
#include "runners/launch_parts.hpp"
#include "runners/rehearsals.hpp"
#include "support/blocking_queue.hpp"

namespace cltune {
namespace {

class LocalRunner final : public Runner {
 public:
  LocalRunner(std::unique_ptr<Worker> worker, DeviceInfo device, DeviceSettings settings, BuilderLimits builders,
              TimeSheet* sheet)
      : worker_(std::move(worker)), settings_(std::move(settings)), builders_(builders), sheet_(sheet), parts_(device) {
    const DeviceAddress address = device.address.value();
    // Unless the user asks for builders, rehearsals take their place on PoCL.
    may_rehearse_ = device.type == DeviceType::cpu && is_pocl(device) && !builders.fixed && builders.cores > 1 &&
                    environment("POCL_KERNEL_CACHE") != "0";
    info_ = {device, "device " + id_of(address), may_rehearse_ ? builders.cores : builders.most(device.type)};
    if (may_rehearse_) builders_.fixed = 0;
    WorkerSettings& worker_settings = worker_->settings();
    worker_settings.stop = Stop(&interrupted_);
    worker_settings.on_activity = [this](std::string_view activity) { note(activity); };
    worker_settings.on_long_wait = [this] { (current_ ? *current_ : screenings_.front()).reply(StillWaiting{}); };
    worker_->open({address, settings_, /*measures=*/true});
    thread_ = std::thread([this] { serve(); });
  }

  ~LocalRunner() override {
    closing_ = true;
    LocalRunner::tell(EndScreening{.abandon = true});
    thread_.join();
  }

  const RunnerInfo& info() const override { return info_; }

  void give(Job job, JobData data, Reply reply) override {
    inbox_.push(Given{std::move(job), std::move(data), std::move(reply)});
  }

  void tell(RunnerCommand command) override {
    if (const auto* end = std::get_if<EndScreening>(&command); end != nullptr && end->abandon) interrupted_ = true;
    std::visit([this](auto& held) { inbox_.push(std::move(held)); }, command);
  }

  std::vector<BuildState> build_states() override { return board_.read(); }

 private:
  struct Given {
    Job job;
    JobData data;
    Reply reply;
    std::string build;  // The pool's key for a screening's build.
  };
  using Incoming = std::variant<Given, BuildAhead, Forecast, Proceed, EndScreening>;

  // Which screening may run next.
  enum class Permission { none, built_one, any };

  void serve() {
    while (!closing_) {
      try {
        step();
      } catch (const Interrupted&) {
        if (current_) std::exchange(current_, std::nullopt)->reply(Dropped{});
        permission_ = Permission::none;
      } catch (const std::exception& error) {
        worker_->discard();
        const Unusable answer{error.what(), !is_expected(error)};
        if (current_) std::exchange(current_, std::nullopt)->reply(answer);
        answer_all(immediate_, answer);
        answer_all(screenings_, answer);
      }
    }
    rehearsals_.reset();
    pool_.reset();
    worker_.reset();
  }

  void step() {
    const auto may_screen = [this] { return !screenings_.empty() && permission_ != Permission::none; };
    if (immediate_.empty() && !may_screen()) handle(inbox_.pop());
    handle_pending();
    if (!immediate_.empty()) {
      run_immediate();
    } else if (may_screen()) {
      screen();
    }
  }

  void handle_pending() {
    while (auto incoming = inbox_.pop({})) handle(std::move(*incoming));
  }

  void handle(Incoming incoming) {
    if (auto* given = std::get_if<Given>(&incoming)) {
      const bool screens = given->job.task == Task::screen;
      if (screens) given->build = pool().request(given->job.source, given->job.plan.build());
      (screens ? screenings_ : immediate_).push_back(std::move(*given));
    } else if (const auto* ahead = std::get_if<BuildAhead>(&incoming)) {
      if (may_rehearse_ && !rehearsals_)
        rehearsals_.emplace(*worker_, info_.device, settings_, builders_.cores, ahead->many_follow);
      for (const auto& options : ahead->options) pool().request(ahead->source, options);
      if (ahead->is_last) pool().expect_no_more();
      pool().add_builders();
    } else if (const auto* forecast = std::get_if<Forecast>(&incoming)) {
      pool().forecast(forecast->source, forecast->options);
      pool().add_builders();
    } else if (const auto* proceed = std::get_if<Proceed>(&incoming)) {
      best_ms_ = proceed->best_ms;
      permission_ = Permission::any;
    } else {
      if (pool_) std::get<EndScreening>(incoming).another_follows ? pool_->pause() : pool_->shut_down();
      answer_all(screenings_, Dropped{});
      parts_ = LaunchParts(info_.device);
      rehearsals_.reset();
      permission_ = Permission::none;
      interrupted_ = closing_.load();
      ++screenings_ended_;
    }
  }

  BuildPool& pool() {
    if (!pool_ || pool_->is_shut_down())
      pool_.emplace(worker_->settings(), info_.device, settings_, builders_, &board_);
    return *pool_;
  }

  void run_immediate() {
    current_ = std::move(immediate_.front());
    immediate_.pop_front();
    const Task task = current_->job.task;
    if ((task == Task::sample || task == Task::control) && pool_ && pool_->is_shut_down()) {
      note("ending the builders");  // Tearing down a builder's context would disturb the timing.
      pool_->await_shut_down();
    }
    // The control would take the builders' coming and going for a change of the device's speed, so it is skipped.
    const auto is_misled = [&] {
      return task == Task::control && !shares_cores(info_.device.type) && pool_ && pool_->disturbs_the_device();
    };
    if (!is_misled()) {
      Ending ending = worker_->run(current_->job, current_->data);
      const auto* outcome = std::get_if<Outcome>(&ending);
      if (outcome == nullptr || outcome->failure() || !is_misled()) return finish(std::move(ending));
    }
    std::exchange(current_, std::nullopt)->reply(Dropped{});
  }

  void screen() {
    const std::optional<BuildPool::Choice> choice = choose_screening();
    if (!choice) return;
    const auto chosen = screenings_.begin() + static_cast<std::ptrdiff_t>(choice->index);
    current_ = std::move(*chosen);
    screenings_.erase(chosen);
    const std::optional<double> to_beat = current_->job.best_ms = best_ms_;
    if (rehearsals_ && !choice->failure) {
      std::vector<Rehearsals::Waiting> waiting{{&current_->job, &current_->data}};
      for (const Given& given : screenings_) waiting.push_back({&given.job, &given.data});
      rehearsals_->prepare(waiting);
    }
    const auto run = [this](const Job& job) { return worker_->run(job, current_->data); };
    Ending ending = choice->failure ? Outcome{*choice->failure} : parts_.screen(current_->job, run);
    auto* outcome = std::get_if<Outcome>(&ending);
    if (outcome != nullptr) {
      if (choice->unbuilt) pool_->record_build(current_->build, *outcome);
      if (rehearsals_) rehearsals_->complete(current_->job, *outcome);
      outcome->build_ms += choice->build_ms;
    }
    // A Proceed that arrived during this job was sent without knowing the job's result, so its permission expires here.
    const std::size_t ended_before = screenings_ended_;
    handle_pending();
    if (screenings_ended_ == ended_before) {
      const bool goes_on = !shares_cores(info_.device.type) && outcome != nullptr && !takes_the_lead(*outcome, to_beat);
      permission_ = goes_on ? Permission::built_one : Permission::none;
    }
    finish(std::move(ending));
  }

  std::optional<BuildPool::Choice> choose_screening() {
    std::vector<std::string> keys;
    keys.reserve(screenings_.size());
    for (const auto& queued : screenings_) keys.push_back(queued.build);
    pool_->add_builders();
    if (std::exchange(permission_, Permission::none) == Permission::built_one) return pool_->choose_built(keys);
    if (!rehearsals_) worker_->await_open();  // Other processes can rehearse meanwhile.
    note("building");
    return pool_->choose(keys);
  }

  void finish(Ending ending) {
    const Reply reply = std::exchange(current_, std::nullopt)->reply;
    std::visit([&](auto& held) { reply(std::move(held)); }, ending);
  }

  static void answer_all(std::deque<Given>& jobs, const RunnerAnswer& answer) {
    for (const auto& given : std::exchange(jobs, {})) given.reply(answer);
  }

  void note(std::string_view activity) const {
    if (sheet_ != nullptr) sheet_->device_begins(activity);
  }

  RunnerInfo info_;
  std::atomic<bool> closing_{false};
  std::atomic<bool> interrupted_{false};
  BlockingQueue<Incoming> inbox_;
  BuildBoard board_;

  // Only the runner's thread uses these.
  std::unique_ptr<Worker> worker_;
  DeviceSettings settings_;
  BuilderLimits builders_;
  TimeSheet* sheet_;
  LaunchParts parts_;
  std::optional<BuildPool> pool_;
  bool may_rehearse_ = false;
  std::optional<Rehearsals> rehearsals_;
  std::deque<Given> immediate_;
  std::deque<Given> screenings_;
  std::optional<Given> current_;
  std::optional<double> best_ms_;
  Permission permission_ = Permission::none;
  std::size_t screenings_ended_ = 0;

  std::thread thread_;
};

}  // namespace

std::unique_ptr<Runner> make_local_runner(std::unique_ptr<Worker> worker, DeviceInfo device, DeviceSettings settings,
                                          BuilderLimits builders, TimeSheet* sheet) {
  return std::make_unique<LocalRunner>(std::move(worker), std::move(device), std::move(settings), builders, sheet);
}

}  // namespace cltune
