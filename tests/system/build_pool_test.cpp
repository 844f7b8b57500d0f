#include "runners/workers/build_pool.hpp"

#include <cstdlib>
#include <filesystem>

#include "support.hpp"

namespace cltune::harness {
namespace {

// Pools of real builders on PoCL.
class Pool : public Sandbox {
 protected:
  void SetUp() override {
    Sandbox::SetUp();
    for (const char* name : {"OCL_ICD_VENDORS", "POCL_CACHE_DIR"})
      setenv(name, surroundings_.environment.at(name).c_str(), 1);
  }

  void TearDown() override {
    pool_.reset();
    Sandbox::TearDown();
  }

  // Requests `count` builds from a pool that takes PoCL for a device of `type`.
  void request(int count, DeviceType type, std::size_t builders) {
    const WorkerSettings worker{CLTUNE_PROGRAM};
    DeviceInfo device = Worker(worker).discover().devices.at(0);
    device.type = type;
    std::filesystem::create_directories(path("binaries"));
    pool_.emplace(worker, device, DeviceSettings{.binary_cache = path("binaries")}, BuilderLimits{builders});
    for (int k = 0; k < count; ++k) keys_.push_back(pool_->request(source, "-D N=" + std::to_string(k)));
  }

  static constexpr const char* source = "kernel void put(global int* y) { *y = N; }";
  std::optional<BuildPool> pool_;
  Words keys_;
};

TEST_F(Pool, AForecastPutsARequestedBuildFirst) {
  request(6, DeviceType::cpu, 1);  // On a CPU, a builder makes a batch of four and then waits.
  pool_->forecast(source, {"-D N=5"});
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

}  // namespace
}  // namespace cltune::harness
