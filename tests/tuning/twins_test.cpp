#include "tests/tuning/scripted_tuning.hpp"

namespace cltune::test {
namespace {

const TuningSettings in_pairs{.known_as = "v // 2"};

TEST_F(Tuning, TwinsAreTimedOnceAndEachIsStored) {
  script_.fails[3] = Status::wrong_result;
  Strings notes;
  const RunReport report =
      tune(600, "", {.on_note = [&](const std::string& note) { notes.push_back(note); }, .known_as = "v % 5"});
  EXPECT_EQ(script_.screenings, Variants({0, 1, 2, 3, 4}));
  EXPECT_EQ(report.measured, 600U);
  EXPECT_EQ(report.counts.at(Status::wrong_result), 120U);
  EXPECT_TRUE(holds(join(notes, "\n"), "No time was spent on 595 configurations"));
  Variants finalists;
  for (const Timing& timing : report.ranking) finalists.push_back(variant(timing.parameters));
  EXPECT_EQ(finalists, Variants({0, 1, 2, 4}));

  EXPECT_EQ(tune(600, "", {.known_as = "v % 5"}).reused, 600U);
  EXPECT_EQ(script_.screenings, Variants());
  EXPECT_EQ(script_.finals, Variants());
}

TEST_F(Tuning, ATwinFallsWithTheFinalistThatItCopied) {
  script_.crashes_in_finals = {0};
  const RunReport report = tune(4, "", in_pairs);
  EXPECT_EQ(winner(report), 2);
  EXPECT_EQ(report.counts.at(Status::crashed), 2U);
  EXPECT_EQ(std::ranges::count(script_.finals, 0), 1);
}

TEST_F(Tuning, TwinsAtOneSizeAreVerifiedApartAtAnother) {
  script_.wrong_at = {{0, 7}};
  const RunReport report = tune(2, R"("check_at": [{"n": 7}])", {.known_as = "0 if n == 1000 else v"});
  EXPECT_EQ(script_.screenings, Variants({0}));
  EXPECT_EQ(winner(report), 1);
  EXPECT_TRUE(script_.verified.contains({1, 7}));
}

TEST_F(Tuning, AnObjectiveStillTellsTwinsApart) {
  EXPECT_EQ(winner(tune(2, R"("objective": "time_ms - v")", in_pairs)), 1);
  EXPECT_EQ(script_.screenings, Variants({0}));
}

TEST_F(Tuning, AFaultOfTheMachineLeavesTwinsForALaterRun) {
  script_.meets_a_full_disk = {1};
  EXPECT_EQ(tune(4, "", in_pairs).measured, 2U);
  script_.meets_a_full_disk.clear();
  EXPECT_EQ(tune(4, "", in_pairs).measured, 2U);
}

TEST(Twins, ShareABuildOrAlsoAResultAsFarAsTheyAgree) {
  const Project project;
  project.write("scale.cl", std::string(scale_kernel) + "#if WIDTH > 1\nint tile[TILE];\n#endif\n");
  const auto compare = [&](const std::string& patch, const std::string& other) {
    const Space space = project.load(R"("parameters": {"TILE": [1, 2]})" + patch);
    JobFactory factory(space, gpu(), {}, std::chrono::seconds(1), {}, {});
    const auto first = factory.plan(space, parameters(R"("WIDTH": 1, "TILE": 1, "local_size": 32)"), space.problem);
    const auto second = factory.plan(space, parameters(other), space.problem);
    return factory.twin_key(first) == factory.twin_key(second) ? "twins"
           : first.plan.options == second.plan.options         ? "one build"
                                                               : "apart";
  };
  const std::string other_tile = R"("WIDTH": 1, "TILE": 2, "local_size": 32)";
  EXPECT_STREQ(compare("", other_tile), "twins");
  EXPECT_STREQ(compare("", R"("WIDTH": 1, "TILE": 2, "local_size": 64)"), "one build");
  EXPECT_STREQ(compare("", R"("WIDTH": 2, "TILE": 1, "local_size": 32)"), "apart");
  EXPECT_STREQ(compare(R"(, "buffers": {"x": {"fill": "TILE"}})", other_tile), "one build");
  EXPECT_STREQ(compare(R"(, "check": [{"buffer": "y", "expected": "TILE * x[i]"}])", other_tile), "one build");
}

}  // namespace
}  // namespace cltune::test
