#include "space/fingerprint.hpp"

#include <filesystem>
#include <set>

#include "space/source/flatten.hpp"
#include "support/hash.hpp"
#include "tests/fixtures.hpp"

namespace cltune::test {
namespace {

// Uses every part of the format that goes into a fingerprint.
constexpr const char* full_space = R"json({
  "name": "full",
  "source": "full.cl",
  "problem": {"n": 10000000},
  "parameters": {"W": [1, 2], "queues": [1, 3]},
  "variables": {"items": "n // 1000"},
  "options": ["-cl-mad-enable", "-DQ={queues}"],
  "buffers": {
    "x": {"type": "float", "size": "n", "access": "in", "fill": "uniform(0, 1)"},
    "y": {"type": "float", "size": 10000000, "access": "inout", "fill": {"file": "y.npy"}, "memory": "mapped"}
  },
  "stream": {"buffers": ["x"], "items": "items", "queues": "queues"},
  "launch": {"kernel": "k{W}", "groups": ["stream.count"], "local": [64], "args": ["x", "y", {"local": 4}, {"uint": "n"}]},
  "check": [
    {"buffer": "y", "reduce": "sum", "expected": "sum(x)", "rtol": 1e-4, "atol": 0.5},
    {"buffer": "y", "file": "y.npy"},
    {"buffer": "y", "command": ["python3", "ref.py", "{y}"]},
    {"buffer": "y", "kernel": {"source": "ref.cl", "kernel": "ref", "global": 1, "args": ["y"]}}
  ],
  "check_at": [{"n": 1000}]
})json";

class SpaceFingerprint : public ::testing::Test {
 protected:
  static std::string of_test(const Space& space) {
    return test_fingerprint(space, Domain(Scope(space, space.problem, gpu())), {}).text();
  }
  static std::string of_both(const Space& space) { return space.fingerprint + of_test(space); }
  std::string of(const std::string& patch) const { return of_both(project_.load(patch)); }

  // Writes the full space and its files into `folder`, and returns the space's path.
  std::string write_full(const std::string& folder, const std::string& text = full_space) const {
    project_.write(folder + "/full.cl", "#include \"full.h\"\nint w = W;\n");
    project_.write(folder + "/full.h", "int h;\n");
    project_.write(folder + "/y.npy", "data");
    project_.write(folder + "/ref.py", "script");
    project_.write(folder + "/ref.cl", "kernel void ref(global float* y) { y[0] += 1; }\n");
    return project_.write(folder + "/full.json", text);
  }

  Project project_;
};

// Stored results are found by fingerprint. If this fails, a release would orphan every user's results.
TEST_F(SpaceFingerprint, NeverChangesBetweenReleases) {
  const Space space = load_space(write_full("a"));
  EXPECT_EQ(space.fingerprint, "6eec22e085fb9610f7814c2370f5811f");
  EXPECT_EQ(digest(of_test(space)), "e0c177fe8a0f8bb6d89d80b2d4ea37e3");
  EXPECT_EQ(format_1_fingerprint(space, flatten_source({{project_.path("a/full.cl")}}, {}).digest),
            "bece7937ae1f2dd3d8534a584f4680e7");
}

TEST_F(SpaceFingerprint, SurvivesMovingTheFolder) {
  EXPECT_EQ(of_both(load_space(write_full("Mes donn\xc3\xa9\x65s/a b"))), of_both(load_space(write_full("a"))));
}

TEST_F(SpaceFingerprint, SurvivesSavingOnWindows) {
  std::string saved = "\xef\xbb\xbf// Saved again.\r\n";
  for (const char c : std::string_view(full_space)) saved += c == '\n' ? "\r\n" : std::string(1, c);
  const std::string path = write_full("b", saved);
  project_.write("b/full.cl", "\xef\xbb\xbf#include \"full.h\"\r\nint w = W;\r\n\r\n");
  project_.write("b/full.h", "int h;");
  EXPECT_EQ(of_both(load_space(path)), of_both(load_space(write_full("a"))));
}

TEST_F(SpaceFingerprint, SurvivesReorderingAndRespelling) {
  const std::string respelt = R"json({
    "check_at": {"n": 1e3},
    "check": [
      {"atol": 5e-1, "rtol": 0.0001, "expected": "(sum( x ))", "reduce": "sum", "buffer": "y"},
      {"file": "./y.npy", "buffer": "y", "description": "From a file."},
      {"command": ["python3", "ref.py", "{ y }"], "buffer": "y"},
      {"kernel": [{"args": "y", "global": ["1"], "kernel": "ref", "source": ["ref.cl"]}], "buffer": "y"},
    ],
    "launch": [{"args": ["x", "y", {"local": "4"}, {"uint": "n"}], "local": 64, "groups": "stream.count", "kernel": "k{W}"}],
    "stream": {"queues": "queues", "items": "items", "buffers": "x", "chunk": 1, "host": "pinned"},
    "buffers": {
      "y": {"memory": "mapped", "fill": {"file": "y.npy"}, "access": "inout", "size": 1e7, "type": "float"},
      "x": {"memory": "device", "fill": "uniform(0,1)", "access": "in", "size": "n", "type": "float"}
    },
    "options": [" -cl-mad-enable", "-DQ={queues}"],
    "defines": {"W": "W"},
    "variables": {"items": "n//1000"},
    "parameters": {"queues": [1, 3], "W": "[1, 2]"},
    "problem": {"n": 1e7},
    "source": ["full.cl"]
  })json";
  EXPECT_EQ(of_both(load_space(write_full("b", respelt))), of_both(load_space(write_full("a"))));
}

TEST_F(SpaceFingerprint, SurvivesWhatOnlyChoosesOrReportsMeasurements) {
  const std::string original = of("");
  for (const char* patch : {
           R"("parameters": {"WIDTH": [8, 4, 2, 1]})",
           R"("problem": {"n": 5})",
           R"("constraints": ["limit > WIDTH"], "variables": {"limit": 3})",
           R"("default": {"WIDTH": 1, "local_size": 32})",
           R"("bytes": "8 * n", "flops": "n")",
           R"("description": "Doubles.", "$schema": "space.schema.json")",
       }) {
    EXPECT_EQ(of(patch), original) << patch;
  }
}

TEST_F(SpaceFingerprint, ChangesWithAllThatShapesAMeasurement) {
  std::set<std::string> seen{of("")};
  for (const char* patch : {
           R"("options": ["-cl-fast-relaxed-math"])",
           R"("defines": {"WIDTH": "2 * WIDTH"})",
           R"("parameters": {"added": [1]})",
           R"("buffers": {"x": {"type": "int"}})",
           R"("buffers": {"x": {"size": "n + 1"}})",
           R"("buffers": {"x": {"fill": "i + 1"}})",
           R"("buffers": {"x": {"access": "inout"}})",
           R"("buffers": {"x": {"memory": "mapped"}})",
           R"("launch": {"kernel": "other"})",
           R"j("launch": {"global": null, "groups": "ceil_div(n, WIDTH)"})j",
           R"("launch": {"local": null})",
           R"("launch": {"args": ["y", "x", {"uint": "n"}]})",
           R"("launch": {"args": ["x", "y", {"int": "n"}]})",
           R"("launch": {"global": "b"}, "variables": {"a": "n", "b": "a"})",
           R"("launch": {"global": "b"}, "variables": {"a": "2 * n", "b": "a"})",
           R"("stream": {"buffers": "x", "items": 10})",
           R"("stream": {"buffers": "y", "items": 10})",
           R"("stream": {"buffers": "y", "items": 10, "chunk": 2})",
           R"("stream": {"buffers": "y", "items": 10, "queues": 2})",
           R"("stream": {"buffers": "y", "items": 10, "host": "pageable"})",
           R"("check": null)",
           R"("check": [{"buffer": "y", "expected": "3 * x[i]"}])",
           R"("check": [{"buffer": "y", "expected": "2 * x[i]", "rtol": 0.1}])",
           R"("check": [{"buffer": "y", "expected": "2 * x[i]", "atol": 0.1}])",
           R"("check": [{"buffer": "y", "expected": 0, "reduce": "min"}])",
           R"("check": [{"buffer": "y", "expected": 0, "reduce": "max"}])",
           R"("check_at": [{"n": 1}])",
           R"("check_at": [{"n": 2}])",
       }) {
    EXPECT_TRUE(seen.insert(of(patch)).second) << patch;
  }
}

TEST_F(SpaceFingerprint, OfAProgramIgnoresItsTestAndIsTheSameWhenRestored) {
  const std::string original = project_.load().fingerprint;
  for (const char* patch : {R"("buffers": {"x": {"fill": "i + 1"}})", R"("check": null)", R"("check_at": [{"n": 1}])",
                            R"("check": [{"buffer": "y", "command": ["sh", "absent.sh", "{y}"]}])"}) {
    const Space space = project_.load(patch);
    EXPECT_EQ(space.fingerprint, original) << patch;
    EXPECT_EQ(fingerprint_of(restore_program("stored", space.definition, space.source)), original) << patch;
  }
  const std::string path = write_full("a");
  const std::string full = load_space(path).fingerprint;
  for (const char* file : {"a/y.npy", "a/ref.py", "a/ref.cl"}) std::filesystem::remove(project_.path(file));
  EXPECT_EQ(load_program(path).fingerprint, full);
}

TEST_F(SpaceFingerprint, OfAProgramCoversTheValueThatAScratchBufferStartsWith) {
  const auto with_fill = [&](const std::string& fill) {
    return project_.load(R"("buffers": {"t": {"type": "int", "size": 1, "access": "scratch", "fill": )" + fill + "}}")
        .fingerprint;
  };
  EXPECT_NE(with_fill("0"), with_fill("1"));
  EXPECT_EQ(with_fill(R"("i")"), with_fill(R"("2 * i")"));
  EXPECT_NE(with_fill(R"("i")"),
            project_.load(R"("buffers": {"t": {"type": "int", "size": 1, "access": "scratch"}})").fingerprint);
}

TEST_F(SpaceFingerprint, OfAProgramIgnoresCommentsAndOnlyTheLayoutThatHasNoMeaning) {
  const auto with_source = [&](const std::string& source) {
    project_.write("scale.cl", source + scale_kernel);
    return project_.load().fingerprint;
  };
  EXPECT_EQ(with_source("#define A(x) x + 1\n"), with_source("// A comment.\n#define A(x) \\\n  x+1 /* too */\n\n"));
  EXPECT_NE(with_source("#define A(x) x\n"), with_source("#define A (x) x\n"));
  EXPECT_NE(with_source("#define A \\\n int a; int b;\n"), with_source("#define A \\\n int a;\n int b;\n"));
  EXPECT_NE(with_source("#define A /* one\n two */ int b;\n"), with_source("#define A\n int b;\n"));
  EXPECT_NE(with_source("int a = __LINE__;\n"), with_source("\nint a = __LINE__;\n"));
}

TEST_F(SpaceFingerprint, OfAProgramChangesWithAnEditOfItsOwnCopyOfCub) {
  const Project project;
  project.write("own/cub/cub.cuh", "");
  project.write("scale.cl", std::string("#include <cub/cub.cuh>\n#include <mine.cuh>\n") + scale_kernel);
  const auto load = [&] {
    return project.load_bare(R"("language": "cuda", "options": ["-Iown"], "launch": {"local": [1]})");
  };
  project.write("linked/warp_scan.cuh", "");
  std::filesystem::create_directory_symlink("../../linked", project.path("own/cub/warp"));
  for (const char* header :
       {"own/mine.cuh", "own/cub/block/block_reduce.cuh", "own/cuda/std/array", "linked/warp_scan.cuh"}) {
    const std::string before = load().fingerprint;
    project.write(header, "constexpr int lanes = 32;");
    EXPECT_NE(load().fingerprint, before) << header;
  }
  const std::string before = load().fingerprint;
  project.write("own/cub/block/block_reduce.cuh", "constexpr int lanes = 16;");
  EXPECT_NE(load().fingerprint, before);
  project.write("own/cub/block/block_reduce.cuh", "constexpr int lanes = 32;");
  EXPECT_EQ(load().fingerprint, before);
  project.write("own/results.db", "");
  EXPECT_EQ(load().fingerprint, before);
  EXPECT_NE(load().source.find("#include <cub/cub.cuh>"), std::string::npos);
}

TEST_F(SpaceFingerprint, ChangesWithEveryFileThatTheSpaceNames) {
  const std::string original = of_both(load_space(write_full("a")));
  for (const char* file : {"a/full.cl", "a/full.h", "a/y.npy", "a/ref.py", "a/ref.cl"}) {
    const std::string path = write_full("a");
    project_.write(file, project_.read(file) + "edited");
    EXPECT_NE(of_both(load_space(path)), original) << file;
  }
}

}  // namespace
}  // namespace cltune::test
