#include <cltune/runtime.hpp>

#include "files.hpp"

namespace cltune::harness {
namespace {

// Imports and measurements under the one name "scale".
class Meeting : public Exchange {
 protected:
  void SetUp() override {
    Exchange::SetUp();
    write("scale.cl", "kernel void scale(global int* y, int block) { y[get_global_id(0)] = block == 4 ? 0 : 7; }");
    write("scale.json", R"({"source": "scale.cl", "problem": {"n": 1000}, "defines": {},
      "parameters": {"block": [1, 2, 4], "mode": ["a"]}, "buffers": {"y": {"type": "int", "size": "n", "access": "out"}},
      "launch": {"kernel": "scale", "global": ["n"], "args": ["y", {"int": "block"}]},
      "check": [{"buffer": "y", "expected": 7}]})");
  }

  std::string device() const { return cltune({"devices", "--json"}).json()[0]["name"].text(); }

  void import_here_and_elsewhere() const {
    import(open_cache(cache_row(1, R"("time": 1e-09)") + cache_row(2, R"("time": 2e-09)"), device()));
    import(open_cache(rows_won_by(2)));
  }

  void expect_each_in_its_place() const {
    for (const Printed& own : {cltune({"best", "scale", "--json"}).json(), best("scale", device(), {"--set", "n=7"}),
                               best("scale", "Unheard Of"), best("scale.json", "NVIDIA Alpha"),
                               cltune({"results", "scale", "--json"}).json()[0]}) {
      EXPECT_EQ(own["origin"].text(), "null");
      EXPECT_EQ(own["verified"].text(), "true");
    }
    const Printed foreign = best("scale", "alpha");
    EXPECT_EQ(foreign["parameters"]["block"].number(), 2);
    EXPECT_EQ(foreign["verified"].text() + foreign["source"].text() + foreign["launch"].text(), "false[]");
    EXPECT_EQ(cltune({"results", "scale", "--device", "alpha", "--json"}).json()[0]["time_ms"].number(), 1);
    EXPECT_EQ(cltune({"list", "--json"}).json().size(), 3);
  }
};

TEST_F(Meeting, AnEarlierImportSparesNoMeasurement) {
  import_here_and_elsewhere();
  EXPECT_EQ(cltune({"best", "scale", "--json"}).json()["match"].text(), "other_driver");
  EXPECT_TRUE(refused(cltune({"best", "scale.json"}), 1, "only imported results"));
  const Ran first = tune("scale.json");
  EXPECT_EQ(first.json()["measured"].number(), 3);
  EXPECT_TRUE(lacks(first.err, "differs from the last run"));
  expect_each_in_its_place();
}

TEST_F(Meeting, ALaterImportHidesNothingAndIsNotHistory) {
  ASSERT_TRUE(exited(tune("scale.json"), 0));
  import_here_and_elsewhere();
  EXPECT_EQ(cltune({"delete", "scale", "--history", "--json"}).json()["results"].number(), 0);
  expect_each_in_its_place();
  EXPECT_EQ(count("SELECT count(*) FROM winners"), 1);
  EXPECT_EQ(cltune({"delete", "scale", "--driver", "imported", "--json"}).json()["results"].number(), 5);
  EXPECT_EQ(count("SELECT (SELECT count(*) FROM imports) + (SELECT count(*) FROM spaces WHERE imported)"), 0);
  EXPECT_EQ(tune("scale.json").json()["reused"].number(), 3);
}

TEST_F(Meeting, FlagsLeaveImportsOutOrShowThem) {
  import_here_and_elsewhere();
  EXPECT_TRUE(refused(cltune({"best", "scale", "--no-imports"}), 1, "only imported results"));
  ASSERT_TRUE(exited(tune("scale.json"), 0));
  EXPECT_EQ(best("scale", "alpha", {"--no-imports"})["origin"].text(), "null");
  const Printed rows = cltune({"results", "scale", "--driver", "imported", "--json"}).json();
  EXPECT_EQ(rows.size(), 2);
  EXPECT_EQ(rows[0]["origin"]["file"].text(), "file.json");
  for (int k = 0; k < 2; ++k) EXPECT_TRUE(exited(cltune({"export", "scale", "--format", "header", "-o", "w.h"}), 0));
}

TEST_F(Meeting, ACachesSizeStandsForTheSpacesWhicheverCameFirst) {
  edit("scale.json", R"("n": 1000)", R"("problem_size_x": 1000)");
  for (int k = 0; k < 2; ++k) edit("scale.json", R"("n")", R"("problem_size_x")");
  import(open_cache(rows_won_by(1), device()));
  ASSERT_TRUE(exited(tune("scale.json"), 0));
  import(open_cache(rows_won_by(2)));
  import(open_cache(rows_won_by(1), "NVIDIA Alpha", "5"));
  EXPECT_EQ(best("scale", "alpha")["parameters"]["block"].number(), 2);
  for (const char* size : {"n=1000", "problem_size_x=1000"}) {
    const Printed own = best("scale", device(), {"--set", size});
    EXPECT_EQ(own["match"].text() + own["verified"].text(), "exacttrue");
    const Printed foreign = best("scale", "alpha", {"--set", size});
    EXPECT_EQ(foreign["match"].text() + foreign["parameters"]["block"].text(), "exact2");
    EXPECT_EQ(cltune({"results", "scale", "--set", size, "--json"}).json()[0]["origin"].text(), "null");
    EXPECT_TRUE(contains(cltune({"export", "scale", "--set", size, "--format", "csv"}).out, ",warm,true,"));
  }
}

TEST_F(Meeting, AnImportedDeviceMakesNoMeasuredOneAmbiguous) {
  ASSERT_TRUE(exited(tune("scale.json"), 0));
  const std::string twin = device() + " II";
  import(open_cache(rows_won_by(2), twin));
  EXPECT_TRUE(contains(cltune({"export", "scale", "--format", "csv", "-d", device().substr(1)}).out, ",warm,true,"));
  EXPECT_EQ(best("scale", twin)["origin"]["format"].text(), "kernel-tuner");
}

TEST_F(Meeting, TheLibraryFindsAnImportButNeverOneThatWasSeenToBeWrong) {
  import(open_cache(rows_won_by(4), "NVIDIA Alpha", "[10, 20]"));
  Database results(path("results.db"));
  const auto winner = [&] { return results.best("scale", "NVIDIA Alpha").value(); };
  EXPECT_EQ(winner().get<int>("block"), 4);
  EXPECT_EQ(winner().origin(), "file.json");
  EXPECT_FALSE(winner().verified() || winner().matches_source("") || !winner().steps().empty());

  ASSERT_TRUE(exited(tune("scale.json"), 0));
  results.refresh();
  EXPECT_EQ(winner().origin(), "file.json");
  EXPECT_EQ(winner().get<int>("block"), 1);
  EXPECT_EQ(best("scale", "alpha", {"--set", "x=10"})["match"].text(), "exact");
  EXPECT_EQ(best("scale", "alpha", {"--set", "n=10"})["match"].text(), "nearest_size");

  results.ignore_imports();
  EXPECT_EQ(winner().origin(), "");
  EXPECT_EQ(winner().steps().size(), 1);
}

TEST_F(Meeting, AnImportIsAPriorOfTheSearch) {
  change(R"json({"parameters": {"block": "range(10, 210)", "mode": ["a"]}})json", "scale.json");
  std::string rows;
  for (int block = 10; block < 210; ++block)
    rows += cache_row(block, R"("time": )" + std::to_string(1 + std::abs(block - 137)));
  import(open_cache(rows));
  EXPECT_TRUE(contains(tune("scale.json", {"--budget", "2"}).err, "imported from file.json"));
  EXPECT_TRUE(results_by("block", "scale").contains("137"));
}

}  // namespace
}  // namespace cltune::harness
