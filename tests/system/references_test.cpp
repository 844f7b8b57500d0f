#include "support.hpp"

namespace cltune::harness {
namespace {

// Each test tunes a right and a wrong kernel, which a reference has to tell apart.
class References : public Sandbox {
 protected:
  void SetUp() override {
    Sandbox::SetUp();
    use_variants({"wrong", "right"});
  }

  void check_with(const std::string& keys) const { change(R"({"check": [{"buffer": "y", )" + keys + "}]}"); }

  void check_with_script(const std::string& script) const {
    write("reference.py", "import sys\nimport numpy as np\n" + script + "\n");
    check_with(R"("command": )" + Json(Words{python_with("numpy"), "reference.py", "{x}", "{y}", "{n}"}).dump());
  }

  void numpy(const std::string& script) const {
    EXPECT_TRUE(exited(execute({python_with("numpy"), "-c", "import numpy as np\n" + script}), 0));
  }

  void expect_told_apart(const std::string& space = "affine.json") const {
    const Ran ran = tune(space);
    ASSERT_TRUE(exited(ran, 0));
    EXPECT_EQ(ran.json()["counts"].text(), R"({"ok":1,"wrong_result":1})");
    EXPECT_EQ(ran.json()["best"]["parameters"]["variant"].text(), "right");
  }
};

TEST_F(References, AnExpressionMayDescribeAFoldOfTheBuffer) {
  check_with(R"("reduce": "sum", "expected": "2 * sum(x) + n")");
  expect_told_apart();
}

TEST_F(References, ATolerancePassesWhatIsWithinIt) {
  check_with(R"("expected": "2 * x[i] + 1", "atol": 1.001)");
  EXPECT_EQ(tune().json()["counts"].text(), R"({"ok":2})");
  check_with(R"("expected": "2 * x[i] + 1", "atol": 0.999)");
  expect_told_apart();
}

TEST_F(References, FilesGiveInputsAndResultsAndAChangedOneIsMeasuredAfresh) {
  numpy(
      "x = np.linspace(0, 1, 1000).reshape(20, 50)\nnp.save('x', x.astype('f4'))\nnp.save('y', 2 * x + 1)\n"
      "np.save('other', x + 1)");
  change(R"({"buffers": {"x": {"type": "float", "size": "n", "access": "in", "fill": {"file": "x.npy"}},
                         "y": {"type": "float", "size": "n", "access": "out"}}})");
  check_with(R"("file": "y.npy")");
  expect_told_apart();
  EXPECT_TRUE(refused(tune("affine.json", {"--set", "n=999"}), 2, "holds 1,000 numbers, but 'x' needs 999"));
  write("x.npy", read("other.npy"));
  EXPECT_EQ(tune().json()["counts"].text(), R"({"wrong_result":2})");
}

TEST_F(References, ACommandRunsBesideTheSpaceOncePerProblem) {
  check_with_script("np.save(sys.argv[2], 2 * np.load(sys.argv[1]) + 1)\nprint(sys.argv[3], file=open('calls', 'a'))");
  change(R"({"check_at": [{"n": 7}]})");
  for (const std::string file : {"affine.json", "affine.cl", "reference.py"}) write("far away/" + file, read(file));
  expect_told_apart("far away/affine.json");
  EXPECT_EQ(read("far away/calls"), "1000\n7\n");
}

TEST_F(References, ACommandThatFailsEndsTheRunAndBlamesNoConfiguration) {
  check_with_script("raise ValueError('no such luck')");
  EXPECT_TRUE(refused(tune(), 2, "ValueError: no such luck"));
  write("reference.py", "");
  EXPECT_TRUE(refused(tune(), 2, "did not write the file that {y} names"));
  check_with(R"("command": ["python3 reference.py", "{y}"])");
  EXPECT_TRUE(refused(tune(), 2, "No shell is used"));
  EXPECT_EQ(count("SELECT count(*) FROM results"), 0);
}

TEST_F(References, AKernelMayBorrowTheLaunch) {
  check_with(R"("kernel": "marked")");
  use_stub();
  expect_told_apart();
  EXPECT_EQ(occurrences(driver_calls(), "launch marked"), 2U);  // At the tuned size, and at an awkward one.
}

TEST_F(References, AKernelMayHaveItsOwnSourceAndLaunch) {
  write("plain.cl", R"(
    kernel void plain(global float* y, global const float* x, int n) {
      for (int k = 0; k < n; ++k) y[k] = 2 * x[k] + 1;
    })");
  check_with(R"("kernel": {"source": "plain.cl", "kernel": "plain", "global": [1], "args": ["y", "x", {"int": "n"}]})");
  change(R"({"check_at": [{"n": 7}]})");
  expect_told_apart();
}

TEST_F(References, AKernelThatFailsEndsTheRunAndBlamesNoConfiguration) {
  check_with(R"("kernel": "unbounded")");
  EXPECT_TRUE(refused(tune(), 2, "check[0].kernel: the reference failed"));
  EXPECT_EQ(count("SELECT count(*) FROM results"), 0);
}

TEST_F(References, AKernelThatLeavesItsOutputUnwrittenIsNoReference) {
  check_with(R"("kernel": "whole_groups")");
  EXPECT_TRUE(refused(tune(), 2, "y[960] was never written"));
}

TEST_F(References, AKernelsResultMayEqualThePoisonByChance) {
  write("bytes.cl", "kernel void count(global uchar* y) { y[get_global_id(0)] = get_global_id(0); }");
  write("bytes.json", R"({"source": "bytes.cl", "buffers": {"y": {"type": "uchar", "size": 256, "access": "out"}},
    "launch": {"kernel": "count", "global": [256], "args": ["y"]}, "check": [{"buffer": "y", "kernel": "count"}]})");
  EXPECT_TRUE(exited(tune("bytes.json"), 0));
}

}  // namespace
}  // namespace cltune::harness
