#include "support.hpp"

namespace cltune::harness {
namespace {

// Faults that are not the kernel's. driver_stub.cpp describes the ones that it plants.
using MachineFaults = Sandbox;

TEST_F(MachineFaults, AreReportedAndTheNextRunMeasuresTheConfiguration) {
  use_variants({"marked", "right"});
  change(R"({"defines": {"MARKED": "variant == 'marked'"}})");
  for (const std::string fault : {"killed", "no_memory", "malloc_abort", "bad_alloc", "full_disk"}) {
    SCOPED_TRACE(fault);
    use_stub(fault);
    const Ran ran = tune("affine.json", {"--builders", fault == "full_disk" ? "1" : "0"});
    EXPECT_EQ(ran.json()["counts"].text(), R"({"ok":1})");
    EXPECT_TRUE(contains(ran.err, "variant=marked is left for a later run, because of a fault of this machine"));
  }
  use_stub();
  EXPECT_EQ(tune().json()["counts"].text(), R"({"ok":2})");
  EXPECT_EQ(count("SELECT count(*) FROM failures"), 0);
}

TEST_F(MachineFaults, ThatLeaveNoResultEndTheRunWithTheirCause) {
  use_variants({"marked"});
  use_stub("killed");
  EXPECT_TRUE(refused(tune(), 3, "SIGKILL"));
  EXPECT_TRUE(refused(trial(), 3, "SIGKILL"));
  EXPECT_EQ(count("SELECT count(*) FROM results"), 0);
}

TEST_F(MachineFaults, ABugOfOursHasItsOwnExitCode) {
  use_variants({"marked"});
  use_stub("bug");
  EXPECT_TRUE(refused(tune(), 4, "internal error: in a worker: a planted bug"));
  EXPECT_EQ(count("SELECT count(*) FROM results"), 0);
}

TEST_F(MachineFaults, AParentThatIgnoresSigchldChangesNothing) {
  surroundings_.environment["POCL_CACHE_DIR"] = path("empty-cache");  // So that the driver has to wait for its linker.
  const Ran ran = execute(
      {"/usr/bin/env", "--ignore-signal=CHLD", CLTUNE_PROGRAM, "run", "affine.json", "--cache", "warm", "--json"});
  EXPECT_EQ(ran.json()["counts"].text(), R"({"ok":2})");
}

}  // namespace
}  // namespace cltune::harness
