#include <filesystem>

#include "support.hpp"

namespace cltune::harness {
namespace {

// Each space in kinds/ is one kind of kernel, with a planted fault where its parameter WRONG is 1.
class Kinds : public Sandbox {
 protected:
  void SetUp() override {
    Sandbox::SetUp();
    std::filesystem::copy(project_file("tests/system/kinds"), path("."));
  }

  // The cause of the failure of the space's right configuration.
  std::string failure_of(const std::string& space, const Words& flags = {}) const {
    Words words{"try", space, "WRONG=0", "--cache", "warm"};
    words.insert(words.end(), flags.begin(), flags.end());
    const Ran ran = cltune(words);
    EXPECT_TRUE(exited(ran, 1));
    return ran.out + ran.err;
  }

  void run_numpy(const std::string& code) const {
    ASSERT_TRUE(exited(execute({python_with("numpy"), "-c", "import numpy as np\n" + code}), 0));
  }
};

class EachKind : public Kinds {
 protected:
  // The wrong variant loses, and the right one is stored and served.
  void expect_it_to_work(const std::string& name) const {
    const Ran ran = tune(name + ".json");
    ASSERT_TRUE(exited(ran, 0));
    EXPECT_TRUE(lacks(ran.err, "warning"));
    for (const auto& row : cltune({"results", name, "--json"}).json().items())
      EXPECT_EQ(row["status"].text(), row["parameters"]["WRONG"].text() == "1" ? "wrong_result" : "ok") << row.text();
    EXPECT_EQ(tune(name + ".json").json()["measured"].number(), 0);
    EXPECT_TRUE(exited(trial(name + ".json", {"--best"}), 0));
    EXPECT_TRUE(exited(cltune({"report", name, "-o", "-"}), 0));
    ASSERT_TRUE(exited(cltune({"export", name, "--format", "db", "-o", "shipped.db"}), 0));
    EXPECT_EQ(cltune({"best", name, "--db", "shipped.db", "--json"}).json()["parameters"]["WRONG"].text(), "0");
    const Ran compared = cltune({"compare", name + ".json", "--against", "shipped.db", "--json"});
    EXPECT_EQ(compared.json()["method"].text(), "head_to_head") << compared.err;
  }
};

TEST_IN_EACH_LANGUAGE(EachKind, StructValue) { expect_it_to_work("struct_value"); }
TEST_IN_EACH_LANGUAGE(EachKind, Particles) { expect_it_to_work("particles"); }
TEST_IN_EACH_LANGUAGE(EachKind, TimeSteps) { expect_it_to_work("time_steps"); }
TEST_IN_EACH_LANGUAGE(EachKind, Search) { expect_it_to_work("search"); }
TEST_IN_EACH_LANGUAGE(EachKind, Compaction) { expect_it_to_work("compaction"); }
TEST_IN_EACH_LANGUAGE(EachKind, Judged) { expect_it_to_work("judged"); }
TEST_IN_EACH_LANGUAGE(EachKind, Generated) { expect_it_to_work("generated"); }
TEST_F(EachKind, Image1d) { expect_it_to_work("image_1d"); }
TEST_F(EachKind, Image2d) { expect_it_to_work("image_2d"); }
TEST_F(EachKind, Image3d) { expect_it_to_work("image_3d"); }
TEST_F(EachKind, Copied) { expect_it_to_work("copied"); }

TEST_F(Kinds, AnImageThatTheDeviceCannotHoldIsUnfit) {
  EXPECT_TRUE(contains(failure_of("image_1d.json", {"--set", "n=1e7"}), "unfit"));
}

TEST_IN_EACH_LANGUAGE(Kinds, AStructThatDiffersFromTheKernelsIsNamedWithBothSizes) {
  edit("struct_value.cl", "int table[3]", "int table[7]");
  EXPECT_TRUE(contains(failure_of("struct_value.json"), " of 64 bytes, but the struct of args[1] has 48 bytes"));
}

TEST_F(Kinds, AStructuredFileFillsAnArrayOfStructs) {
  run_numpy("np.save('p.npy', np.array([(k, 2 * k, 3) for k in range(40)], 'u1,>f8,f4'))");
  edit("particles.json", R"("fill": "values[i]")", R"("fill": {"file": "p.npy"})");
  EXPECT_TRUE(exited(trial("particles.json", {"WRONG=0", "layout=aos"}), 0));
  EXPECT_TRUE(contains(cltune({"try", "particles.json", "WRONG=1", "layout=aos"}).out, "aos[0].position is -3"));
}

TEST_F(Kinds, ALoopThatNeverEndsTimesOut) {
  edit("search.json", "changed[0] == 0", "changed[0] == 2");
  EXPECT_TRUE(contains(failure_of("search.json", {"--timeout", "1"}), "timed_out"));
}

TEST_F(Kinds, AnUntimedStepAddsNothingToTheTime) {
  change(R"({"launch": [
    {"kernel": "marked", "global": ["n"], "args": ["x", "y", {"uint": "n"}, {"int": 0}], "timed": false},
    {"kernel": "right", "global": ["n"], "args": ["x", "y", {"uint": "n"}, {"int": 0}]}], "parameters": {}})");
  use_stub("slow_mark");
  EXPECT_DOUBLE_EQ(tune().json()["best"]["time_ms"].number(), 1);
}

TEST_F(Kinds, EachSizeHasItsOwnFileAndKeepsItsResults) {
  run_numpy("for n in (16, 32): np.save(f'x_{n}.npy', np.arange(n))");
  edit("judged.json", R"("fill": "i")", R"("fill": {"file": "x_{n}.npy"})");
  ASSERT_TRUE(exited(tune("judged.json"), 0));
  ASSERT_TRUE(exited(tune("judged.json", {"--set", "n=32"}), 0));
  EXPECT_EQ(cltune({"best", "judged", "--set", "n=16", "--json"}).json()["match"].text(), "exact");
  run_numpy("np.save('x_32.npy', np.ones(32))");
  EXPECT_EQ(tune("judged.json").json()["measured"].number(), 0);
  EXPECT_EQ(tune("judged.json", {"--set", "n=32"}).json()["measured"].number(), 1);  // The wrong one stays wrong.
  EXPECT_TRUE(refused(tune("judged.json", {"--set", "n=64"}), 2, "x_64.npy"));
}

TEST_F(Kinds, OneMatrixFileServesTwoSparseFormatsAndAShortRowLoses) {
  write("matrix.mtx", "%%MatrixMarket matrix coordinate real general\n3 3 5\n3 1 4\n1 1 2\n1 3 -1\n3 2 6\n3 3 0.5\n");
  write("convert.py", R"(import sys, numpy as np
rows, columns, values = np.loadtxt(sys.argv[1], skiprows=2, unpack=True)
order = np.argsort(rows, kind="stable")
parts = {"starts": np.searchsorted(rows[order], np.arange(1, 5)).astype("u4"),
         "columns": (columns[order] - 1).astype("u4"), "values": values[order].astype("f4")}
np.save(sys.argv[3], parts[sys.argv[2]])
)");
  write("spmv.json", read_text(project_file("search_spaces/spmv.json"), 1 << 20));
  write("spmv.cl", read_text(project_file("kernels/spmv.cl"), 1 << 20));
  const auto part = [](const std::string& name) {
    return R"({"command": [")" + python_with("numpy") + R"(", "convert.py", "matrix.mtx", ")" + name + R"(", "{)" +
           name + R"(}"]})";
  };
  edit("spmv.json", R"("8 * i + i // 17 * 136 + i % 17 * (i % 17 - 1) // 2")", part("starts"));
  edit("spmv.json", R"("(i // 16 + randint(-500, 500)) % n")", part("columns"));
  edit("spmv.json", R"j("uniform(0, 1)")j", part("values"));
  change(R"({"source": "spmv.cl", "problem": {"n": 3}, "check_at": null, "default": null,
             "parameters": {"format": ["csr", "ell"], "LANES": [1], "local_size": [32], "WIDTH": [2, 3]},
             "variables": {"entries": 5, "width": "WIDTH", "padded": "n * width"}})",
         "spmv.json");
  ASSERT_TRUE(exited(tune("spmv.json"), 0));
  for (const auto& row : cltune({"results", "spmv", "--json"}).json().items()) {
    const bool drops_entries = row["parameters"]["format"].text() == "ell" && row["parameters"]["WIDTH"].number() == 2;
    EXPECT_EQ(row["status"].text(), drops_entries ? "wrong_result" : "ok") << row.text();
  }
}

TEST_F(Kinds, ASortThatLacksItsLastPassLoses) {
  write("sort.json", read_text(project_file("search_spaces/sort.json"), 1 << 20));
  edit("sort.json", "../kernels", project_file("kernels"));
  edit("sort.json", "ceil_div(32, BITS)", "32 // BITS");
  const auto status = [&](const std::string& bits) {
    return trial("sort.json", {bits, "--set", "n=2000"}).json()["status"].text();
  };
  EXPECT_EQ(status("BITS=4"), "ok");
  EXPECT_EQ(status("BITS=6"), "wrong_result");
}

TEST_F(Kinds, TheLengthOfAnOutputCannotComeFromAnUncheckedCounter) {
  change(R"({"check": {"buffer": "y", "expected": "1", "first": "x[0]"}})");
  EXPECT_TRUE(exited(cltune({"check", "affine.json"}), 0));
  edit("affine.json", R"("in")", R"("inout")");
  EXPECT_TRUE(refused(cltune({"check", "affine.json"}), 2, "put a check of all of 'x' above this one"));
}

TEST_F(Kinds, ASourceFileThatAppearsOrChangesIsNoticed) {
  change(R"({"source": "source_{WRONG}.cl"})", "generated.json");
  write("source_1.cl", read("judged.cl"));
  EXPECT_TRUE(exited(tune("generated.json"), 1));
  write("source_0.cl", read("judged.cl"));
  EXPECT_TRUE(exited(tune("generated.json"), 0));
  EXPECT_TRUE(exited(cltune({"best", "generated.json"}), 0));
  write("source_0.cl", read("judged.cl") + "kernel void other() {}\n");
  EXPECT_TRUE(refused(cltune({"best", "generated.json"}), 1, "has changed since it was tuned"));
}

TEST_F(Kinds, CheckNamesThePlaceOfAMistake) {
  const auto refusal = [&](const std::string& space, const std::string& from, const std::string& to) {
    edit(space, from, to);
    const Ran ran = cltune({"check", space});
    EXPECT_TRUE(exited(ran, 2));
    return ran.err;
  };
  EXPECT_TRUE(contains(refusal("image_3d.json", "float4", "float3"), "buffers.a.type: an image has 1, 2 or 4"));
  EXPECT_TRUE(contains(refusal("time_steps.json", R"(["a", "b"])", R"(["a"])"), "launch.swap: give two buffers"));
  EXPECT_TRUE(contains(refusal("search.json", "changed[0] == 0", "not changed or changed == 0"), "such as changed[0]"));
  EXPECT_TRUE(contains(refusal("copied.json", "7 * i", "made[i]"), "can read only the buffers above it"));
}

}  // namespace
}  // namespace cltune::harness
