#include <filesystem>

#include "platform/host.hpp"
#include "support.hpp"
#include "support/text.hpp"

namespace cltune::harness {
namespace {

struct ShippedSpace {
  std::string name;
  std::string sizes;  ///< Awkward, and small enough for a simulator.
  std::vector<Words> configurations;
};

void PrintTo(const ShippedSpace& space, std::ostream* out) { *out << space.name; }

std::vector<Words> vector_configurations() {
  return {{"PATTERN=coalesced", "VECTOR=1", "WORK=1", "workgroups=0", "local_size=0"},
          {"PATTERN=coalesced", "VECTOR=4", "WORK=4", "workgroups=0", "local_size=128"},
          {"PATTERN=coalesced", "VECTOR=2", "WORK=2", "workgroups=1", "local_size=128"},
          {"PATTERN=blocked", "VECTOR=8", "WORK=2", "workgroups=1", "local_size=128"}};
}

std::vector<ShippedSpace> shipped_spaces() {
  std::vector<Words> copies = vector_configurations();
  copies.back().emplace_back("memory=mapped");
  return {
      {"sum", "n=1003", {{"pattern=coalesced", "workgroups=8", "local_size=16"}, {"pattern=blocked", "workgroups=8"}}},
      {"add", "n=3083", vector_configurations()},
      {"saxpy", "n=3083", vector_configurations()},
      {"copy", "n=3083", copies},
      {"smooth", "n=3083", vector_configurations()},
      {"reduce",
       "n=9001",
       {{"PATTERN=coalesced", "VECTOR=4", "WORK=4", "workgroups=2", "local_size=64"},
        {"PATTERN=blocked", "VECTOR=8", "WORK=8", "workgroups=16", "local_size=64"}}},
      {"overlap", "n=301,batches=5", {{"queues=3", "chunk=2", "host=pinned"}, {"queues=3", "schedule=chunks"}}},
      {"gemm",
       "n=36",
       {{"TILE_M=32", "TILE_N=32", "TILE_K=8", "VECTOR_A=4", "VECTOR_B=4", "STAGES=2"},
        {"TILE_M=64", "TILE_N=32", "ITEM_M=8", "VECTOR_A=2", "VECTOR_C=2", "STAGES=1", "BY_COLUMNS=1", "STRIP=4"}}},
      {"convolution",
       "w=37,h=21,radius=1",
       {{"IMAGE=1", "STAGE=1", "ROWS=4"}, {"IMAGE=0", "STAGE=0", "ROWS=4", "UNROLL=1"}}},
      {"heat", "n=37,steps=5", {{"DEPTH=1"}, {"DEPTH=4", "GROUP_Y=2"}}},
      {"sort", "n=211", {{"BITS=6", "GROUP=32"}, {"BITS=4", "GROUP=32", "ITEMS=7"}}},
      {"spmv", "n=101", {{"format=csr", "LANES=8"}, {"format=ell"}}},
  };
}

class Shipped : public Sandbox, public ::testing::WithParamInterface<ShippedSpace> {
 protected:
  static std::string file() { return project_file("search_spaces/" + GetParam().name + ".json"); }
};

TEST_P(Shipped, TunesWithNoWarningAndNoFailure) {
  const Ran ran = tune(file(), {"--set", GetParam().sizes, "--budget", "3", "--strategy", "random", "--seed", "4"});
  ASSERT_TRUE(exited(ran, 0));
  EXPECT_EQ(ran.json()["counts"].text(), R"({"ok":3})");
  EXPECT_EQ(ran.json()["verified"].text(), "true");
  EXPECT_TRUE(lacks(ran.err, "warning"));
}

TEST_P(Shipped, IsCleanUnderOclgrind) {
  add_oclgrind();
  surroundings_.environment["OCLGRIND_DATA_RACES"] = "1";
  surroundings_.environment["OCLGRIND_LOG"] = path("oclgrind.log");
  // A copy without the larger check_at problems, over which a simulator would take minutes.
  write("space.json", read_text(file(), 1 << 20));
  edit("space.json", "../kernels", project_file("kernels"));
  change(R"({"check_at": null})", "space.json");
  for (Words words : GetParam().configurations) {
    SCOPED_TRACE(join(words, " "));
    words.insert(words.end(),
                 {"--set", GetParam().sizes, "--device", "oclgrind", "--guard-bytes", "0", "--timeout", "120"});
    ASSERT_TRUE(exited(trial("space.json", words), 0));
    EXPECT_EQ(read("oclgrind.log"), "");
  }
}

INSTANTIATE_TEST_SUITE_P(Spaces, Shipped, ::testing::ValuesIn(shipped_spaces()));

class Documents : public Sandbox {
 protected:
  Ran validate(const Words& files) const {
    Words command{python_with("jsonschema"), "-c",
                  "import json, sys, jsonschema\n"
                  "schema, *spaces = (json.load(open(path)) for path in sys.argv[1:])\n"
                  "for space in spaces: jsonschema.validate(space, schema)\n",
                  project_file("docs/space.schema.json")};
    command.insert(command.end(), files.begin(), files.end());
    return execute(command);
  }
};

TEST_F(Documents, WatchReportsARaceAndAReadOutOfBounds) {
  add_oclgrind();
  surroundings_.environment["OCLGRIND_DATA_RACES"] = "1";
  surroundings_.environment["OCLGRIND_LOG"] = path("oclgrind.log");
  write("space.json", read_text(project_file("search_spaces/sum.json"), 1 << 20));
  edit("space.json", "../kernels/", "");
  write("sum.cl", read_text(project_file("kernels/sum.cl"), 1 << 20));
  edit("sum.cl", "barrier(CLK_LOCAL_MEM_FENCE);", "");
  edit("sum.cl", "i < n;", "i <= n;");
  trial("space.json", {"workgroups=8", "local_size=4", "--set", "n=50", "--device", "oclgrind", "--guard-bytes", "0"});
  EXPECT_TRUE(contains(read("oclgrind.log"), "data race"));
  EXPECT_TRUE(contains(read("oclgrind.log"), "Invalid read"));
}

TEST_F(Documents, TheSchemaAcceptsEverySpaceOfTheProjectAndRefusesAMisspeltKey) {
  Words files;
  for (const char* folder :
       {"search_spaces", "examples/tutorial", "examples/numpy_reference", "tests/system/cases", "tests/system/kinds"}) {
    for (const auto& entry : std::filesystem::directory_iterator(project_file(folder))) {
      if (entry.path().extension() == ".json") files.push_back(entry.path());
    }
  }
  ASSERT_GT(files.size(), 10U);
  EXPECT_TRUE(exited(validate(files), 0));
  edit("affine.json", "\"access\"", "\"acess\"");
  EXPECT_TRUE(contains(validate({"affine.json"}).err, "ValidationError"));
}

TEST_F(Documents, GemmHasTenThousandValidConfigurations) {
  EXPECT_GE(cltune({"check", project_file("search_spaces/gemm.json"), "--json"}).json()["valid"].number(), 10000);
}

TEST_F(Documents, TheTutorialsSpacePassesAndCatchesAMissingBoundsCheck) {
  write("transpose.cl", read_text(project_file("examples/tutorial/transpose.cl"), 1 << 20));
  write("tuned.json", read_text(project_file("examples/tutorial/tuned.json"), 1 << 20));
  ASSERT_TRUE(exited(cltune({"init", "transpose.cl"}), 0));
  EXPECT_TRUE(exited(validate({"transpose.json"}), 0));
  EXPECT_TRUE(exited(trial("tuned.json", {"ROWS=4"}), 0));
  edit("transpose.cl", "if (x >= width) return;", "");
  const Printed printed = trial("tuned.json", {"ROWS=4"}).json();
  EXPECT_EQ(printed["status"].text(), "out_of_bounds");
  EXPECT_TRUE(contains(printed["detail"].text(), "at height=1 width=1"));
}

TEST_F(Documents, TheNumPyExampleVerifies) {
  surroundings_.environment["PATH"] = folder_of(python_with("numpy")) + ":" + environment("PATH").value_or("");
  const Ran ran = tune(project_file("examples/numpy_reference/softmax.json"), {"--set", "rows=8"});
  ASSERT_TRUE(exited(ran, 0));
  EXPECT_EQ(ran.json()["counts"].text(), R"({"ok":4})");
}

}  // namespace
}  // namespace cltune::harness
