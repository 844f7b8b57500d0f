#include <filesystem>
#include <stdexcept>

#include "support.hpp"
#include "support/text.hpp"

namespace cltune::harness {
namespace {

class Devices : public Sandbox {
 protected:
  // The device that a run with these flags uses.
  std::string tuned_on(const Words& flags) const { return tune("affine.json", flags).json()["device"].text(); }

  Printed listed(const std::string& type) const {
    for (const auto& device : cltune({"devices", "--json"}).json().items()) {
      if (device["type"].text() == type) return device;
    }
    throw std::runtime_error("no device is a " + type);
  }
};

TEST_F(Devices, AreListedWithTheirLimits) {
  surroundings_.environment["POCL_MAX_WORK_GROUP_SIZE"] = "128";
  const Printed device = listed("cpu");
  EXPECT_EQ(device["id"].text(), "0:0");
  EXPECT_EQ(device["default"].text(), "true");
  EXPECT_EQ(device["limits"]["max_work_group_size"].number(), 128);
  const Ran text = cltune({"devices"});
  EXPECT_TRUE(contains(text.out, device["name"].text()));
  EXPECT_TRUE(contains(text.out, "(default)"));
}

TEST_F(Devices, AreChosenByIndexAddressNameOrEnvironment) {
  surroundings_.environment["POCL_DEVICES"] = "pthread basic";
  use_variants({"right"});
  const Printed devices = cltune({"devices", "--json"}).json();
  ASSERT_EQ(devices.size(), 2U);
  const std::string first = devices[0]["name"].text();
  const std::string second = devices[1]["name"].text();
  ASSERT_NE(first, second);

  EXPECT_EQ(tuned_on({}), first);
  EXPECT_EQ(tuned_on({"--device", "1"}), second);
  EXPECT_EQ(tuned_on({"--device", "0:1"}), second);
  EXPECT_EQ(tuned_on({"--device", second.substr(0, 7)}), second);
  surroundings_.environment["CLTUNE_DEVICE"] = "1";
  EXPECT_EQ(tuned_on({}), second);
  EXPECT_EQ(tuned_on({"--device", "cpu"}), first);
  EXPECT_EQ(count("SELECT count(*) FROM winners"), 2);
  EXPECT_EQ(cltune({"best", "affine", "--json"}).json()["device"].text(), second);
}

TEST_F(Devices, AChoiceThatMatchesNoneListsThem) {
  const std::string name = listed("cpu")["name"].text();
  for (const char* selector : {"gpu", "7", "3:0", "Voodoo"}) {
    const Ran ran = tune("affine.json", {"--device", selector});
    EXPECT_TRUE(refused(ran, 3, "no device matches"));
    EXPECT_TRUE(contains(ran.err, name));
  }
}

TEST_F(Devices, ASimulatorIsUsedOnlyWhenAskedFor) {
  add_oclgrind();
  use_variants({"right"});
  change(R"({"problem": {"n": 50}})");
  EXPECT_EQ(tuned_on({}), listed("cpu")["name"].text());
  EXPECT_TRUE(refused(tune("affine.json", {"--device", "gpu"}), 3, "no device matches 'gpu'"));
  const Printed simulated = tune("affine.json", {"--device", "oclgrind"}).json();
  EXPECT_EQ(simulated["device"].text(), listed("simulator")["name"].text());
  EXPECT_EQ(simulated["counts"].text(), R"({"ok":1})");
}

TEST_F(Devices, QueriesReachOneThatOnlyTheDatabaseKnows) {
  const std::string name = tuned_on({});
  std::filesystem::remove(path("vendors/pocl.icd"));
  const Printed best = cltune({"best", "affine", "--device", name, "--json"}).json();
  EXPECT_EQ(best["match"].text(), "exact");
  EXPECT_EQ(best["device"].text(), name);
}

// Five builds, of which one fails and one gives wrong results.
class Builders : public Sandbox {
 protected:
  void SetUp() override {
    Sandbox::SetUp();
    write("built.cl", R"(
      #if MARKED == 2
      #error not this one
      #endif
      kernel void fill(global int* y) { y[get_global_id(0)] = MARKED == 3 ? 0 : 7; })");
    write("built.json", R"({
      "source": "built.cl",
      "parameters": {"MARKED": [0, 1, 2, 3, 4]},
      "buffers": {"y": {"type": "int", "size": 8, "access": "out"}},
      "launch": {"kernel": "fill", "global": [8], "args": ["y"]},
      "check": [{"buffer": "y", "expected": 7}]})");
  }

  std::string statuses_with(const std::string& builders) const {
    std::filesystem::remove(path("results.db"));
    EXPECT_TRUE(exited(tune("built.json", {"--builders", builders}), 0));
    std::string found;
    for (const auto& row : results_by("MARKED", "built")) found += row.second["status"].text() + " ";
    return found;
  }

  Words cached_binaries() const {
    Words files;
    for (const auto& entry : std::filesystem::directory_iterator(path("binaries"))) files.push_back(entry.path());
    return files;
  }

  static constexpr const char* statuses = "ok ok build_failed wrong_result ok ";
};

TEST_F(Builders, GiveTheSameStatusesAsNoneAndCompileEachProgramOnce) {
  EXPECT_EQ(statuses_with("0"), statuses);
  use_stub();
  EXPECT_EQ(statuses_with("2"), statuses);
  EXPECT_EQ(occurrences(driver_calls(), "compile"), 5U);
  EXPECT_EQ(cached_binaries().size(), 4U);
  EXPECT_TRUE(contains(results_by("MARKED", "built").at("2")["detail"].text(), "not this one"));
}

TEST_F(Builders, ADamagedBinaryDoesNoHarm) {
  ASSERT_EQ(statuses_with("2"), statuses);
  const Words files = cached_binaries();
  ASSERT_EQ(files.size(), 4U);
  std::string flipped = read(files[0]);
  flipped[flipped.size() / 2] ^= 1;
  write(files[0], flipped);
  write(files[1], read(files[1]).substr(0, 200));
  write(files[2], "");
  write(files[3], "something else");
  EXPECT_EQ(statuses_with("2"), statuses);
}

TEST_F(Builders, ACompilerThatAbortsFailsOnlyThatValue) {
  use_stub("build_abort");
  for (const char* builders : {"0", "2"}) {
    EXPECT_EQ(statuses_with(builders), "ok crashed build_failed wrong_result ok ") << builders;
    EXPECT_TRUE(contains(results_by("MARKED", "built").at("1")["detail"].text(), "SIGABRT (Aborted) while building"));
  }
}

TEST_F(Builders, NeverWorkWhileACpuIsTimed) {
  change(R"({"parameters": {"MARKED": [0, 1, 4, 5, 6, 7, 8]}})", "built.json");  // More than one builder's batch.
  use_stub();
  ASSERT_EQ(statuses_with("1"), "ok ok ok ok ok ok ok ");
  int building = 0;
  for (const auto& call : split(driver_calls(), '\n')) {
    building += call.starts_with("build ") ? 1 : call == "ready" ? -1 : 0;
    ASSERT_TRUE(building == 0 || !call.starts_with("launch ")) << driver_calls();
  }
  EXPECT_EQ(cached_binaries().size(), 7U);  // Only a builder stores a CPU's binaries.
}

TEST_F(Builders, WorkBesideAGpusMeasurements) {
  use_stub("gpu");
  EXPECT_EQ(statuses_with("2"), statuses);
  EXPECT_EQ(occurrences(driver_calls(), "compile"), 6U);  // One more program checks buffers on a GPU.
}

TEST_F(Builders, BuildAheadOfAGpusBudgetAndNothingTwice) {
  change(R"json({"parameters": {"MARKED": "range(4, 60)"}})json", "built.json");
  use_stub("gpu");
  const auto summary = tune("built.json", {"--builders", "6", "--budget", "10"}).json();
  EXPECT_EQ(summary["counts"].text(), R"({"ok":10})");
  EXPECT_EQ(summary["search_end"].text(), "budget");
  std::set<std::string> programs;
  for (const auto& call : split(driver_calls(), '\n')) {
    if (call.starts_with("build ") && contains(call, "MARKED")) programs.emplace(call);
  }
  EXPECT_GT(programs.size(), 10U);
  EXPECT_LE(occurrences(driver_calls(), "compile"), programs.size() + 1);  // One more program checks buffers on a GPU.
}

TEST_F(Builders, NeedNoWritableCacheFolder) {
  surroundings_.environment["CLTUNE_CACHE_DIR"] = path("built.cl/binaries");
  EXPECT_EQ(statuses_with("2"), statuses);
}

}  // namespace
}  // namespace cltune::harness
