#include "support.hpp"

namespace cltune::harness {
namespace {

// The stub makes up the times. `marked` is exact and takes 100 ms, `rough` is off by about 0.001 and takes 1 ms, and
// `wrong` is off by 1.
class Objectives : public Sandbox {
 protected:
  void SetUp() override {
    Sandbox::SetUp();
    write("affine.cl", read("affine.cl") + "VARIANT(rough) { if (I < n) y[I] = 2 * x[I] + 1.001f; }\n");
    change(R"({"parameters": {"variant": ["rough", "marked", "wrong"], "id": [0]}, "check_at": [{"n": 7}],
               "check": {"buffer": "y", "expected": "2 * x[i] + 1", "atol": 0.01}})");
    use_stub("slow_mark");
  }

  void use_objective(const std::string& objective) const { change(R"({"objective": ")" + objective + "\"}"); }

  std::string served(const Words& flags = {}) const {
    Words words{"best", "affine", "--json"};
    words.insert(words.end(), flags.begin(), flags.end());
    return cltune(words).json()["parameters"]["variant"].text();
  }

  void use_energy_counter(const std::string& step_ms) {
    use_objective("energy_mj");
    use_stub("nvidia frugal_mark");
    surroundings_.environment["STUB_COUNTER_MS"] = step_ms;
  }
};

TEST_F(Objectives, UnequalWorkWarnsUntilAnObjectiveSaysWhatIsMeant) {
  change(R"j({"bytes": "8 * n * (1000 if variant == 'marked' else 1)"})j");
  const Ran by_time = tune();
  EXPECT_TRUE(contains(by_time.err, "`bytes` differs between configurations"));
  EXPECT_TRUE(contains(cltune({"check", "affine.json"}).err, "`bytes` differs between configurations"));
  use_objective("time_ms");
  const Ran meant = tune();
  EXPECT_TRUE(lacks(meant.err, "warning"));
  EXPECT_EQ(meant.json()["measured"].number(), 0);
}

TEST_F(Objectives, TheSlowerConfigurationWinsWhereItDoesMoreAndEveryReaderAgrees) {
  change(R"({"variables": {"items": "1000 if variant == 'marked' else 1"}, "default": {"variant": "rough", "id": 0}})");
  use_objective("time_ms / items");
  const Printed best = tune().json()["best"];
  EXPECT_EQ(best["parameters"]["variant"].text(), "marked");
  EXPECT_NEAR(best["objective"].number(), 0.1, 1e-9);
  EXPECT_NEAR(best["speed_up"].number(), 10, 1e-6);
  EXPECT_EQ(tune().json()["best"]["parameters"]["variant"].text(), "marked");
  EXPECT_EQ(cltune({"results", "affine", "--json"}).json()[0]["parameters"]["variant"].text(), "marked");
  EXPECT_EQ(served(), "marked");
  EXPECT_EQ(served({"--set", "n=900"}), "marked");
  EXPECT_NEAR(trial("affine.json", {"--best"}).json()["objective"].number(), 0.1, 1e-9);

  ASSERT_TRUE(exited(cltune({"export", "affine", "--format", "db", "-o", "shipped.db"}), 0));
  ASSERT_TRUE(exited(cltune({"merge", "shipped.db", "--db", "merged.db"}), 0));
  EXPECT_EQ(served({"--db", "merged.db"}), "marked");
  const Printed compared = cltune({"compare", "affine.json", "--against", "merged.db", "--json"}).json();
  EXPECT_EQ(compared["objective"].text(), "time_ms / items");
  EXPECT_EQ(compared["verdict"].text(), "same");
}

TEST_F(Objectives, AnObjectiveMayBeNegativeOrZero) {
  use_objective("-time_ms");
  EXPECT_EQ(tune().json()["best"]["objective"].number(), -100);
  use_objective("0 * time_ms if variant == 'marked' else time_ms");
  EXPECT_EQ(tune().json()["best"]["parameters"]["variant"].text(), "marked");
  EXPECT_EQ(served(), "marked");
}

TEST_IN_EACH_LANGUAGE(Objectives, TheErrorIsStoredAndALookUpCanBoundIt) {
  ASSERT_TRUE(exited(tune(), 0));
  const auto results = results_by("variant");
  EXPECT_NEAR(results.at("rough")["error"].number(), 0.001, 1e-6);
  EXPECT_LT(results.at("marked")["error"].number(), 1e-6);
  EXPECT_EQ(results.at("wrong")["error"].text(), "null");
  EXPECT_EQ(results.at("marked")["fronts"].text(), R"(["error"])");
  if (target_ == Target::pocl) {  // Only there does the stub decide which is faster.
    EXPECT_EQ(results.at("rough")["fronts"].text(), R"(["error"])");
    EXPECT_EQ(served({"--max-error", "0.01"}), "rough");
  }
  EXPECT_EQ(served({"--max-error", "1e-5"}), "marked");
  EXPECT_EQ(served({"--max-error", "1e-5", "--set", "n=900"}), "marked");
  EXPECT_TRUE(refused(cltune({"best", "affine", "--max-error", "-1"}), 2, "--max-error"));

  change(R"({"parameters": {"variant": ["rough"], "id": [0]}})");
  EXPECT_TRUE(refused(cltune({"best", "affine.json", "--max-error", "1e-5"}), 1, "an error of at most 1e-05"));
}

TEST_F(Objectives, AnObjectiveCanWeighTheErrorButAWrongOutputStillLoses) {
  use_objective("time_ms + 1e6 * error");
  EXPECT_EQ(tune().json()["best"]["parameters"]["variant"].text(), "marked");
  use_objective("-error");
  EXPECT_EQ(tune().json()["best"]["parameters"]["variant"].text(), "rough");
}

TEST_F(Objectives, CheckNamesAMistakeInOne) {
  const auto refusal = [&](const std::string& objective, const std::string& message) {
    use_objective(objective);
    return refused(cltune({"check", "affine.json"}), 2, message);
  };
  EXPECT_TRUE(refusal("n", "it uses none of time_ms, error and energy_mj"));
  EXPECT_TRUE(refusal("time_ms / id", "objective"));
  EXPECT_TRUE(refusal("time / n", "time_ms"));
  change(R"({"check": null, "check_at": null})");
  EXPECT_TRUE(refusal("error", "objective"));
}

TEST_F(Objectives, TheSlowerConfigurationWinsWhereItTakesLessEnergy) {
  use_energy_counter("20");
  const Printed best = tune().json()["best"];
  EXPECT_EQ(best["parameters"]["variant"].text(), "marked");
  EXPECT_LT(best["energy_mj"].number(), results_by("variant").at("rough")["energy_mj"].number());
  EXPECT_TRUE(contains(results_by("variant").at("rough")["fronts"].text(), "energy"));
  EXPECT_EQ(served(), "marked");
  EXPECT_EQ(count("SELECT count(*) FROM runs WHERE energy_sensor LIKE 'NVML%counter'"), 1);
}

TEST_F(Objectives, EnergyWithoutAWorkingSensorIsAnErrorThatStoresNoResult) {
  use_energy_counter("0");
  EXPECT_TRUE(refused(tune(), 3, "NVML gives neither energy nor power"));
  use_energy_counter("1000000000");
  EXPECT_TRUE(refused(tune(), 3, "the sensor stands still"));
  surroundings_.environment["CLTUNE_ENERGY_SENSOR"] = path("nowhere");
  EXPECT_TRUE(refused(tune(), 3, "CLTUNE_ENERGY_SENSOR"));
  EXPECT_EQ(count("SELECT count(*) FROM results"), 0);
}

}  // namespace
}  // namespace cltune::harness
