#include <cltune/runtime.hpp>

#include "support.hpp"

namespace cltune::harness {
namespace {

// y = 2 * x, and off by OFF in each element.
class T1Running : public T1 {
 protected:
  T1Running() {
    source_ = R"(kernel void k(global const float* x, global float* y, int n, local float* staged) {
      const int i = get_global_id(0);
      if (i >= n) return;
      staged[get_local_id(0)] = x[i];
      y[i] += 2 * staged[get_local_id(0)] + OFF;
    })";
    parameters_ += R"(, {"Name": "OFF", "Type": "int", "Values": "[1, 0]"})";
    use_input(R"("Size": 64, "FillType": "Generator", "DataSource": "i * 0.5 if i % 4 < 3 else i // 4")");
  }

  void use_input(const std::string& keys) {
    arguments_ = R"({"Name": "x", "Type": "float", "MemoryType": "Vector", "AccessType": "ReadOnly", )" + keys + R"(},
      {"Name": "y", "Type": "float", "MemoryType": "Vector", "AccessType": "WriteOnly", "Size": 64,
       "FillType": "Constant", "FillValue": 0.0},
      {"Type": "int32", "MemoryType": "Scalar", "FillValue": 64}, {"Type": "float", "MemoryType": "Local", "Size": 8})";
  }

  void use_reference(const std::string& keys = "") {
    references_ = R"({"Name": "r", "TargetName": "y", "FillType": "Generator",
                      "DataSource": "i if i % 4 < 3 else i // 4 * 2")" +
                  keys + "}";
  }

  void write_multiples(const std::string& name, float step, int count) const {
    std::vector<float> numbers(count);
    for (int k = 0; k < count; ++k) numbers[k] = step * static_cast<float>(k);
    write(name, {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(float)});
  }
};

TEST_F(T1Running, AKttFileIsTunedAndServed) {
  use_reference();
  const Ran ran = tune(save());
  ASSERT_TRUE(exited(ran, 0));
  EXPECT_EQ(ran.json()["counts"].text(), R"({"ok":2,"wrong_result":2})");
  EXPECT_EQ(ran.json()["verified"].text(), "true");
  EXPECT_TRUE(lacks(ran.err, "warning"));
  for (const char* name : {"t1", "t1.json"}) {
    EXPECT_EQ(cltune({"best", name, "--json"}).json()["parameters"].text(), ran.json()["best"]["parameters"].text());
    EXPECT_EQ(cltune({"results", name, "--json"}).json().size(), 4U);
  }
  const auto winner = Database(path("results.db")).best("t1", ran.json()["device"].text());
  if (!winner) FAIL() << "there is no winner";
  EXPECT_EQ(winner->options(), "-D OFF=0");
  EXPECT_EQ(winner->steps().at(0).local.at(0), winner->get<std::size_t>("WG"));
}

TEST_F(T1Running, AMissingFileIsNeverTakenForTheOneThatNamesIt) {
  kernel_ = R"("Language": "OpenCL", "KernelName": "k", "KernelFile": "long_name.cu")";
  save();
  write("long_name.json", read("t1.json"));
  const auto said = [&] { return cltune({"check", "long_name.json", "--json"}).out; };
  EXPECT_TRUE(contains(said(), "long_name.cu: no such file; check the path"));
  write("long_name.cl", source_);
  EXPECT_TRUE(contains(said(), "did you mean 'long_name.cl'"));
}

TEST_F(T1Running, AKernelTunerFileIsTunedWithRawDataAndServedAtAnotherSize) {
  parameters_ = R"({"Name": "block_size_x", "Values": [7]}, {"Name": "OFF", "Values": [1, 0]})";
  sizes_ = R"("ProblemSize": [64], "GridDivX": ["block_size_x"])";
  use_input(R"("FillType": "BinaryRaw", "DataSource": "x.bin")");
  references_ = R"({"TargetName": "y", "FillType": "BinaryRaw", "DataSource": "y.bin"})";
  write_multiples("x.bin", 1, 64);
  write_multiples("y.bin", 2, 64);
  const Ran ran = tune(save());
  ASSERT_TRUE(exited(ran, 0));
  EXPECT_EQ(ran.json()["counts"].text(), R"({"ok":1,"wrong_result":1})");
  const auto winner = Database(path("results.db")).best("t1", ran.json()["device"].text(), {{"problem_size_x", 100}});
  if (!winner) FAIL() << "there is no winner";
  EXPECT_EQ(winner->get<int>("OFF"), 0);
  EXPECT_EQ(winner->steps().at(0).global, std::vector<std::size_t>{105});

  write_multiples("y.bin", 2, 63);
  EXPECT_TRUE(
      refused(tune("t1.json"), 2, "ReferenceArguments[0].DataSource: y.bin holds 252 bytes, but 'y' needs 256"));
}

TEST_F(T1Running, AbsoluteDifferenceBoundsTheSumOfTheErrors) {
  use_reference(R"(, "ValidationMethod": "AbsoluteDifference", "ValidationThreshold": 64)");
  EXPECT_EQ(trial(save(), {"WG=4", "OFF=1"}).json()["status"].text(), "ok");
  edit("t1.json", R"("ValidationThreshold": 64)", R"("ValidationThreshold": 63.5)");
  const Printed result = trial("t1.json", {"WG=4", "OFF=1"}).json();
  EXPECT_EQ(result["status"].text(), "wrong_result");
  EXPECT_TRUE(contains(result["detail"].text(), "64 of 64 do not match to total_atol 63.5"));
}

TEST_F(T1Running, FillsAreWhatTheFileSays) {
  source_ = R"(kernel void k(global int* y, global float* u, global int* r, global char* g, global float3* v) {
    float top = 0;
    for (int i = 0; i < 256; ++i) top = u[i] < 0 || r[i] < 0 || r[i] > 3 ? 1000 : fmax(top, u[i]);
    y[0] = top > 30 && top <= 40 && g[3] == 4 && v[1].z == 3;
  })";
  parameters_ = "";
  sizes_ = R"("GlobalSize": {"X": 1}, "LocalSize": {"X": 1})";
  arguments_ = R"({"Name": "y", "Type": "int32", "Size": 1, "AccessType": "WriteOnly"},
    {"Type": "float", "Size": 256, "FillType": "Random", "FillValue": 40.0},
    {"Type": "int32", "Size": 256, "FillType": "Random", "FillValue": 3.0},
    {"Type": "int8", "Size": 4, "FillType": "Generator", "DataSource": "i * 1.5"},
    {"Type": "float3", "Size": 2, "FillType": "Constant", "FillValue": [1, 2, 3]})";
  references_ = R"({"TargetName": "y", "FillType": "Constant", "FillValue": 1})";
  EXPECT_TRUE(exited(trial(save()), 0));
}

TEST_F(T1Running, InitWritesTheSameSpaceToWhichACheckCanBeAdded) {
  use_input(R"("Size": 64, "FillType": "Random")");
  const Ran unverified = tune(save());
  EXPECT_EQ(unverified.json()["verified"].text(), "false");
  EXPECT_TRUE(contains(unverified.err, "there are no ReferenceArguments"));

  EXPECT_TRUE(contains(cltune({"init", "t1.json"}).err, R"({"buffer": "y", "expected": "..."})"));
  EXPECT_EQ(load_space(path("t1.space.json")).fingerprint, load().fingerprint);
  change(R"({"check": [{"buffer": "y", "expected": "2 * x[i]"}]})", "t1.space.json");
  EXPECT_EQ(tune("t1.space.json").json()["counts"].text(), R"({"ok":2,"wrong_result":2})");
  EXPECT_TRUE(refused(cltune({"init", "t1.json", "-o", "t1.json", "--force"}), 2, "that is the T1 file itself"));
  EXPECT_TRUE(refused(cltune({"init", "affine.json"}), 2, "this is no T1 file"));
}

TEST_F(T1Running, InitKeepsPathsRightInAnotherFolderAndSaysWhatIsLeftToMend) {
  write_multiples("x.bin", 1, 64);
  write("include/h.clh", "#define UNUSED\n");
  write("elsewhere/empty", "");
  source_ = "#include \"h.clh\"\n" + source_;
  kernel_ += R"(, "CompilerOptions": "-Iinclude")";
  use_input(R"("FillType": "BinaryRaw", "DataSource": "x.bin")");
  EXPECT_TRUE(exited(cltune({"init", save(), "-o", "elsewhere/s.json"}), 0));
  EXPECT_EQ(load_space(path("elsewhere/s.json")).fingerprint, load().fingerprint);

  use_input(R"("Size": 64, "FillType": "Script", "DataSource": "fill.py")");
  EXPECT_TRUE(contains(cltune({"init", save()}).err, "Still to mend: "));
  EXPECT_TRUE(refused(cltune({"check", "t1.space.json"}), 2, "buffers.x: the key 'fill' is missing"));
}

}  // namespace
}  // namespace cltune::harness
