#include "support.hpp"

namespace cltune::harness {
namespace {

// Ordinary mistakes that could let a wrong kernel win, or be served.
class WrongKernels : public Sandbox {
 protected:
  std::string served(const Words& flags = {}) const {
    Words words{"best", "affine", "--json"};
    words.insert(words.end(), flags.begin(), flags.end());
    const Ran ran = cltune(words);
    return ran.code == 0 ? ran.json()["parameters"]["variant"].text() : "nothing";
  }

  // `marked` is right, except in this run.
  void let_a_race_strike(const Words& flags = {}) {
    use_stub("skips_from_2");
    ASSERT_EQ(tune("affine.json", flags).json()["counts"]["wrong_result"].number(), 1);
    use_stub();
  }
};

TEST_IN_EACH_LANGUAGE(WrongKernels, DoNotPassOnWhatAnotherLeftInLocalMemory) {
  EXPECT_EQ(tune("leftovers.json").json()["counts"].text(), R"({"ok":3,"wrong_result":3})");
  EXPECT_EQ(count("SELECT count(*) FROM current_results WHERE status = 'ok' AND parameters LIKE '%:64%'"), 3);
}

TEST_IN_EACH_LANGUAGE(WrongKernels, FindScratchTheSameInEveryLaunch) {
  change(R"({"parameters": {}, "buffers": {"w": {"type": "float", "size": 1, "access": "in", "fill": 0},
    "y": {"type": "float", "size": "n", "access": "out"}, "done": {"type": "int", "size": "n", "access": "scratch"}},
    "launch": {"kernel": "marks_its_work", "global": ["n"], "args": ["w", "y", "done"]}})",
         "leftovers.json");
  // If a timed launch had skipped its work, its output would still be poison.
  EXPECT_EQ(tune("leftovers.json").json()["counts"].text(), R"({"ok":1})");
}

TEST_F(WrongKernels, LoseIfOnlyALaterSampleIsWrong) {
  use_variants({"marked"});
  // Screening and the finals' verification take at most nine launches together.
  for (const std::string fault : {"skips_from_2", "skips_from_10"}) {
    use_stub(fault);
    const Ran ran = tune("affine.json", {"--db", fault + ".db"});
    EXPECT_TRUE(exited(ran, 1)) << fault;
    EXPECT_TRUE(contains(ran.json()["failures"][0]["detail"].text(), "not in a later launch")) << fault;
  }
}

TEST_F(WrongKernels, StayWrongUnderForceAndInTheOtherCacheMode) {
  use_variants({"marked", "right"});
  let_a_race_strike();
  const Ran forced = tune("affine.json", {"--force"});
  EXPECT_EQ(forced.json()["counts"].text(), R"({"ok":1,"wrong_result":1})");
  EXPECT_TRUE(contains(forced.err, "not measuring 1 configuration again"));
  EXPECT_EQ(cltune({"run", "affine.json", "--json"}).json()["counts"].text(), R"({"ok":1,"wrong_result":1})");
  EXPECT_EQ(count("SELECT count(*) FROM results WHERE status = 'ok'"), 3);
}

TEST_F(WrongKernels, StayWrongAfterAMergeWithALuckyRunAndInItsExports) {
  use_variants({"marked"});
  let_a_race_strike();
  ASSERT_TRUE(exited(tune("affine.json", {"--db", "lucky.db"}), 0));
  ASSERT_TRUE(exited(cltune({"run", "affine.json", "--db", "lucky.db"}), 0));
  ASSERT_TRUE(exited(cltune({"merge", "lucky.db"}), 0));
  for (const char* cache : {"warm", "cold"}) {
    EXPECT_EQ(served({"--cache", cache}), "nothing");
    EXPECT_EQ(cltune({"results", "affine", "--cache", cache, "--json"}).json()[0]["status"].text(), "wrong_result");
  }
  EXPECT_EQ(served({"--set", "n=2000"}), "nothing");
  EXPECT_TRUE(lacks(cltune({"export", "affine", "--format", "header"}).out, "marked"));
}

TEST_F(WrongKernels, AreClearedByACorrectedCheckOrByDeleting) {
  use_variants({"marked"});
  let_a_race_strike();
  ASSERT_TRUE(exited(cltune({"delete", "affine", "--yes"}), 0));
  EXPECT_TRUE(exited(tune(), 0));
  edit("affine.json", "+ 1", "+ 2");
  EXPECT_TRUE(exited(tune(), 1));
  edit("affine.json", "+ 2", "+ 1");
  EXPECT_TRUE(exited(tune(), 0));
  EXPECT_EQ(served(), "marked");
}

TEST_F(WrongKernels, AreNotServedFromTheRevisionBeforeAStricterCheck) {
  use_variants({"whole_groups"});
  change(R"({"problem": {"n": 1024}})");
  ASSERT_TRUE(exited(tune(), 0));
  change(R"({"check_at": [{"n": 1000}]})");
  ASSERT_TRUE(exited(tune(), 1));
  EXPECT_EQ(served(), "nothing");
  EXPECT_EQ(served({"--set", "n=1000"}), "nothing");
}

TEST_F(WrongKernels, ThatAreRightAtOneSizeAreServedThereWithAWarning) {
  use_variants({"whole_groups"});
  ASSERT_TRUE(exited(tune(), 1));
  EXPECT_TRUE(contains(tune("affine.json", {"--set", "n=1024"}).err, " at n=1000 (wrong_result: "));
  const Ran best = cltune({"best", "affine", "--set", "n=1024", "--json"});
  EXPECT_EQ(best.json()["verified"].text(), "false");
  EXPECT_TRUE(contains(best.err, "add a constraint"));
  change(R"({"constraints": ["n % 64 == 0"]})");
  EXPECT_TRUE(lacks(tune("affine.json", {"--set", "n=1024"}).err, "warning"));
  EXPECT_EQ(cltune({"best", "affine", "--set", "n=1024", "--json"}).json()["verified"].text(), "true");
}

TEST_F(WrongKernels, AreRecognisedInAnImportHoweverItSpellsThem) {
  change(R"({"parameters": {"variant": ["wrong"], "id": [1, 2]}, "constraints": ["id == 1 or n > 1000"]})");
  ASSERT_TRUE(exited(tune(), 1));
  int files = 0;
  for (const std::string id : {"1", "1.0", R"("1")", "true"}) {
    const std::string device = "Other " + std::to_string(++files);
    write("t4.json", R"({"results": [{"configuration": {"variant": "wrong", "constant": 7, "id": )" + id +
                         R"(}, "invalidity": "correct", "times": {"runtimes": [1]}}]})");
    ASSERT_TRUE(exited(cltune({"import", "t4.json", "--name", "affine", "--device", device, "--set", "n=1000"}), 0));
    EXPECT_EQ(served({"--device", device}), "nothing") << id;
  }
  edit("t4.json", "true", "2");
  ASSERT_TRUE(exited(cltune({"import", "t4.json", "--name", "affine", "--device", "Last", "--set", "n=1000"}), 0));
  EXPECT_EQ(served({"--device", "Last"}), "wrong");
}

TEST_F(WrongKernels, AreCheckedAtASizeThatARemovedConstraintKeptThemFrom) {
  use_variants({"whole_groups"});
  change(R"({"problem": {"n": 1024}, "check_at": [{"n": 1000}], "constraints": ["n % 64 == 0"]})");
  ASSERT_TRUE(exited(tune(), 0));
  change(R"({"constraints": null})");
  const Ran ran = tune();
  EXPECT_TRUE(exited(ran, 1));
  EXPECT_TRUE(contains(ran.json()["failures"][0]["detail"].text(), "at n=1000"));

  // Putting the constraint back is the cure, also in a database that has the failure from a merge.
  ASSERT_TRUE(exited(cltune({"merge", "results.db", "--db", "merged.db"}), 0));
  change(R"({"constraints": ["n % 64 == 0"]})");
  EXPECT_TRUE(exited(tune(), 0));
  EXPECT_EQ(count("SELECT count(*) FROM failures"), 1);
  ASSERT_TRUE(exited(cltune({"merge", "results.db", "--db", "merged.db"}), 0));
  EXPECT_EQ(served({"--db", "merged.db"}), "whole_groups");
}

TEST_F(WrongKernels, AreJudgedAgainWhenTheReferenceKernelIsBuiltDifferently) {
  write("k.cl", "kernel void k(global int* y) { y[0] = A + 0 * B; }\nkernel void plain(global int* y) { y[0] = A; }");
  write("k.json", R"({"source": "k.cl", "parameters": {"A": [1, 2], "B": [1, 2]}, "default": {"A": 1, "B": 1},
    "buffers": {"y": {"type": "int", "size": 1, "access": "out"}}, "constraints": ["B == 1 or A == 1"],
    "launch": {"kernel": "k", "global": [1], "args": ["y"]}, "check": [{"buffer": "y", "kernel": "plain"}]})");
  EXPECT_EQ(tune("k.json").json()["best"]["parameters"]["A"].number(), 1);
  change(R"({"default": {"A": 1, "B": 2}})", "k.json");
  EXPECT_EQ(tune("k.json").json()["measured"].number(), 0);
  change(R"({"default": {"A": 2, "B": 1}})", "k.json");
  EXPECT_EQ(tune("k.json").json()["best"]["parameters"]["A"].number(), 2);
  EXPECT_EQ(tune("k.json").json()["measured"].number(), 0);
  EXPECT_EQ(cltune({"best", "k.json", "--json"}).json()["parameters"]["A"].number(), 2);
}

TEST_F(WrongKernels, DoNotKeepAVerdictAfterAnEditToAnIncludeInTheWorkingFolder) {
  write("factor.h", "#define FACTOR 2\n");
  write("kernels/affine.cl", "#include \"factor.h\"\n" + read("affine.cl"));
  write("kernels/affine.json", read("affine.json"));
  edit("kernels/affine.cl", "2 * x[I] + 1", "FACTOR * x[I] + 1");
  EXPECT_TRUE(contains(tune("kernels/affine.json").err, "'factor.h' was found only in the working folder"));
  write("factor.h", "#define FACTOR 3\n");
  EXPECT_TRUE(exited(tune("kernels/affine.json"), 1));
}

using IncludesByMacro = Sandbox;

TEST_F(IncludesByMacro, AreBuiltAndMeasuredAgainAfterAnEdit) {
  write("factor_0.h", "#define FACTOR 2\n");
  write("factor_1.h", "#define FACTOR 2\n");
  write("affine.cl",
        "#define QUOTE(x) #x\n#define PASTE(k) QUOTE(factor_##k.h)\n#define HEADER(k) PASTE(k)\n"
        "#include HEADER(id)\n" +
            read("affine.cl"));
  edit("affine.cl", "2 * x[I] + 1", "FACTOR * x[I] + 1");
  change(R"({"parameters": {"variant": ["right"], "id": [0, 1]}})");
  EXPECT_EQ(tune().json()["counts"].text(), R"({"ok":2})");
  write("factor_1.h", "#define FACTOR 3\n");
  EXPECT_EQ(tune().json()["counts"].text(), R"({"ok":1,"wrong_result":1})");
}

using WeakChecks = Sandbox;

TEST_F(WeakChecks, ThatAKernelPassesWithoutComputingAreNamed) {
  const std::vector<Words> cases{
      {R"j("expected": "sqrt(x[i] - 2)")j", "has only NaNs or infinities"},
      {R"j("expected": "sqrt(i - 0.75 * n)")j", "most of the reference for 'y' is NaNs or infinities"},
      {R"("verify": ["test", "-s", "{y}"])", "accepts 'y' when nothing is written to it"},
      {R"("verify": ["cmp", "-n", "64", "-i", "256", "{y}", "/dev/zero"])", "accepts 'y' if it is all zeros"},
      {R"("expected": "2 * x[i] + 1", "atol": 5)", "passes if it is all zeros"},
      {R"("expected": 0, "reduce": "max")", "passes if it is all zeros"},
  };
  for (const auto& one : cases) {
    change(R"({"check": [{"buffer": "y", )" + one[0] + "}]}");
    EXPECT_TRUE(contains(tune().err, one[1])) << one[0];
  }
  edit("affine.json", R"("access": "out")", R"("access": "inout", "fill": 3)");
  change(R"({"check": [{"buffer": "y", "expected": "y[i]"}]})");
  EXPECT_TRUE(contains(tune().err, "'y' passes with its initial contents"));
  change(R"({"check": [{"buffer": "y", "expected": "2 * x[i] + 1"}]})");
  EXPECT_TRUE(lacks(tune().err, "warning"));
}

TEST_F(WeakChecks, ThatEveryConfigurationFailsAlikeEndTheFirstRunEarly) {
  change(
      R"j({"parameters": {"variant": ["right"], "id": "range(20)"}, "check": [{"buffer": "y", "expected": "x[i]"}]})j");
  const Ran first = tune();
  EXPECT_TRUE(exited(first, 1));
  EXPECT_TRUE(contains(first.err, "Suspect the check's reference"));
  EXPECT_EQ(first.json()["measured"].number(), 3);
  EXPECT_EQ(tune().json()["measured"].number(), 17);
}

TEST_F(WeakChecks, AreNotSuspectedBecauseTheFirstVariantIsWrong) {
  change(R"j({"parameters": {"variant": ["wrong", "right"], "id": "range(9)"}})j");
  EXPECT_EQ(tune().json()["counts"].text(), R"({"ok":9,"wrong_result":9})");
}

}  // namespace
}  // namespace cltune::harness
