#include <csignal>

#include "support.hpp"
#include "support/text.hpp"

namespace cltune::harness {
namespace {

using Resume = Sandbox;

TEST_F(Resume, OnlyAddedValuesAreMeasured) {
  EXPECT_EQ(tune().json()["measured"].number(), 2);
  change(R"({"parameters": {"id": [2, 1, 0], "variant": ["right"]}})");  // Which also reformats the file.
  const Printed second = tune().json();
  EXPECT_EQ(second["measured"].number(), 1);
  EXPECT_EQ(second["reused"].number(), 2);
}

TEST_F(Resume, ABudgetCountsNewConfigurations) {
  change(R"({"parameters": {"variant": ["right"], "id": [0, 1, 2, 3, 4]}})");
  EXPECT_EQ(tune("affine.json", {"--budget", "3"}).json()["measured"].number(), 3);
  const Printed second = tune("affine.json", {"--budget", "3"}).json();
  EXPECT_EQ(second["measured"].number(), 2);
  EXPECT_EQ(second["reused"].number(), 3);
}

TEST_F(Resume, ForceMeasuresAgain) {
  ASSERT_TRUE(exited(tune(), 0));
  EXPECT_EQ(tune("affine.json", {"--force"}).json()["measured"].number(), 2);
  EXPECT_EQ(cltune({"results", "affine", "--json"}).json().size(), 2U);
}

TEST_F(Resume, AnEditedKernelIsMeasuredAfreshAndTheOldRowsStay) {
  ASSERT_TRUE(exited(tune(), 0));
  edit("affine.cl", "2 * x[I] + 1", "3 * x[I] + 1");
  EXPECT_TRUE(refused(cltune({"best", "affine.json"}), 1, "has changed since it was tuned"));
  const Ran second = tune();
  EXPECT_TRUE(exited(second, 1));
  EXPECT_EQ(second.json()["counts"].text(), R"({"wrong_result":2})");
  EXPECT_EQ(count("SELECT count(*) FROM results"), 4);
}

TEST_F(Resume, AnEditedIncludeIsMeasuredAfresh) {
  write("main.cl", "#include \"affine.cl\"\n");
  change(R"({"source": "main.cl"})");
  ASSERT_TRUE(exited(tune("affine.json", {"--builders", "1"}), 0));  // A builder leaves its binary in the cache.
  edit("affine.cl", "2 * x[I] + 1", "3 * x[I] + 1");
  EXPECT_EQ(tune().json()["counts"].text(), R"({"wrong_result":2})");
}

TEST_F(Resume, OnlyALargerTimeoutRetriesATimeOut) {
  use_variants({"endless"});
  EXPECT_EQ(tune("affine.json", {"--timeout", "0.2"}).json()["counts"].text(), R"({"timed_out":1})");
  EXPECT_EQ(tune("affine.json", {"--timeout", "0.2"}).json()["measured"].number(), 0);
  EXPECT_EQ(tune("affine.json", {"--timeout", "0.3"}).json()["measured"].number(), 1);
  EXPECT_TRUE(contains(results_by("variant").at("endless")["detail"].text(), "more than 0.3 s"));
}

TEST_F(Resume, ColdAndWarmResultsAreKeptApart) {
  surroundings_.environment["POCL_MEMORY_LIMIT"] = "1";  // It bounds the buffer that flushes the caches.
  use_variants({"right"});
  use_stub();
  ASSERT_TRUE(exited(tune(), 0));
  EXPECT_TRUE(lacks(driver_calls(), "launch sweep"));
  const Printed cold = cltune({"run", "affine.json", "--json"}).json();
  EXPECT_EQ(cold["cache"].text(), "cold");
  EXPECT_EQ(cold["measured"].number(), 1);
  EXPECT_TRUE(contains(driver_calls(), "launch sweep\nlaunch right\nlaunch sweep\nlaunch right\n"));
  EXPECT_EQ(cltune({"best", "affine", "--json"}).json()["cache"].text(), "cold");
  EXPECT_EQ(cltune({"best", "affine", "--cache", "warm", "--json"}).json()["cache"].text(), "warm");
}

TEST_F(Resume, RunsThatWriteOneDatabaseAtOnceAllFinish) {
  change(R"-({"parameters": {"variant": ["right"], "id": "range(60)"}})-");
  Child small = start({"run", "affine.json", "--cache", "warm", "--set", "n=100"});
  Child twin = start({"run", "affine.json", "--cache", "warm", "--set", "n=100"});
  Child large = start({"run", "affine.json", "--cache", "warm", "--set", "n=200"});
  for (Child* child : {&small, &twin, &large}) EXPECT_TRUE(exited(child->finish(), 0));
  EXPECT_EQ(count("SELECT count(*) FROM current_results WHERE status = 'ok'"), 120);
  EXPECT_EQ(count("SELECT count(*) FROM winners"), 2);
}

// The last of 100 configurations never ends, so that a signal always finds the run unfinished.
class Interruption : public Sandbox {
 protected:
  Child start_run() {
    change(R"-({"parameters": {"id": "range(100)"}, "variables": {"variant": "'endless' if id == 99 else 'right'"}})-");
    use_stub();
    return start(
        {"run", "affine.json", "--cache", "warm", "--strategy", "exhaustive", "--timeout", "1000", "--json", "-v"});
  }

  bool reaches_the_endless_kernel() const {
    return eventually([&] { return occurrences(driver_calls(), "launch endless") > 0; });
  }

  static bool reports_a_fifth(Child& run) {
    return eventually([&] { return occurrences(run.err(), "[20] ") > 0; });
  }
};

TEST_F(Interruption, AKillLosesNoReportedResult) {
  Child run = start_run();
  ASSERT_TRUE(reports_a_fifth(run)) << run.err();
  run.signal(SIGKILL);
  const Ran killed = run.finish();
  EXPECT_TRUE(no_process_is_left());

  const auto stored = results_by("id");
  for (const auto& line : split(killed.err, '\n')) {
    if (!line.starts_with('[')) continue;
    const std::size_t value = line.find("id=") + 3;
    EXPECT_TRUE(stored.contains(line.substr(value, line.find(':') - value))) << line;
  }
  const Printed resumed = tune("affine.json", {"--timeout", "1"}).json();
  EXPECT_EQ(resumed["reused"].number(), stored.size());
  EXPECT_EQ(resumed["counts"].text(), R"({"ok":99,"timed_out":1})");
}

TEST_F(Interruption, AKillTakesAnEndlessKernelsWorkerWithIt) {
  Child run = start_run();
  ASSERT_TRUE(reaches_the_endless_kernel());
  run.signal(SIGKILL);
  EXPECT_TRUE(exited(run.finish(), -SIGKILL));
  EXPECT_TRUE(no_process_is_left());
}

TEST_F(Interruption, CtrlCEndsWithTheBestSoFar) {
  Child run = start_run();
  ASSERT_TRUE(reports_a_fifth(run)) << run.err();
  run.signal(SIGINT);
  const Ran ran = run.finish();
  EXPECT_TRUE(exited(ran, 130));
  EXPECT_EQ(ran.json()["interrupted"].text(), "true");
  EXPECT_EQ(ran.json()["failures"].size(), 0U);
  EXPECT_EQ(ran.json()["counts"]["ok"].number(), count("SELECT count(*) FROM results"));
  EXPECT_EQ(cltune({"best", "affine", "--json"}).json()["time_ms"].number(), ran.json()["best"]["time_ms"].number());
}

TEST_F(Interruption, CtrlCDuringAnEndlessKernelBlamesNobody) {
  Child run = start_run();
  ASSERT_TRUE(reaches_the_endless_kernel());
  run.signal(SIGINT);
  const Ran ran = run.finish();
  EXPECT_TRUE(exited(ran, 130));
  EXPECT_EQ(ran.json()["counts"].text(), R"({"ok":99})");
  EXPECT_GT(ran.json()["best"]["time_ms"].number(), 0);
  EXPECT_EQ(count("SELECT count(*) FROM failures"), 0);
}

TEST_F(Interruption, TheSummaryPromisesNeitherFinalsNorThatAForcedRunResumes) {
  use_variants({"right", "endless"});
  Child run = start({"run", "affine.json", "--cache", "warm", "--force", "--verbose", "--timeout", "200"});
  ASSERT_TRUE(eventually([&] { return contains(run.err(), "[1] "); })) << run.err();
  run.signal(SIGINT);
  const Ran ran = run.finish();
  EXPECT_TRUE(contains(ran.out, "from screening, not from finals"));
  EXPECT_TRUE(contains(ran.out, "With --force a run starts over"));
  EXPECT_TRUE(lacks(ran.out, "to resume"));
}

TEST_F(Interruption, CtrlCEndsAReferenceCommandAndWhatItStarted) {
  change(R"({"check": [{"buffer": "y", "command": ["sh", "-c", "sleep 1000 & touch started; wait", "{y}"]}]})");
  Child run = start({"run", "affine.json", "--cache", "warm"});
  ASSERT_TRUE(eventually([&] { return is_file(path("started")); })) << run.err();
  run.signal(SIGINT);
  const Ran ran = run.finish();
  EXPECT_TRUE(exited(ran, 130));
  EXPECT_TRUE(contains(ran.out, "Run the same command again to resume"));
  EXPECT_TRUE(no_process_is_left());
}

}  // namespace
}  // namespace cltune::harness
