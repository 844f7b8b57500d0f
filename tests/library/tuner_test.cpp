#include <unistd.h>

#include <cstdlib>

#include <cltune/runtime.hpp>
#include <cltune/tuner.hpp>

#include "tests/system/support.hpp"

namespace cltune::harness {
namespace {

using Variables = std::map<std::string, std::string>;

// Makes `variables` this process's whole environment, and returns the one before.
Variables exchange_environment(const Variables& variables) {
  Variables before;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    before[text.substr(0, text.find('='))] = text.substr(text.find('=') + 1);
  }
  clearenv();
  for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
  return before;
}

void affine(const ReferenceBuffers& buffers) {
  const auto x = buffers.initial<float>("x");
  const auto y = buffers.expected<float>();
  for (std::size_t i = 0; i < y.size(); ++i) y[i] = 2 * x[i] + 1;
}

// No cltune::Error, nor even a std::exception.
struct CallersOwn {};

// This process enters the sandbox. No worker is named, so the library has to find its own.
class TunerLibrary : public Sandbox {
 protected:
  void SetUp() override {
    Sandbox::SetUp();
    outside_ = exchange_environment(surroundings_.environment);
    options_.cache = CacheMode::warm;
    change(R"({"parameters": {"variant": ["right"], "id": [0, 1, 2, 3, 4]}})");
  }

  void TearDown() override {
    exchange_environment(outside_);
    Sandbox::TearDown();
  }

  Report run(const std::string& space = "affine.json") const { return Tuner(path(space), options_).tune(); }

  TunerOptions options_;

 private:
  Variables outside_;
};

TEST_F(TunerLibrary, AFunctionReferenceCatchesAWrongVariant) {
  use_variants({"wrong", "right"});
  change(R"({"check": null})");
  options_.references.push_back({.buffer = "y", .compute = affine});
  const Report report = run();
  EXPECT_TRUE(report.verified);
  ASSERT_EQ(report.rejections.size(), 1U);
  EXPECT_EQ(report.rejections[0].parameters.at("variant"), Value("wrong"));
  EXPECT_STREQ(to_string(report.rejections[0].status), "wrong_result");
  EXPECT_EQ(Database().best("affine", report.device).value().get<std::string>("variant"), "right");
}

TEST_F(TunerLibrary, ResultsAreReusedUntilTheReferencesVersionChanges) {
  options_.references.push_back({.buffer = "y", .compute = affine, .version = "1"});
  EXPECT_EQ(run().measured, 5U);
  EXPECT_EQ(run().measured, 0U);
  options_.references[0].version = "2";
  EXPECT_EQ(run().measured, 5U);
}

TEST_F(TunerLibrary, ACrashingKernelDoesNotHarmTheCaller) {
  change(R"({"parameters": {"FAULT": [8, 0]}})", "faults.json");
  const Report report = run("faults.json");
  EXPECT_EQ(report.counts.at(Status::crashed), 1U);
  EXPECT_EQ(report.ranking.at(0).parameters.at("FAULT"), Value(std::int64_t{0}));
}

TEST_F(TunerLibrary, CancellingGivesTheBestSoFarAndTheNextRunResumes) {
  std::atomic<bool> cancel{false};
  options_.cancel = &cancel;
  options_.on_progress = [&](const Progress& progress) { cancel = progress.measured == 2 && progress.planned == 5U; };
  Tuner tuner(path("affine.json"), options_);
  const Report cancelled = tuner.tune();
  EXPECT_TRUE(cancelled.interrupted);
  EXPECT_EQ(cancelled.measured, 2U);
  EXPECT_FALSE(cancelled.ranking.empty());

  cancel = false;
  const Report resumed = tuner.tune();
  EXPECT_FALSE(resumed.interrupted);
  EXPECT_EQ(resumed.reused, 2U);
  EXPECT_EQ(resumed.measured, 3U);
}

TEST_F(TunerLibrary, AThrowingCallbackLosesNothing) {
  options_.on_progress = [calls = 0](const Progress&) mutable {
    if (++calls == 4) throw CallersOwn();
  };
  Tuner tuner(path("affine.json"), options_);
  EXPECT_THROW(tuner.tune(), CallersOwn);
  const Report report = tuner.tune();
  EXPECT_EQ(report.reused, 4U);
  EXPECT_EQ(report.measured, 1U);
  EXPECT_EQ(report.counts.at(Status::ok), 5U);
}

TEST_F(TunerLibrary, AThrowingReferenceBlamesNoConfiguration) {
  options_.references.push_back({.buffer = "y", .compute = [](const ReferenceBuffers&) { throw CallersOwn(); }});
  EXPECT_THROW(run(), CallersOwn);
  options_.references[0].compute = affine;
  EXPECT_EQ(run().counts.at(Status::ok), 5U);
}

TEST_F(TunerLibrary, ErrorsKeepTheirTypeOutsideTheLibraries) {
  EXPECT_THROW(run("absent.json"), InputError);
  EXPECT_THROW(Tuner(path("affine.json")).tune({{"n", -1}}), InputError);
  EXPECT_THROW(Database(path("absent.db")), DatabaseError);
  options_.references.push_back({.buffer = "y", .compute = [](const auto& all) { all.template initial<int>("x"); }});
  EXPECT_THROW(run(), InputError);
  options_.database = path("affine.cl");
  EXPECT_THROW(run(), DatabaseError);
  options_.worker = path("absent");
  EXPECT_THROW(run(), DeviceError);
}

}  // namespace
}  // namespace cltune::harness
