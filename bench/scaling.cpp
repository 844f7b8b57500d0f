// A simulation of tuning across MPI ranks: mpirun -n 16 bench_scaling TABLE BUDGET STRATEGY PACE
//
// Rank 0's search, planning and database, and the messages between ranks, are the real ones. No device is used: each
// rank waits for a configuration's recorded build time, and then for as many of its recorded launches as screening
// would take. PACE scales the waits; at 0 there are none, which gives rank 0's ceiling.
#include <cstdio>
#include <thread>

#include "core/values.hpp"
#include "db/schema.hpp"
#include "formats/table.hpp"
#include "measure/screening.hpp"
#include "platform/files.hpp"
#include "runners/mpi/launch.hpp"
#include "runners/mpi/rank_coordinator.hpp"
#include "runners/scheduler.hpp"
#include "search/recording.hpp"
#include "space/plan/planner.hpp"
#include "tuning/loop.hpp"

namespace cltune {
namespace {

using Milliseconds = std::chrono::duration<double, std::milli>;

DeviceInfo simulated_device() {
  DeviceInfo device{"Recording", "none", "none", "none"};
  for (const auto& field : limit_fields()) device.limits.*field.member = 1 << 20;
  return device;
}

// A space with the table's parameters, all of them macros.
Space space_of(const Recording& recording) {
  Json lists = Json::Object{};
  Json macros = Json::Object{};
  for (std::size_t k = 0; k < recording.names().size(); ++k) {
    Json::Array values;
    for (const auto& value : recording.values()[k]) values.push_back(to_json(value));
    lists.add(recording.names()[k], values);
    macros.add(recording.names()[k], recording.names()[k]);
  }
  const Json launch = Json::Object{{"kernel", "k"}, {"global", Json::Array{1}}, {"args", Json::Array{}}};
  const Json space = Json::Object{{"source", "k.cl"}, {"parameters", lists}, {"defines", macros}, {"launch", launch}};
  return load_space("recording", space.dump(), {{{"k.cl", "kernel void k() {}"}}});
}

struct Recorded {
  double build_ms = 0;
  std::optional<double> time_ms;
};

class PlaybackRunner final : public Runner {
 public:
  /// `by_options` must outlive it.
  PlaybackRunner(const std::map<std::string, Recorded>& by_options, double pace)
      : by_options_(by_options), pace_(pace), thread_([this] {
          while (auto order = orders_.pop()) {
            order->first.best_ms = best_ms_ > 0 ? std::optional(best_ms_.load()) : std::nullopt;
            order->second(play(order->first));
          }
        }) {}

  ~PlaybackRunner() override {
    orders_.push(std::nullopt);
    thread_.join();
  }

  const RunnerInfo& info() const override { return info_; }

  // This runner has no builders, so it holds a single screening job, which waits for Proceed.
  void give(Job job, JobData /*data*/, Reply reply) override {
    auto order = std::pair(std::move(job), std::move(reply));
    if (order.first.task == Task::screen) return held_.push_back(std::move(order));
    orders_.push(std::move(order));
  }

  void tell(RunnerCommand command) override {
    if (std::holds_alternative<EndScreening>(command)) held_.clear();
    const auto* proceed = std::get_if<Proceed>(&command);
    if (proceed == nullptr || held_.empty()) return;
    best_ms_ = proceed->best_ms.value_or(0);
    orders_.push(std::move(held_.front()));
    held_.pop_front();
  }

 private:
  Outcome play(const Job& job) {
    const Recorded& recorded = by_options_.at(job.plan.options);
    Outcome outcome{.build_ms = built_.insert(job.plan.options).second ? recorded.build_ms : 0};
    double launches_ms = recorded.time_ms.value_or(0);
    if (recorded.time_ms) {
      std::vector<double> samples_ms{*recorded.time_ms};
      if (job.task == Task::screen) {
        const auto later_ms =
            screening_.samples({samples_ms.front()}, job.best_ms, 0, [&] { return samples_ms.front(); });
        launches_ms *= static_cast<double>(later_ms.size() + 1);
      }
      outcome.verdict = Metrics{{time_metric, samples_ms}};
    } else {
      outcome.verdict = Failure{Status::launch_failed, Phase::launch, "recorded as failed"};
    }
    std::this_thread::sleep_for(Milliseconds(pace_ * (outcome.build_ms + launches_ms)));
    return outcome;
  }

  const std::map<std::string, Recorded>& by_options_;
  double pace_;
  RunnerInfo info_{simulated_device(), "playback"};
  std::set<std::string> built_;
  std::deque<std::pair<Job, Reply>> held_;
  Screening screening_;
  std::atomic<double> best_ms_{0};
  BlockingQueue<std::optional<std::pair<Job, Reply>>> orders_;
  std::thread thread_;
};

struct Request {
  std::string table;
  std::uint64_t budget = 0;
  std::string strategy;
  double pace = 1;
};

void tune(const Request& request, const Recording& recording, const Space& space, const Domain& domain,
          const Runners& runners) {
  const auto start = std::chrono::steady_clock::now();
  const TemporaryFolder folder;
  db::Connection connection(folder.path() + "/results.db", db::Connection::Mode::write);
  db::migrate(connection);
  db::RunDescription run;
  run.device = simulated_device();
  run.strategy = request.strategy;
  db::RunWriter writer(connection, space, run);
  DeviceGroup group;
  for (const auto& runner : runners) group.push_back(runner.get());
  TimeSheet sheet;
  Scheduler scheduler(space, {}, group, sheet, {});
  const auto strategy = strategy_named(request.strategy).make(recording, 0, {});
  const RunOptions options{{.budget = request.budget}};
  RunResults results(domain, writer, options.time_limits());
  ProposalSource source(space, results, recording, options, strategy.get());
  RunReporter reporter(results, source, options);
  run_tuning_loop(results, source, scheduler, sheet, {.commit_interval = std::chrono::milliseconds(100)}, reporter);
  const RunReport& report = reporter.report();
  const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();

  // The time that a single rank would have needed for the same results: each build once, every stored sample, the
  // warm-up launch of each configuration that got several samples, and the finalists' verification.
  const double alone_ms = static_cast<double>(connection
                                                  .run(R"(
    SELECT (SELECT total(build_ms) FROM results) + (SELECT total(time_ms) FROM samples) +
           (SELECT total(time_ms) FROM samples WHERE ordinal = 1))")
                                                  .value_or(0));
  const Json figures =
      Json::Object{{"ranks", runners.size()},
                   {"measured", report.measured},
                   {"seconds", seconds},
                   {"alone_seconds", request.pace * alone_ms / 1000},
                   {"best_ms", report.ranking.empty() ? Json() : Json(report.ranking.front().time_ms)}};
  std::puts(figures.dump().c_str());
}

void simulate(const Request& request) {
  const std::vector<NamedResult> rows = formats::read_table(request.table);
  const Recording recording(rows, request.table);
  const Space space = space_of(recording);
  const Domain domain(Scope(space, {}, simulated_device()));
  std::map<std::string, Recorded> by_options;
  Scope scope = domain.scope();
  for (const auto& row : rows) {
    scope.bind(row.parameters);
    by_options[make_plan(scope).options] = {row.build_ms.value_or(0), row.objective};
  }
  const auto open = [&](const mpi::Setup&) { return std::make_unique<PlaybackRunner>(by_options, request.pace); };
  if (!mpi::launched_rank()) {
    Runners alone;
    alone.push_back(open({}));
    return tune(request, recording, space, domain, alone);
  }
  const auto transport = mpi::join_job();
  if (transport->place().rank > 0) return mpi::serve_rank(*transport, open);
  mpi::RankCoordinator coordinator(*transport);
  tune(request, recording, space, domain, coordinator.start_runners({}, open, {}, {}));
}

}  // namespace
}  // namespace cltune

int main(int argc, char** argv) try {
  if (argc != 5) throw cltune::InputError("usage: mpirun -n RANKS bench_scaling TABLE BUDGET STRATEGY PACE");
  cltune::simulate({argv[1], std::stoull(argv[2]), argv[3], std::stod(argv[4])});
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 2;
}
