#include "runners/workers/build_pool.hpp"

#include <filesystem>

#include "runners/local_runner.hpp"
#include "support.hpp"
#include "support/blocking_queue.hpp"

namespace cltune::harness {
namespace {

// Pools of real builders on PoCL.
class Pool : public Sandbox {
 protected:
  void TearDown() override {
    pool_.reset();
    Sandbox::TearDown();
  }

  // Requests `count` builds from a pool that takes PoCL for a device of `type`.
  void request(int count, DeviceType type, std::size_t builders) {
    enter();
    const WorkerSettings worker{CLTUNE_PROGRAM};
    DeviceInfo device = Worker(worker).discover(Language::opencl).devices.at(0);
    device.type = type;
    std::filesystem::create_directories(path("binaries"));
    pool_.emplace(worker, device, DeviceSettings{.binary_cache = path("binaries")}, BuilderLimits{builders});
    for (int k = 0; k < count; ++k) keys_.push_back(pool_->request(source, {"-D N=" + std::to_string(k)}));
  }

  static constexpr const char* source = "kernel void put(global int* y) { *y = N; }";
  std::optional<BuildPool> pool_;
  Words keys_;
};

TEST_F(Pool, AForecastPutsARequestedBuildFirst) {
  request(6, DeviceType::cpu, 1);  // On a CPU, a builder makes a batch of four and then waits.
  pool_->forecast(source, {{"-D N=5"}});
  pool_->add_builders();
  EXPECT_FALSE(pool_->choose(keys_).unbuilt);
  EXPECT_TRUE(pool_->choose_built({keys_[5]}));
  EXPECT_FALSE(pool_->choose_built({keys_[3]}));
}

TEST_F(Pool, TheCallerTakesNoBuildWhileItsResultsDecideWhatComesNext) {
  request(4, DeviceType::gpu, 4);
  pool_->add_builders();
  EXPECT_FALSE(pool_->choose(keys_).unbuilt);
}

TEST_F(Pool, APauseDropsWaitingBuildsAndKeepsTheBuildersOnlyWhileMoreAreExpected) {
  request(3, DeviceType::gpu, 1);
  pool_->pause();
  ASSERT_FALSE(pool_->is_shut_down());
  const std::string next = pool_->request(source, {"-D N=9"});
  pool_->add_builders();
  ASSERT_TRUE(eventually([&] { return pool_->choose_built({next}).has_value(); }));
  EXPECT_FALSE(pool_->choose_built(keys_));
  pool_->expect_no_more();
  pool_->pause();
  EXPECT_TRUE(pool_->is_shut_down());
}

TEST_F(Pool, AControlIsDroppedWhileABuilderOpensTheDevice) {
  use_stub("gpu context_stall");
  surroundings_.environment["LD_PRELOAD"] = path("stub.so");
  surroundings_.environment["STUB_STALL"] = path("stall");
  enter();
  auto worker = std::make_unique<Worker>(WorkerSettings{CLTUNE_PROGRAM});
  const DeviceInfo device = worker->discover(Language::opencl).devices.at(0);
  std::filesystem::create_directories(path("binaries"));
  BlockingQueue<RunnerAnswer> answers;
  const auto runner =
      make_local_runner(std::move(worker), device, {.cache = CacheMode::warm, .binary_cache = path("binaries")},
                        BuilderLimits{1}, nullptr);
  const auto answer_to = [&](Task task) {
    Job job{.task = task, .source = "kernel void idle() {}"};
    job.plan.chunks.emplace_back().steps = {{"idle", {8}, {8}}};
    runner->give(job, {}, [&](RunnerAnswer answer) { answers.push(std::move(answer)); });
    return answers.pop();
  };
  EXPECT_EQ(std::get<Outcome>(answer_to(Task::control)).status(), Status::ok);

  write("stall", "");
  runner->tell(BuildAhead{source, {{"-D N=1"}}});
  ASSERT_TRUE(eventually([&] { return static_cast<bool>(contains(driver_calls(), "stalled")); }));
  EXPECT_TRUE(std::holds_alternative<Dropped>(answer_to(Task::control)));
  EXPECT_EQ(std::get<Outcome>(answer_to(Task::verify)).status(), Status::ok);

  std::filesystem::remove(path("stall"));
  ASSERT_TRUE(eventually([&] { return static_cast<bool>(contains(driver_calls(), "N=1")); }));
  EXPECT_EQ(std::get<Outcome>(answer_to(Task::control)).status(), Status::ok);
}

}  // namespace
}  // namespace cltune::harness
