#include <fcntl.h>
#include <sched.h>
#include <sys/file.h>

#include <csignal>
#include <filesystem>

#include "db/sqlite.hpp"
#include "platform/host.hpp"
#include "platform/parallel.hpp"
#include "support.hpp"
#include "support/text.hpp"

namespace cltune::harness {
namespace {

class ManyDevices : public Sandbox {
 protected:
  void use_ids(int count) const {
    change(R"({"parameters": {"variant": ["right"], "id": "range()" + std::to_string(count) + ")\"}}");
  }
};

TEST_F(ManyDevices, IdenticalOnesShareOneSearch) {
  surroundings_.environment["POCL_DEVICES"] = "pthread pthread";
  use_ids(12);
  change(R"({"check_at": [{"n": 7}]})");
  const Ran ran = tune("affine.json", {"--device", "all", "--set", "n=100,200"});
  ASSERT_TRUE(exited(ran, 0));
  EXPECT_TRUE(contains(ran.err, " on 2 x "));
  for (const auto& report : ran.json().items()) {
    EXPECT_EQ(report["devices"].number(), 2);
    EXPECT_EQ(report["counts"].text(), R"({"ok":12})");
  }
  EXPECT_EQ(count("SELECT count(*) FROM results"), 24);
  EXPECT_EQ(tune("affine.json", {"--device", "1", "--set", "n=100"}).json()["reused"].number(), 12);
}

TEST_F(ManyDevices, DifferentModelsGetTheirOwnResults) {
  surroundings_.environment["POCL_DEVICES"] = "pthread basic";
  surroundings_.environment["CLTUNE_DEVICE"] = "1, 0, 1";
  const Printed reports = tune().json();
  ASSERT_EQ(reports.size(), 2U);
  EXPECT_NE(reports[0]["device"].text(), reports[1]["device"].text());
  EXPECT_EQ(count("SELECT count(*) FROM winners"), 2);
  EXPECT_EQ(count("SELECT count(*) FROM results"), 4);
  EXPECT_EQ(cltune({"best", "affine", "--json"}).json()["device"].text(), reports[0]["device"].text());
}

TEST_F(ManyDevices, EveryResultShownNamesItsModelIfThereAreSeveral) {
  surroundings_.environment["POCL_DEVICES"] = "pthread basic";
  const Ran both = tune("affine.json", {"--device", "all", "--verbose"});
  for (const std::size_t model : {0U, 1U}) {
    EXPECT_TRUE(contains(both.err, both.json()[model]["device"].text() + ": [1] "));
  }
  const Ran one = tune("affine.json", {"--device", "0", "--verbose", "--force"});
  EXPECT_TRUE(contains(one.err, "[1] "));
  EXPECT_FALSE(contains(one.err, one.json()["device"].text() + ": [1] "));
}

TEST_F(ManyDevices, AModelThatCannotTakeTheProblemDoesNotStopTheOthers) {
  surroundings_.environment["POCL_DEVICES"] = "pthread basic";
  change(
      R"j({"parameters": {"variant": ["right"], "id": "range(2 if 'basic' in device.name or 'minimal' in device.name else 0)"}})j");
  const Ran ran = tune("affine.json", {"--device", "all"});
  EXPECT_TRUE(exited(ran, 1));
  EXPECT_EQ(ran.json()[0]["counts"].text(), R"({"ok":2})");
  EXPECT_TRUE(contains(ran.json()[1]["error"].text(), "the list of values is empty"));
}

TEST_F(ManyDevices, AllLeavesASimulatorOutAndAListMustMatchWhole) {
  add_oclgrind();
  EXPECT_EQ(tune("affine.json", {"--device", "all"}).json()["devices"].number(), 1);
  for (const char* selectors : {"0,9", "0,", "all:gpu"}) {
    EXPECT_TRUE(refused(tune("affine.json", {"--device", selectors}), 3, "no device matches")) << selectors;
  }
}

TEST_F(ManyDevices, ARunWaitsForADeviceThatAnotherHoldsAndThatIsNoTimeOut) {
  ASSERT_TRUE(exited(tune(), 0));
  Descriptor lock;
  for (const auto& entry : std::filesystem::directory_iterator(path("."))) {
    if (entry.path().extension() == ".lock") lock = Descriptor(open(entry.path().c_str(), O_RDONLY | O_CLOEXEC));
  }
  ASSERT_EQ(flock(lock.get(), LOCK_SH), 0);  // As another run's builder does.
  use_stub();
  Child run = start({"run", "affine.json", "--cache", "warm", "--force", "--timeout", "1", "--json"});
  ASSERT_TRUE(eventually([&] { return contains(run.err(), "the two take turns"); }));
  EXPECT_TRUE(lacks(driver_calls(), "launch"));
  flock(lock.get(), LOCK_UN);
  EXPECT_EQ(run.finish().json()["counts"].text(), R"({"ok":2})");
}

TEST_F(ManyDevices, AWaitForALockedDatabaseIsAnnouncedAndCanBeInterrupted) {
  ASSERT_TRUE(exited(tune(), 0));
  db::Connection connection(path("results.db"), db::Connection::Mode::write);
  const db::Transaction held(connection, db::Connection::Mode::write);
  Child run = start({"run", "affine.json", "--cache", "warm"});
  ASSERT_TRUE(eventually([&] { return contains(run.err(), "has locked it"); }));
  run.signal(SIGINT);
  EXPECT_TRUE(exited(run.finish(), 130));
}

// Ranks 1 and 2 start in an empty folder, so they can read none of the space's files.
class Ranks : public ManyDevices {
 protected:
  void SetUp() override {
    ManyDevices::SetUp();
    if (!is_file(MPIRUN)) skip("MPI is not installed");
    write("elsewhere/empty", "");
    for (const char* name : {"OMPI_ALLOW_RUN_AS_ROOT", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM"}) {
      surroundings_.environment[name] = "1";
    }
    surroundings_.environment["OMPI_MCA_btl"] = "^tcp";  // The tests must not depend on the machine's network.
    surroundings_.environment["TMPDIR"] = path("elsewhere");
  }

  /// Rank 2 first runs the shell commands in `prelude`.
  Child launch(const Words& arguments, const std::string& prelude = "") const {
    const std::string script =
        R"(case $OMPI_COMM_WORLD_RANK in 1) cd elsewhere;; 2) cd elsewhere; )" + prelude + R"(;; esac; exec "$0" "$@")";
    Words command{MPIRUN, "--oversubscribe", "-n", "3", "/bin/sh", "-c", script};
    command.insert(command.end(), {CLTUNE_PROGRAM, "run", "--cache", "warm", "--json"});
    command.insert(command.end(), arguments.begin(), arguments.end());
    return {command, surroundings_};
  }

  // The endless kernel keeps the job from finishing before `kill_it` is called.
  void expect_a_rerun_to_resume(const std::function<void(Child&)>& kill_it) const {
    change(
        R"j({"parameters": {"variant": ["right", "endless"], "id": "range(20)"}, "constraints": ["variant == 'right' or id == 19"]})j");
    Child job = launch({"affine.json", "--verbose", "--timeout", "200"}, "echo $$ > pid; ");
    ASSERT_TRUE(eventually([&] { return contains(job.err(), "[8] "); })) << job.err();
    kill_it(job);
    const Ran killed = job.finish();
    EXPECT_NE(killed.code, 0);
    EXPECT_TRUE(no_process_is_left());
    const std::int64_t stored = count("SELECT count(*) FROM results");
    EXPECT_GE(stored, static_cast<std::int64_t>(occurrences(killed.err, "variant=right:")));

    change(R"({"constraints": ["variant == 'right'"]})");
    const Printed resumed = launch({"affine.json"}).finish().json();
    EXPECT_EQ(resumed["reused"].number(), stored);
    EXPECT_EQ(resumed["counts"].text(), R"({"ok":20})");
    EXPECT_EQ(count("SELECT count(*) FROM results"), 20);
  }
};

TEST_IN_EACH_LANGUAGE(Ranks, MeasureEachConfigurationOnceIntoOneDatabaseAndOnlyTheFirstPrints) {
  use_ids(30);
  change(R"({"check_at": [{"n": 7}], "check": [{"buffer": "y", "kernel": "marked"}]})");
  if (target_ != Target::stand_in) change(R"({"problem": {"n": 1500000}})");
  use_stub();
  surroundings_.environment.erase("LD_PRELOAD");
  const Ran ran =
      launch({"affine.json", "--strategy", "model"}, "export LD_PRELOAD=../stub.so STUB_LOG=empty; ").finish();
  ASSERT_TRUE(exited(ran, 0));
  EXPECT_EQ(occurrences(ran.err, "Tuning affine"), 1U);
  EXPECT_EQ(ran.json()["devices"].number(), 3);
  EXPECT_EQ(ran.json()["counts"].text(), R"({"ok":30})");
  EXPECT_EQ(count("SELECT count(*) FROM results"), 30);
  EXPECT_EQ(count("SELECT count(*) FROM runs"), 1);
  if (target_ == Target::pocl) {  // The stub logs only OpenCL's calls.
    EXPECT_TRUE(contains(read("elsewhere/empty"), "launch right"));
  }
}

TEST_F(Ranks, TuneEveryKindOfKernelWithoutSharingFiles) {
  std::filesystem::copy(project_file("tests/system/kinds"), path("."));
  for (const std::string name : {"image_2d", "particles", "search", "compaction", "judged", "copied", "generated"}) {
    change(R"j({"parameters": {"WRONG": [0, 1], "layout": ["aos", "soa"], "id": [0, 1]}, "defines": {"WRONG": "WRONG"},
                "objective": "time_ms / (1 + id)"})j",
           name + ".json");
    const Ran ran = launch({name + ".json"}).finish();
    ASSERT_TRUE(exited(ran, 0)) << name;
    EXPECT_EQ(ran.json()["counts"].text(), R"({"ok":4,"wrong_result":4})") << name;
  }
}

TEST_F(Ranks, GiveEveryFaultTheStatusThatOneProcessDoes) {
  const Words flags{"--timeout", "2", "--set", "n=10000"};
  ASSERT_TRUE(exited(launch({"faults.json", flags[0], flags[1], flags[2], flags[3]}).finish(), 0));
  const auto with_ranks = results_by("FAULT", "faults");
  surroundings_.environment["CLTUNE_DB"] = path("alone.db");
  ASSERT_TRUE(exited(tune("faults.json", flags), 0));
  ASSERT_EQ(with_ranks.size(), 10U);
  for (const auto& [fault, row] : results_by("FAULT", "faults")) {
    EXPECT_EQ(with_ranks.at(fault)["status"].text(), row["status"].text()) << fault;
  }
}

TEST_F(Ranks, ARerunResumesAfterOneIsKilled) {
  expect_a_rerun_to_resume([&](Child&) { kill(std::stoi(read("elsewhere/pid")), SIGKILL); });
}

TEST_F(Ranks, ARerunResumesAfterTheJobIsKilled) {
  expect_a_rerun_to_resume([](Child& job) { job.signal(SIGKILL); });
}

TEST_F(Ranks, OneWithoutADeviceIsLeftOut) {
  const Ran ran = launch({"affine.json"}, "export OCL_ICD_VENDORS=$PWD; ").finish();
  ASSERT_TRUE(exited(ran, 0));
  EXPECT_TRUE(contains(ran.err, "left out, rank 2 on "));
  EXPECT_EQ(ran.json()["devices"].number(), 2);
}

TEST_F(Ranks, ShedOpenMpi5sDefaultBindingButKeepOneThatWasAskedFor) {
  if (usable_cores() < 2) skip("this machine has only one core");
  use_stub("environment");
  surroundings_.environment.erase("LD_PRELOAD");
  const std::string bound = "taskset -pc " + std::to_string(sched_getcpu()) +
                            " $$ >/dev/null; export PRTE_LAUNCHED=1 LD_PRELOAD=../stub.so; ";
  // MPI's own start asks OpenCL for devices too, so only the last call counts.
  const auto last_has_one_core = [&] {
    return driver_calls().rfind("one core") + 1 > driver_calls().rfind("several cores") + 1;
  };
  ASSERT_TRUE(exited(launch({"affine.json"}, bound).finish(), 0));
  EXPECT_TRUE(contains(driver_calls(), "several cores"));
  EXPECT_FALSE(last_has_one_core());
  ASSERT_TRUE(
      exited(launch({"affine.json"}, bound + "export PRTE_MCA_hwloc_default_binding_policy=core; ").finish(), 0));
  EXPECT_TRUE(last_has_one_core());
}

TEST_F(Ranks, OnlyTheFirstOnesOptionsCount) {
  EXPECT_EQ(launch({"affine.json"}, R"(set -- "$@" --unheard-of; )").finish().json()["devices"].number(), 3);
}

TEST_F(Ranks, AnErrorIsPrintedOnceAndGivesTheJobItsExitCode) {
  for (const auto& [arguments, code] : std::vector<std::pair<Words, int>>{{{"absent.json"}, 2},
                                                                          {{"affine.json", "--bugdet"}, 2},
                                                                          {{"affine.json", "--seed", "x"}, 2},
                                                                          {{"affine.json", "-d", "gpu"}, 3}}) {
    const Ran ran = launch(arguments).finish();
    EXPECT_TRUE(exited(ran, code));
    EXPECT_EQ(occurrences(ran.err, "error: "), 1U) << ran.err;
  }
}

TEST_F(ManyDevices, WithoutTheMpiModuleAPlainRunWorksAndARankSaysWhatIsMissing) {
  std::filesystem::create_directories(path("bare/bin"));
  std::filesystem::copy_file(CLTUNE_PROGRAM, path("bare/bin/cltune"));
  const Words command{path("bare/bin/cltune"), "run", "affine.json", "--cache", "warm"};
  surroundings_.environment["LD_DEBUG"] = "files";
  const Ran plain = execute(command);
  EXPECT_TRUE(exited(plain, 0));
  EXPECT_TRUE(contains(plain.err, "libsqlite3"));
  EXPECT_TRUE(lacks(plain.err, "libmpi"));
  surroundings_.environment.erase("LD_DEBUG");
  surroundings_.environment["OMPI_COMM_WORLD_RANK"] = "0";
  surroundings_.environment["OMPI_COMM_WORLD_SIZE"] = "2";
  EXPECT_TRUE(refused(execute(command), 3, "built without MPI"));
  surroundings_.environment["CLTUNE_MPI"] = "0";
  EXPECT_TRUE(exited(execute(command), 0));
}

TEST_F(ManyDevices, TasksThatSlurmStartsWithoutMpiSaySo) {
  surroundings_.environment["SLURM_STEP_NUM_TASKS"] = "4";
  EXPECT_TRUE(contains(tune().err, "srun started 4 tasks without MPI"));
  surroundings_.environment["CLTUNE_MPI"] = "0";
  EXPECT_TRUE(lacks(tune().err, "warning"));
}

}  // namespace
}  // namespace cltune::harness
