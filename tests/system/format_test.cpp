#include "support.hpp"

namespace cltune::harness {
namespace {

class Format : public Sandbox {
 protected:
  // Writes space.cl, and space.json with the given keys.
  void define(const std::string& source, const std::string& keys) const {
    write("space.cl", source);
    write("space.json", R"({"source": "space.cl", )" + keys + "}");
  }

  // What `try` says of affine.json with other arguments.
  std::string complaint_about(const std::string& arguments) const {
    change(R"({"launch": {"kernel": "{variant}", "global": ["n + 0 * id"], "args": )" + arguments + "}}");
    const Printed trial_run = trial("affine.json", {"id=0"}).json();
    EXPECT_EQ(trial_run["status"].text(), "launch_failed");
    return trial_run["detail"].text();
  }
};

TEST_F(Format, EveryScalarAndVectorTypeIsABufferAndAValue) {
  Json buffers = Json::Object{};
  Json::Array arguments;
  Json::Array checks;
  for (const int width : {1, 2, 3, 4, 8, 16}) {
    const std::string suffix = width == 1 ? "" : std::to_string(width);
    const std::string type = "{scalar}" + suffix;
    const std::string slots = std::to_string(width == 3 ? 4 : width);
    buffers.add("x" + suffix, Json::Object{{"type", type}, {"size", 5}, {"access", "in"}, {"fill", "randint(0, 100)"}});
    buffers.add("y" + suffix, Json::Object{{"type", type}, {"size", 5}, {"access", "out"}});
    const std::string components = "[k + 1 for k in range(" + std::to_string(width) + ")]";
    arguments.insert(arguments.end(), {"x" + suffix, "y" + suffix, Json::Object{{type, components}}});
    checks.emplace_back(
        Json::Object{{"buffer", "y" + suffix}, {"expected", ("x" + suffix).append("[i] + 1 + i % ").append(slots)}});
  }
  const Json launch = Json::Object{{"kernel", "add_{scalar}"}, {"global", Json::Array{5}}, {"args", arguments}};
  define(R"(
    #define ARGS(T, W) global const T##W* x##W, global T##W* y##W, T##W v##W
    #define ADD(W) y##W[get_global_id(0)] = x##W[get_global_id(0)] + v##W;
    #define KERNEL(T) kernel void add_##T(ARGS(T, ), ARGS(T, 2), ARGS(T, 3), ARGS(T, 4), ARGS(T, 8), ARGS(T, 16)) { \
      ADD() ADD(2) ADD(3) ADD(4) ADD(8) ADD(16) }
    KERNEL(char) KERNEL(uchar) KERNEL(short) KERNEL(ushort) KERNEL(int) KERNEL(uint) KERNEL(long) KERNEL(ulong)
    KERNEL(float) KERNEL(double))",
         R"("parameters": {"scalar": ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "float",
                                      "double"]})");
  change(Json(Json::Object{{"buffers", buffers}, {"launch", launch}, {"check", checks}}).dump(), "space.json");
  const Ran ran = tune("space.json");
  EXPECT_EQ(ran.json()["counts"].text(), R"({"ok":10})") << ran.out;
}

TEST_F(Format, HalfIsStorage) {
  define(R"(
    kernel void triple(global const half* x, global half* y, float factor) {
      vstore_half4(factor * vload_half4(get_global_id(0), x), get_global_id(0), y);
    })",
         R"-("parameters": {"scale": [3, 3.02]},
    "buffers": {"x": {"type": "half", "size": 400, "access": "in", "fill": "uniform(1, 2)"},
                "y": {"type": "half4", "size": 100, "access": "out"}},
    "launch": {"kernel": "triple", "global": [100], "args": ["x", "y", {"float": "scale"}]},
    "check": [{"buffer": "y", "expected": "3 * x[i]"}])-");
  EXPECT_TRUE(exited(trial("space.json", {"scale=3"}), 0));
  EXPECT_TRUE(contains(trial("space.json", {"scale=3.02"}).json()["detail"].text(), "y[0].s0 is "));
}

TEST_F(Format, AThreeVectorsPaddingIsNotCompared) {
  define(R"(
    kernel void ones(global float* y, int lanes) {
      for (int k = 0; k < lanes; ++k) y[4 * get_global_id(0) + k] = 1;
    })",
         R"("parameters": {"written": [2, 3]},
    "buffers": {"y": {"type": "float3", "size": 10, "access": "out"}},
    "launch": {"kernel": "ones", "global": [10], "args": ["y", {"int": "written"}]},
    "check": [{"buffer": "y", "expected": 1}, {"buffer": "y", "reduce": "sum", "expected": 30}])");
  EXPECT_TRUE(exited(trial("space.json", {"written=3"}), 0));
  EXPECT_TRUE(contains(trial("space.json", {"written=2"}).json()["detail"].text(),
                       "y[0].s2 was never written, expected 1 (10 of 30 "));
}

TEST_F(Format, IntegersAreComparedExactlyToTheLastOf64Bits) {
  define("kernel void next(global const ulong* x, global ulong* y, ulong step) { *y = *x + step; }",
         R"("parameters": {"by": [1, 2]},
    "buffers": {"x": {"type": "ulong", "size": 1, "access": "in", "fill": "2**62"},
                "y": {"type": "ulong", "size": 1, "access": "out"}},
    "launch": {"kernel": "next", "global": [1], "args": ["x", "y", {"ulong": "2**40 + by"}]},
    "check": [{"buffer": "y", "expected": "x[i] + 2**40 + 1"}])");
  EXPECT_TRUE(exited(trial("space.json", {"by=1"}), 0));
  EXPECT_TRUE(contains(trial("space.json", {"by=2"}).json()["detail"].text(),
                       "y[0] is 4611687117939015682, expected 4611687117939015681 (1 of 1 do not match exactly"));
}

TEST_F(Format, AMismatchGivesTheCountAndTheFirst16) {
  use_variants({"wrong"});
  const Ran ran = trial();
  EXPECT_TRUE(exited(ran, 1));
  const std::string detail = ran.json()["detail"].text();
  EXPECT_TRUE(contains(detail, "(100 of 1,000 do not match"));
  EXPECT_EQ(occurrences(detail, ", expected "), 16U);
  EXPECT_TRUE(contains(detail, "\ny[155] is "));
}

TEST_F(Format, LaunchesHaveUpToThreeDimensionsThatAreRoundedUp) {
  define(R"(
    kernel void place(global int* y, int4 size) {
      const int a = get_global_id(0), b = get_global_id(1), c = get_global_id(2);
      if (a < size.x && b < size.y && c < size.z) y[(c * size.y + b) * size.x + a] = 100 * c + 10 * b + a;
    })",
         R"-("buffers": {"flat": {"type": "int", "size": 35, "access": "out"},
                "deep": {"type": "int", "size": 105, "access": "out"}},
    "launch": [{"kernel": "place", "groups": [2, 3], "local": [4, 2], "args": ["flat", {"int4": [7, 5, 1, 0]}]},
               {"kernel": "place", "global": [7, 5, 3], "local": [2, 4, 2], "args": ["deep", {"int4": [7, 5, 3, 0]}]}],
    "check": [{"buffer": "flat", "expected": "10 * (i // 7) + i % 7"},
              {"buffer": "deep", "expected": "100 * (i // 35) + 10 * (i // 7 % 5) + i % 7"}])-");
  const Ran ran = trial("space.json");
  EXPECT_TRUE(exited(ran, 0));
  EXPECT_EQ(ran.json()["launch"][0]["global"].text(), "[8,6]");
  EXPECT_EQ(ran.json()["launch"][1]["global"].text(), "[8,8,4]");
}

TEST_F(Format, LocalAndConstantArgumentsWorkWithinTheDevicesLimits) {
  define(R"(
    kernel void mirror(constant int* table, local int* tile, global int* y) {
      tile[get_local_id(0)] = table[get_global_id(0)];
      barrier(CLK_LOCAL_MEM_FENCE);
      y[get_global_id(0)] = tile[7 - get_local_id(0)];
    })",
         R"-("parameters": {"huge": [false, true]},
    "buffers": {"table": {"type": "int", "size": "device.max_constant_buffer_size if huge else 32", "access": "in",
                          "fill": "i % 1000"},
                "y": {"type": "int", "size": 32, "access": "out"}},
    "launch": {"kernel": "mirror", "global": [32], "local": [8], "args": ["table", {"local": "4 * 8"}, "y"]},
    "check": [{"buffer": "y", "expected": "table[i ^ 7]"}])-");
  EXPECT_EQ(tune("space.json").json()["counts"].text(), R"({"ok":1,"unfit":1})");
  EXPECT_TRUE(contains(results_by("huge", "space").at("true")["detail"].text(), "of constant memory"));
}

TEST_F(Format, MappedMemoryIsAllocatedOnTheHostAndGuarded) {
  edit("affine.json", R"("access": "out")", R"("access": "out", "memory": "{where}")");
  change(R"({"parameters": {"variant": ["right", "unbounded"], "id": [0], "where": ["device", "mapped"]}})");
  use_stub();
  EXPECT_TRUE(exited(trial("affine.json", {"variant=right", "where=device"}), 0));
  EXPECT_TRUE(lacks(driver_calls(), "allocate on the host"));
  EXPECT_EQ(tune().json()["counts"].text(), R"({"ok":2,"out_of_bounds":2})");
  EXPECT_TRUE(contains(driver_calls(), "allocate on the host"));
}

// A launch that finds y changed writes past its end, which shows even in the launches that are only timed.
TEST_F(Format, AnInoutBufferIsRestoredBeforeEveryLaunch) {
  define(R"(
    kernel void bump(global int* y, int tag) {
      if (y[get_global_id(0)]++ != get_global_id(0)) y[get_global_size(0)] = tag;
    })",
         R"("parameters": {"id": [0, 1]},
    "buffers": {"y": {"type": "int", "size": 100, "access": "inout", "fill": "i"}},
    "launch": {"kernel": "bump", "global": [100], "args": ["y", {"int": "id"}]},
    "check": [{"buffer": "y", "expected": "y[i] + 1"}])");
  EXPECT_EQ(tune("space.json").json()["counts"].text(), R"({"ok":2})");
  use_stub("gpu");  // There it is restored from a copy on the device.
  EXPECT_EQ(tune("space.json", {"--force"}).json()["counts"].text(), R"({"ok":2})");
}

TEST_F(Format, StepsPassScratchBuffersOnAndNeverSeeAnEarlierConfigurations) {
  change(R"({
    "parameters": {"variant": ["right", "idle"]},
    "buffers": {"x": {"type": "float", "size": "n", "access": "in", "fill": "i"},
                "between": {"type": "float", "size": "n", "access": "scratch"},
                "y": {"type": "float", "size": "n", "access": "out"}},
    "launch": [{"kernel": "{variant}", "global": ["n"], "args": ["x", "between", {"uint": "n"}, {"int": 0}]},
               {"kernel": "marked", "global": ["n"], "args": ["between", "y", {"uint": "n"}, {"int": 0}]}],
    "check": [{"buffer": "y", "expected": "4 * x[i] + 3"}]})");
  EXPECT_EQ(tune().json()["counts"].text(), R"({"ok":1,"wrong_result":1})");
  const Printed tried = trial("affine.json", {"variant=right"}).json();
  const Printed timeline = tried["timeline"];
  ASSERT_EQ(timeline.size(), 2U);
  EXPECT_LE(timeline[0]["end_ms"].number(), timeline[1]["start_ms"].number());
  EXPECT_EQ(tried["samples_ms"].items().back().number(), timeline[1]["end_ms"].number());
}

TEST_F(Format, ArgumentsThatDoNotFitTheSignatureAreExplained) {
  EXPECT_TRUE(contains(complaint_about(R"(["x", "y"])"), "int tag) takes 4 arguments, but 'args' lists 2"));
  EXPECT_TRUE(contains(complaint_about(R"(["x", "y", {"float": "n"}, {"int": 0}])"),
                       R"(declares 'uint n', but args[2] is a value of type float; write {"uint": ...})"));
  EXPECT_TRUE(contains(complaint_about(R"(["x", "y", {"ulong": "n"}, {"int": 0}])"), R"(write {"uint": ...})"));
  EXPECT_TRUE(contains(complaint_about(R"(["x", "y", "x", {"int": 0}])"), "args[2] is the float buffer 'x'"));
  EXPECT_TRUE(contains(complaint_about(R"([{"local": 4}, "y", {"uint": "n"}, {"int": 0}])"), "give a buffer's name"));
  change(R"({"buffers": {"x": {"type": "int", "size": "n", "access": "in", "fill": 1},
                         "y": {"type": "float", "size": "n", "access": "out"}}})");
  EXPECT_TRUE(contains(complaint_about(R"(["x", "y", {"uint": "n"}, {"int": 0}])"), "give a buffer of type float"));
}

TEST_F(Format, AMisspeltKernelIsGivenANearMiss) {
  use_variants({"rigth"});
  EXPECT_EQ(trial().json()["detail"].text(), "unknown kernel 'rigth' (did you mean 'right'?)");
}

TEST_F(Format, ARequiredWorkgroupSizeIsHeldTo) {
  define("__attribute__((reqd_work_group_size(4, 1, 1))) kernel void one(global int* y) { y[get_global_id(0)] = 1; }",
         R"("parameters": {"size": [0, 4, 8]},
    "buffers": {"y": {"type": "int", "size": 8, "access": "out"}},
    "launch": {"kernel": "one", "global": [8], "local": ["size"], "args": ["y"]},
    "check": [{"buffer": "y", "expected": 1}])");
  EXPECT_EQ(tune("space.json").json()["best"]["parameters"].text(), R"({"size":4})");
  const auto rows = results_by("size", "space");
  EXPECT_TRUE(contains(rows.at("0")["detail"].text(), "reqd_work_group_size 4 x 1 x 1, but the launch gives no local"));
  EXPECT_TRUE(contains(rows.at("8")["detail"].text(), "but the launch has 8"));
}

TEST_F(Format, FilesSavedOnWindowsGiveTheSameResults) {
  ASSERT_TRUE(exited(tune(), 0));
  edit("affine.json", "1000}", "1e3} // A small one.\n");
  for (const char* file : {"affine.json", "affine.cl"}) {
    std::string saved = "\xef\xbb\xbf";
    for (const char c : read(file)) saved.append(c == '\n' ? "\r" : "").push_back(c);
    write(file, saved);
  }
  EXPECT_EQ(tune().json()["reused"].number(), 2);
  EXPECT_TRUE(exited(trial("affine.json", {"id=0"}), 0));
}

}  // namespace
}  // namespace cltune::harness
