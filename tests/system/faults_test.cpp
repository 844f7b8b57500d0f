#include "support.hpp"

namespace cltune::harness {
namespace {

using Faults = Sandbox;

TEST_IN_EACH_LANGUAGE(Faults, EachIsNamedAndNoneIsMeasuredTwice) {
  // A card may be shared, so there a trap stands for the wild write, and the endless kernel is only wrong.
  const bool is_card = target_ == Target::card;
  if (is_card) {
    edit("faults.cl", "y[(ulong)n << 28] = value", "__trap()");
    edit("faults.cl", "while (watched[0] >= 0.0f) y[0] = value", "value = 0");
  }
  const Ran first = tune("faults.json", {"--timeout", "2", "--set", "n=10000"});
  ASSERT_TRUE(exited(first, 0));
  EXPECT_EQ(first.json()["counts"].text(),
            is_card ? R"({"ok":2,"build_failed":1,"wrong_result":4,"out_of_bounds":1,"input_modified":1,"crashed":1})"
                    : R"({"ok":2,"build_failed":1,"wrong_result":3,"out_of_bounds":1,"input_modified":1,"crashed":1,)"
                      R"("timed_out":1})");
  EXPECT_LE(first.json()["best"]["parameters"]["FAULT"].number(), 1);

  const auto rows = results_by("FAULT", "faults");
  const std::vector<Words> expected{
      {"2", "wrong_result", "y[5000] is "},
      {"2", "wrong_result", ", expected "},
      {"3", "wrong_result", "y[7] is nan, expected "},
      {"4", "wrong_result", "y[9999] was never written"},
      {"5", "out_of_bounds", "past the end of 'y': first y[10000]"},
      {"6", "input_modified", "the input 'x': x[3] went from "},
      {"7", "build_failed", "this variant does not build"},
      {"8", "crashed", target_ == Target::pocl ? "SIGSEGV" : "the device faulted: "},
      is_card ? Words{"9", "wrong_result", "y[0] is 0"}
              : Words{"9", "timed_out", "more than 2 s; a larger --timeout allows more"},
  };
  for (const auto& fault : expected) {
    EXPECT_EQ(rows.at(fault[0])["status"].text(), fault[1]);
    EXPECT_EQ(rows.at(fault[0])["time_ms"].text(), "null");
    EXPECT_TRUE(contains(rows.at(fault[0])["detail"].text(), fault[2]));
  }

  if (target_ == Target::pocl) use_stub();
  const Printed second = tune("faults.json", {"--timeout", "2", "--set", "n=10000"}).json();
  EXPECT_EQ(second["measured"].number(), 0);
  EXPECT_EQ(second["reused"].number(), 10);
  EXPECT_EQ(second["best"].text(), first.json()["best"].text());
  EXPECT_EQ(target_ == Target::pocl ? driver_calls() : "", "");
}

TEST_F(Faults, ADroppedTailIsCaughtAtAnotherSize) {
  // Only leaders and finalists run at the other sizes, and the default is a finalist however slow its samples are.
  change(R"({"default": {"KEEP_TAIL": 0}})", "tail.json");
  const Ran ran = tune("tail.json");
  ASSERT_TRUE(exited(ran, 0));
  EXPECT_EQ(ran.json()["best"]["parameters"].text(), R"({"KEEP_TAIL":1})");
  const Printed dropped = results_by("KEEP_TAIL", "tail").at("0");
  EXPECT_EQ(dropped["status"].text(), "wrong_result");
  EXPECT_TRUE(contains(dropped["detail"].text(), "at n=1021: sum(partial) is "));
}

TEST_F(Faults, AVariantForWholeGroupsIsNotServedForARaggedSize) {
  use_variants({"whole_groups", "marked"});
  change(R"({"problem": {"n": 1024}, "check_at": [{"n": 1000}]})");
  use_stub("slow_mark");
  ASSERT_TRUE(exited(tune(), 0));
  EXPECT_EQ(cltune({"best", "affine", "--set", "n=1000", "--json"}).json()["parameters"]["variant"].text(), "marked");
}

TEST_IN_EACH_LANGUAGE(Faults, AnOverrunShowsAtSize1000AndNotAt1024) {
  use_variants({"unbounded"});
  EXPECT_TRUE(exited(trial("affine.json", {"--set", "n=1024"}), 0));
  const Printed ragged = trial().json();
  EXPECT_EQ(ragged["status"].text(), "out_of_bounds");
  EXPECT_TRUE(
      contains(ragged["detail"].text(), "'y': first y[1000], in a buffer of 1,000 elements (24 values outside)"));
}

TEST_IN_EACH_LANGUAGE(Faults, AWriteBeforeTheStartIsNamed) {
  use_variants({"underrun"});
  EXPECT_TRUE(contains(trial().json()["detail"].text(), "before the start of 'y': first y[-2]"));
}

TEST_IN_EACH_LANGUAGE(Faults, AKernelThatDoesNothingCannotPassOnItsPredecessorsOutput) {
  use_variants({"right", "idle"});
  EXPECT_EQ(tune().json()["best"]["parameters"]["variant"].text(), "right");
  EXPECT_TRUE(contains(results_by("variant").at("idle")["detail"].text(), "y[0] was never written"));
}

TEST_IN_EACH_LANGUAGE(Faults, AKernelThatDoesNothingLosesEvenWithoutACheck) {
  use_variants({"right", "idle"});
  change(R"({"check": null})");
  EXPECT_EQ(tune().json()["best"]["parameters"]["variant"].text(), "right");
  EXPECT_TRUE(contains(results_by("variant").at("idle")["detail"].text(), "nothing was written to 'y'"));
}

TEST_F(Faults, ASyntaxErrorIsShownOnceWithItsFileAndLine) {
  write("parts/twice.h", "// Doubles.\n\nfloat twice(float x) { return x * factor; }\n");
  write("main.cl", "#include \"parts/twice.h\"\nkernel void right() { twice(UNROLL); }\nconstant int broken = 1 +;\n");
  change(R"({"source": "main.cl", "parameters": {"variant": ["right"], "id": [0, 1], "UNROLL": [1, 2, 3]}})");
  const Ran ran = cltune({"run", "affine.json", "--cache", "warm"});
  EXPECT_TRUE(exited(ran, 1));
  EXPECT_TRUE(contains(ran.out, "6 x build_failed"));
  EXPECT_TRUE(contains(ran.out, "twice.h:3:"));
  EXPECT_TRUE(contains(ran.out, "main.cl:3:"));
  EXPECT_EQ(occurrences(ran.out + ran.err, "undeclared identifier 'factor'"), 1U) << ran.out << ran.err;
  EXPECT_TRUE(refused(cltune({"best", "affine"}), 1, "no stored configuration"));
}

TEST_F(Faults, TooLargeAWorkgroupIsUnfit) {
  surroundings_.environment["POCL_MAX_WORK_GROUP_SIZE"] = "256";
  edit("affine.json", R"("local": [64])", R"("local": ["id"])");
  change(R"({"parameters": {"variant": ["right"], "id": [512, 256]}})");
  EXPECT_EQ(tune().json()["counts"].text(), R"({"ok":1,"unfit":1})");
  EXPECT_TRUE(contains(results_by("id").at("512")["detail"].text(), "512 exceeds the device's limit of 256"));
}

TEST_F(Faults, TooMuchLocalMemoryIsUnfitWhetherDeclaredOrPassed) {
  write("local.cl", R"(
    kernel void pass(global int* y, local int* passed) {
      local int declared[DECLARED / 4];
      declared[get_local_id(0)] = passed[get_local_id(0)] = 1;
      barrier(CLK_LOCAL_MEM_FENCE);
      y[get_local_id(0)] = declared[3 - get_local_id(0)] + passed[3 - get_local_id(0)];
    })");
  write("local.json", R"({
    "source": "local.cl",
    "parameters": {"excess": ["declared", "passed", "none"]},
    "defines": {"DECLARED": "2 * device.local_mem_size if excess == 'declared' else 16"},
    "buffers": {"y": {"type": "int", "size": 4, "access": "out"}},
    "launch": {"kernel": "pass", "global": [4], "local": [4],
               "args": ["y", {"local": "device.local_mem_size + 4 if excess == 'passed' else 16"}]},
    "check": [{"buffer": "y", "expected": 2}]})");
  EXPECT_EQ(tune("local.json").json()["counts"].text(), R"({"ok":1,"unfit":2})");
  const auto rows = results_by("excess", "local");
  EXPECT_TRUE(contains(rows.at("declared")["detail"].text(), "bytes of local memory exceed the device's"));
  EXPECT_TRUE(contains(rows.at("passed")["detail"].text(), "bytes of local memory exceed the device's"));
}

TEST_IN_EACH_LANGUAGE(Faults, AnEmptyRangeIsUnfit) {
  edit("affine.json", R"("global": ["n"])", R"("global": ["n * id"])");
  EXPECT_EQ(tune().json()["best"]["parameters"]["id"].number(), 1);
  EXPECT_TRUE(contains(results_by("id").at("0")["detail"].text(), "has no work-items"));
}

TEST_IN_EACH_LANGUAGE(Faults, TheSummaryGroupsThemByCauseAndSaysHowToLookIntoOne) {
  change(R"({"parameters": {"variant": ["wrong", "right"], "id": [0, 1]}})");
  const Ran ran = cltune({"run", "affine.json", "--cache", "warm"});
  EXPECT_TRUE(exited(ran, 0));
  EXPECT_TRUE(contains(ran.out, "2 x wrong_result: y[5] is "));
  EXPECT_TRUE(contains(ran.out, "cltune try affine.json id=0 variant=wrong"));
}

}  // namespace
}  // namespace cltune::harness
