#include <csignal>
#include <cstdlib>

#include <cltune/runtime.hpp>
#include <cltune/tuner.hpp>

#include "tests/system/support.hpp"

namespace cltune::harness {
namespace {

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
    enter();
    options_.cache = CacheMode::warm;
    change(R"({"parameters": {"variant": ["right"], "id": [0, 1, 2, 3, 4]}})");
  }

  Report run(const std::string& space = "affine.json") const { return Tuner(path(space), options_).tune(); }

  TunerOptions options_;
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

TEST_F(TunerLibrary, MessagesNameOptionsAndNotFlags) {
  options_.budget = 0;
  try {
    run();
    FAIL() << "nothing was thrown";
  } catch (const InputError& error) {
    EXPECT_STREQ(error.what(), "options.budget: give 1 or more configurations");
  }
  EXPECT_TRUE(refused(tune("affine.json", {"--budget", "0"}), 2, "--budget: give 1 or more configurations"));
}

TEST_F(TunerLibrary, AnApplicationThatIgnoresSigchldGetsTheSameStatuses) {
  change(R"({"parameters": {"FAULT": [8, 0]}})", "faults.json");
  const auto before = std::signal(SIGCHLD, SIG_IGN);
  const Report report = run("faults.json");
  std::signal(SIGCHLD, before);
  EXPECT_EQ(report.counts, (std::map<Status, std::size_t>{{Status::ok, 1}, {Status::crashed, 1}}));
}

class InMemory : public TunerLibrary {
 protected:
  Report tune_in_memory() const { return Tuner::from_memory(space_, options_)->tune(); }

  std::vector<float> x_{1, 2, 3, 4};
  std::vector<float> y_{3, 6, 9, 12};
  SpaceInMemory space_{
      "triple",
      R"({"source": "triple.cl", "parameters": {"FACTOR": [2, 3]},
          "buffers": {"x": {"type": "float", "size": 4, "access": "in", "fill": {"file": "x"}},
                      "y": {"type": "float", "size": 4, "access": "out"}},
          "launch": {"kernel": "scale", "global": [4], "args": ["x", "y"]}, "check": [{"buffer": "y", "file": "y"}]})",
      {{"triple.cl",
        "#include \"index.h\"\r\nkernel void scale(global float* x, global float* y) { y[I] = FACTOR * x[I]; }"},
       {"index.h", "#define I get_global_id(0)"}},
      {{"x", {"float", std::as_bytes(std::span(x_))}}, {"y", {"float", std::as_bytes(std::span(y_))}}}};
};

TEST_F(InMemory, ASpaceNeedsNoFileAndItsResultsFollowItsData) {
  const Report report = tune_in_memory();
  EXPECT_EQ(report.rejections.size(), 1U);
  EXPECT_EQ(Database().best("triple", report.device).value().get<int>("FACTOR"), 3);
  EXPECT_EQ(tune_in_memory().reused, 2U);
  for (std::size_t k = 0; k < y_.size(); ++k) y_[k] = 2 * x_[k];
  EXPECT_EQ(tune_in_memory().ranking.at(0).parameters.at("FACTOR"), Value(std::int64_t{2}));
  EXPECT_TRUE(exited(cltune({"report", "triple"}), 0));
}

TEST_F(InMemory, AnArrayThatDoesNotFitIsNamed) {
  const auto error_with = [&](const HostArray& x) -> std::string {
    space_.arrays["x"] = x;
    try {
      return tune_in_memory().space;
    } catch (const InputError& error) {
      return error.what();
    }
  };
  const auto bytes = std::as_bytes(std::span(x_));
  EXPECT_TRUE(contains(error_with({"float", bytes.first(12)}), "buffers.x.fill.file: the array 'x' holds 3 numbers"));
  EXPECT_TRUE(contains(error_with({"int", bytes}), "of type int, but 'x' needs 4 of type float"));
  EXPECT_TRUE(contains(error_with({"float", bytes.first(7)}), "the array 'x' has 7 bytes"));
  EXPECT_TRUE(contains(error_with({"real", bytes}), "give a scalar type"));
}

}  // namespace
}  // namespace cltune::harness
