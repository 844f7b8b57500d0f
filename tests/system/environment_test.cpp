#include "support.hpp"

namespace cltune::harness {
namespace {

// What the ICD loader and the driver find in a worker's environment.
class WorkerEnvironment : public Sandbox {
 protected:
  void SetUp() override {
    Sandbox::SetUp();
    use_stub("environment");
    surroundings_.environment.erase("CUDA_DEVICE_MAX_CONNECTIONS");
  }

  // Lists the devices under a launcher whose loader has split the list of drivers in place, as mpirun's may have. A
  // shell stands between the two, and first runs `prelude`.
  void list_under_a_launcher(const std::string& prelude) {
    surroundings_.environment["OCL_ICD_FILENAMES"] = "first.so:second.so::/opt/third.so";
    const std::string launcher = R"(
import ctypes, subprocess, sys
getenv = ctypes.CDLL(None).getenv
getenv.restype = ctypes.c_void_p
place = getenv(b"OCL_ICD_FILENAMES")
split = ctypes.string_at(place).replace(b":", b"\0")
ctypes.memmove(place, split, len(split))
sys.exit(subprocess.call(["/bin/sh", "-c", sys.argv[1] + '"$0" devices; exit $?', sys.argv[2]]))
)";
    ASSERT_TRUE(exited(execute({python_with("ctypes"), "-c", launcher, prelude, CLTUNE_PROGRAM}), 0));
  }
};

TEST_F(WorkerEnvironment, HasTheDriversThatAnAncestorsLoaderCutOff) {
  list_under_a_launcher(R"(test "$OCL_ICD_FILENAMES" = first.so || exit 9; )");
  EXPECT_TRUE(contains(driver_calls(), "OCL_ICD_FILENAMES=first.so:second.so:/opt/third.so;"));
}

TEST_F(WorkerEnvironment, KeepsAListOfDriversThatWasChangedOnPurpose) {
  list_under_a_launcher("OCL_ICD_FILENAMES=second.so ");
  EXPECT_TRUE(contains(driver_calls(), "OCL_ICD_FILENAMES=second.so;"));

  surroundings_.environment["OCL_ICD_FILENAMES"] = "first.so:second.so";
  ASSERT_TRUE(
      exited(execute({"/bin/sh", "-c", R"(OCL_ICD_FILENAMES=first.so "$0" devices; exit $?)", CLTUNE_PROGRAM}), 0));
  EXPECT_TRUE(contains(driver_calls(), "OCL_ICD_FILENAMES=first.so;"));
}

TEST_F(WorkerEnvironment, EndsTheVendorsFolderWithASlashButNotAFile) {
  ASSERT_TRUE(exited(cltune({"devices"}), 0));
  EXPECT_TRUE(contains(driver_calls(), "OCL_ICD_VENDORS=" + path("vendors") + "/;"));

  write("none.icd", "none.so");
  surroundings_.environment["OCL_ICD_VENDORS"] = path("none.icd");
  cltune({"devices"});
  EXPECT_TRUE(contains(driver_calls(), "OCL_ICD_VENDORS=" + path("none.icd") + ";"));
}

TEST_F(WorkerEnvironment, AsksForOneChannelUnlessTheUserChose) {
  surroundings_.environment["CUDA_DEVICE_MAX_CONNECTIONS"] = "4";
  ASSERT_TRUE(exited(tune(), 0));
  EXPECT_TRUE(contains(driver_calls(), "CONNECTIONS=4;"));
  EXPECT_TRUE(lacks(driver_calls(), "CONNECTIONS=1;"));

  surroundings_.environment.erase("CUDA_DEVICE_MAX_CONNECTIONS");
  ASSERT_TRUE(exited(tune(), 0));
  EXPECT_TRUE(contains(driver_calls(), "CONNECTIONS=1;"));
}

TEST_F(WorkerEnvironment, LeavesASpaceThatStreamsAllItsChannels) {
  const std::string space = project_file("search_spaces/overlap.json");
  ASSERT_TRUE(exited(tune(space, {"--budget", "1", "--builders", "0"}), 0));
  ASSERT_TRUE(exited(trial(space), 0));
  EXPECT_TRUE(contains(driver_calls(), "launch "));
  EXPECT_TRUE(lacks(driver_calls(), "CONNECTIONS"));
}

}  // namespace
}  // namespace cltune::harness
