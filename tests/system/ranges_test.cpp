#include <csignal>

#include "support.hpp"
#include "support/text.hpp"

namespace cltune::harness {
namespace {

class Ranges : public Sandbox {
 protected:
  void SetUp() override {
    Sandbox::SetUp();
    use_stub("slow_mark");
  }

  std::string served(const std::string& n) const {
    return cltune({"best", "affine", "--set", "n=" + n, "--json"}).json()["parameters"]["variant"].text();
  }
};

TEST_F(Ranges, APortfolioCoversTheRangeAndWhatIsWrongAtOneSizeIsServedAtNoOther) {
  // `right` is fast but needs even sizes, and `whole_groups` is right only at multiples of 64, such as the two ends.
  change(R"({"parameters": {"variant": ["whole_groups", "right", "marked"], "id": [0]},
             "constraints": ["variant != 'right' or n % 2 == 0"]})");
  const Ran ran = tune("affine.json", {"--set", "n=128..4096"});
  ASSERT_TRUE(exited(ran, 0));
  EXPECT_EQ(ran.json()["ranges"].text(), R"({"n":[128,4096]})");
  EXPECT_EQ(ran.json()["portfolio"].text(), R"([{"id":0,"variant":"right"},{"id":0,"variant":"marked"}])");
  EXPECT_EQ(ran.json()["sizes"].number(), 56);
  EXPECT_EQ(count("SELECT count(*) FROM tunings WHERE json_extract(problem, '$.n') BETWEEN 128 AND 4096"), 56);
  // Each visit makes a problem's data anew, so only the searched problems have a second.
  EXPECT_EQ(count("SELECT count(*) FROM runs"), 56 + ran.json()["searched"].size());
  for (const char* part : {"128 AND 300", "300 AND 700", "700 AND 1700", "1700 AND 4096"}) {
    std::string there = "SELECT count(*) FROM (SELECT json_extract(problem, '$.n') AS n FROM tunings) WHERE n BETWEEN ";
    there += part;
    EXPECT_GE(count(there + " AND n % 4 = 0"), 2) << part;
    EXPECT_GE(count(there + " AND n % 4 <> 0"), 2) << part;
  }
  EXPECT_EQ(served("4094"), "right");
  EXPECT_EQ(served("4095"), "marked");
  EXPECT_TRUE(
      contains(cltune({"run", "affine.json", "--cache", "warm", "--set", "n=128..4096"}).out, "a look-up loses about"));
  EXPECT_EQ(count("SELECT count(*) FROM results WHERE superseded"), 0);
}

TEST_IN_EACH_LANGUAGE(Ranges, TheBudgetCoversAllSizesAndSizesThatTheConstraintsRuleOutAreAvoided) {
  change(
      R"j({"problem": {"n": 64, "m": 1}, "parameters": {"variant": ["right"], "id": "range(50)"}, "constraints": ["n % 64 == 0"]})j");
  const Ran ran = tune("affine.json", {"--set", "n=64..4096,m=1..100", "--budget", "100"});
  ASSERT_TRUE(exited(ran, 0));
  EXPECT_LE(count("SELECT count(*) FROM results"), 100);
  EXPECT_GT(ran.json()["sizes"].number(), static_cast<double>(ran.json()["searched"].size()));
  EXPECT_EQ(ran.json()["portfolio"].size(), 8U);
  EXPECT_TRUE(lacks(ran.err, "warning"));
}

TEST_F(Ranges, AnEndAtWhichNothingWorksIsExplained) {
  const Ran ran = cltune({"run", "affine.json", "--cache", "warm", "--set", "n=0..64", "--budget", "16"});
  EXPECT_TRUE(contains(ran.out, "Nothing is correct at n=0: "));
}

TEST_F(Ranges, AMistakeInOneIsNamed) {
  for (const auto& [set, message] : {std::pair("n=9..3", "from a smaller size"),
                                     {"n=..3", "write a range"},
                                     {"n=1:3", "write a range"},
                                     {"n=1...3", "write a range"},
                                     {"n=1..3,5", "either a range or a list"},
                                     {"n=5,1..3", "either a range or a list"},
                                     {"m=1..3", "'m'"}}) {
    EXPECT_TRUE(refused(tune("affine.json", {"--set", set}), 2, message));
  }
  EXPECT_TRUE(refused(trial("affine.json", {"--set", "n=1..3"}), 2, "only `cltune run` takes a range"));
}

class SeveralSpaces : public Sandbox {
 protected:
  void SetUp() override {
    Sandbox::SetUp();
    for (const char* name : {"all/one.json", "all/two.json"}) write(name, read("affine.json"));
    write("all/affine.cl", read("affine.cl"));
  }
};

TEST_F(SeveralSpaces, AFolderIsTunedCheckedAndExportedAsOne) {
  EXPECT_EQ(tune("all", {"--set", "n=100"}).json()[1]["space"].text(), "two");
  ASSERT_TRUE(exited(cltune({"export", "all", "--format", "db", "-o", "all.db"}), 0));
  ASSERT_TRUE(exited(cltune({"export", "one", "two", "--format", "db", "-o", "all.db"}), 0));
  EXPECT_EQ(cltune({"list", "--db", "all.db", "--json"}).json().size(), 2U);
  EXPECT_TRUE(contains(cltune({"export", "all/", "--format", "header"}).out, "cltune_tuned_two_find_launch"));
  EXPECT_TRUE(refused(cltune({"export", "all", "--format", "csv"}), 2, "holds one space"));

  edit("all/one.json", "launch", "lunch");
  const Ran checked = cltune({"check", "all", "--json"});
  EXPECT_TRUE(exited(checked, 2));
  EXPECT_TRUE(contains(checked.json()[0]["error"].text(), "lunch"));
  EXPECT_EQ(checked.json()[1]["valid"].number(), 2);
  EXPECT_TRUE(refused(cltune({"run", "affine.json", "all"}), 2, "lunch"));
  EXPECT_EQ(count("SELECT count(*) FROM runs"), 2);
}

TEST_F(SeveralSpaces, ARunEndsWithEachWinnerAndItsTablesLeaveOutFixedParameters) {
  change(R"j({"parameters": {"variant": ["right"], "id": [1, 2]}, "default": {"variant": "right", "id": 1}})j");
  const Ran ran = cltune({"run", "affine.json", "all/two.json", "--cache", "warm", "--budget", "1"});
  ASSERT_TRUE(contains(ran.out, "All spaces"));
  const std::string overview = ran.out.substr(ran.out.find("All spaces"));
  for (const char* part : {"affine.json", "1.00x", "id=1", "no gain", "1 of 2", "all/two.json"})
    EXPECT_TRUE(contains(overview, part));
  const std::string first = ran.out.substr(0, ran.out.find("Results are in"));
  EXPECT_GT(first.find("variant=right"), first.find("Winner: ")) << first;
  EXPECT_TRUE(contains(first, "variant=right"));
}

TEST_F(SeveralSpaces, TablesFitEightyColumnsAndAPartialSearchSaysSo) {
  change(R"j({"parameters": {"variant": ["right"], "id": "range(12)", "a_rather_long_parameter_name": [100000, 2],
             "another_rather_long_parameter": ["and_its_long_value", "b"], "a_third_parameter": [1]},
             "constraints": ["a_rather_long_parameter_name > 2 and another_rather_long_parameter != 'b'"]})j");
  for (const Words& command :
       {Words{"run", "affine.json", "--budget", "3", "--cache", "warm"}, {"results", "affine"}, {"list"}}) {
    const Ran ran = cltune(command);
    EXPECT_TRUE(contains(ran.out, "3 of 12"));
    for (const auto& line : split(ran.out, '\n')) {
      if (line.starts_with("  ") && line.find(" us ") != std::string::npos) {
        EXPECT_LE(line.size(), 80U) << line;
      }
    }
  }
  EXPECT_TRUE(contains(cltune({"report", "affine", "-o", "-"}).out, "3 of 12"));
}

TEST_F(SeveralSpaces, ProgressShowsBeforeTheFirstResult) {
  use_variants({"endless"});
  Child run = start({"run", "affine.json", "--timeout", "200"});
  EXPECT_TRUE(eventually([&] { return run.err().find("Preparing") != std::string::npos; }));
  run.signal(SIGINT);
  EXPECT_TRUE(exited(run.finish(), 130));
}

}  // namespace
}  // namespace cltune::harness
